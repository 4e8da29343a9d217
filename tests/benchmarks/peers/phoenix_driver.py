"""Arize Phoenix. A decision is a span, and an answer is an annotation on it."""

import json
import sys
from datetime import UTC, datetime
from importlib.metadata import distribution

import transfer
from phoenix.client import Client
from phoenix.client.types.spans import SpanQuery
from processes import free_port

from peers.driver import Driver, json_request


class PhoenixDriver(Driver):
    """Writes through the REST API, and exports through Phoenix's own client."""

    health_path = "/healthz"
    database_name = "phoenix.db"
    decisions_table = "spans"
    answers_table = "span_annotations"

    def server_command(self):
        source = distribution("arize-phoenix").locate_file("phoenix/server/grpc_server.py")
        if "[::]" in source.read_text():
            sys.exit(f"Phoenix would open a port to the network. Edit {source} as the README says.")
        return ["phoenix", "serve"]

    def server_settings(self):
        return {
            "PHOENIX_HOST": "127.0.0.1",
            "PHOENIX_PORT": str(self.port),
            "PHOENIX_GRPC_PORT": str(free_port()),
            "PHOENIX_WORKING_DIR": str(self.folder),
        }

    def create_project(self, name):
        return name  # The first span makes it.

    def import_request(self, project, numbers):
        return json_request(f"/v1/projects/{project}/spans", {"data": [_span(number) for number in numbers]})

    def answer_requests(self, project, numbers, answer):
        requests = []
        for number in numbers:
            item = f"d{number}-{transfer.DISPUTED_ITEM}"
            annotation = {
                "span_id": f"{number:016x}",
                "name": "review",
                "annotator_kind": "HUMAN",
                "identifier": item,
                "result": {"label": answer},
                "metadata": {"item": item, "expected": "comment"},
            }
            requests.append(json_request("/v1/span_annotations?sync=true", {"data": [annotation]}))
        return requests

    def export(self, project):
        spans = Client(base_url=f"http://127.0.0.1:{self.port}").spans
        query = SpanQuery().where("annotations['review'].label == 'disagreed'")
        frame = spans.get_spans_dataframe(query=query, project_identifier=project, limit=100_000, timeout=120)
        cases = {}
        for span_id, row in frame.iterrows():
            cases[span_id] = {
                "input": json.loads(row["attributes.input.value"]),
                "output": json.loads(row["attributes.output.value"]),
                "expected": {},
            }
        for annotation in spans.get_span_annotations(span_ids=list(cases), project_identifier=project):
            if annotation["result"]["label"] == "disagreed":
                metadata = annotation["metadata"]
                cases[annotation["span_id"]]["expected"][metadata["item"]] = metadata["expected"]
        return list(cases.values())


def _span(number):
    decision = transfer.as_lists(number)
    now = datetime.now(UTC).isoformat()
    return {
        "name": "decide",
        "span_kind": "LLM",
        "status_code": "OK",
        "start_time": now,
        "end_time": now,
        "context": {"trace_id": f"{number:032x}", "span_id": f"{number:016x}"},
        "attributes": {
            "input.value": json.dumps(decision["items"]),
            "output.value": json.dumps(decision["verdicts"]),
        },
    }


DRIVER = PhoenixDriver
