"""A stand-in on loopback for OpenAI's chat completions, which the real SDK can call."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def stand_in_model(reply):
    """Serve `reply(system prompt, last message)`, and yield the environment that points the SDK at it."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            content = reply(request["messages"][0]["content"], request["messages"][-1]["content"])
            self.send_response(200)
            if request.get("stream"):
                self._send("text/event-stream", _events(content))
            else:
                message = {"role": "assistant", "content": json.dumps(content)}
                self._send("application/json", _completion(message=message, finish_reason="stop"))

        def _send(self, content_type, text):
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {
                "OPENAI_BASE_URL": f"http://127.0.0.1:{server.server_port}/v1",
                "OPENAI_API_KEY": "none",
                "NO_PROXY": "127.0.0.1",
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.shutdown()


def _completion(**choice):
    return json.dumps({"id": "1", "created": 0, "model": "stand-in", "choices": [{"index": 0, **choice}]})


def _events(text):
    chunks = [_completion(delta={"content": text[start : start + 4]}) for start in range(0, len(text), 4)]
    return "".join(f"data: {chunk}\n\n" for chunk in [*chunks, "[DONE]"])
