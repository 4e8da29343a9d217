"""A stand-in on loopback for a model that calls tools, in OpenAI's and Anthropic's formats."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    """Makes the calls of each step in `plan` together, and then replies with what the tools gave."""

    def __init__(self):
        self.plan = []
        self.env = {}

    def next_step(self, messages):
        """Return the text and the calls of the next message."""
        step = sum(message["role"] == "assistant" for message in messages)
        if step < len(self.plan):
            return None, [(f"call_{step}_{index}", *call) for index, call in enumerate(self.plan[step])]
        results = [message["content"] for message in messages if message["role"] == "tool"]
        for message in messages:
            if message["role"] == "user" and isinstance(message["content"], list):
                results += [block["content"] for block in message["content"] if "tool_use_id" in block]
        return f"Done: {' | '.join(results)}", []


def _as_openai(text, calls):
    tool_calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for id, name, arguments in calls
    ]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "stand-in", "choices": [choice]}


def _as_anthropic(text, calls):
    blocks = [{"type": "tool_use", "id": id, "name": name, "input": input} for id, name, input in calls]
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "stand-in",
        "content": blocks or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


@contextmanager
def stand_in_agent():
    """Yield a model, whose `env` points both SDKs at it."""
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            write = _as_anthropic if self.path.startswith("/v1/messages") else _as_openai
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(write(*model.next_step(request["messages"]))).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        model.env = {
            "OPENAI_BASE_URL": f"{url}/v1",
            "ANTHROPIC_BASE_URL": url,
            "OPENAI_API_KEY": "none",
            "ANTHROPIC_API_KEY": "none",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
            "LANGSMITH_TRACING": "false",
        }
        try:
            yield model
        finally:
            server.shutdown()
