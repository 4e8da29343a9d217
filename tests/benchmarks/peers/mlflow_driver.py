"""MLflow. A decision is a trace with one span, and an answer is an assessment of it."""

import json
import time

import mlflow
import transfer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Status

from peers.driver import Driver, json_request


class MlflowDriver(Driver):
    """Writes through the OTLP and REST APIs, and exports through MLflow's own client."""

    database_name = "mlflow.db"
    decisions_table = "spans"
    answers_table = "assessments"

    def __init__(self, folder, port):
        super().__init__(folder, port)
        mlflow.set_tracking_uri(f"http://127.0.0.1:{port}")

    def server_command(self):
        store = f"--backend-store-uri=sqlite:///{self.database}"
        return ["mlflow", "server", "--host=127.0.0.1", f"--port={self.port}", store]

    def create_project(self, name):
        return mlflow.create_experiment(name)

    def record_headers(self, project):
        return {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": project}

    def import_request(self, project, numbers):
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        for number in numbers:
            decision = transfer.as_lists(number)
            now = time.time_ns()
            span = spans.add(
                trace_id=number.to_bytes(16, "big"),
                span_id=number.to_bytes(8, "big"),
                name="decide",
                start_time_unix_nano=now,
                end_time_unix_nano=now + 1_000,
                status=Status(code=Status.STATUS_CODE_OK),
            )
            inputs = json.dumps({"items": decision["items"]})
            outputs = json.dumps({"verdicts": decision["verdicts"]})
            span.attributes.add(key="mlflow.spanInputs").value.string_value = inputs
            span.attributes.add(key="mlflow.spanOutputs").value.string_value = outputs
        return "/v1/traces", request.SerializeToString()

    def answer_requests(self, project, numbers, answer):
        requests = []
        for number in numbers:
            trace_id = f"tr-{number:032x}"
            assessment = {
                "assessment_name": "review",
                "trace_id": trace_id,
                "feedback": {"value": answer},
                "source": {"source_type": "HUMAN", "source_id": "benchmark"},
                "metadata": {"item": f"d{number}-{transfer.DISPUTED_ITEM}", "expected": "comment"},
            }
            path = f"/api/3.0/mlflow/traces/{trace_id}/assessments"
            requests.append(json_request(path, {"assessment": assessment}))
        return requests

    def export(self, project):
        disputed = "feedback.review = 'disagreed'"
        cases = []
        for trace in mlflow.search_traces(locations=[project], filter_string=disputed, return_type="list"):
            expected = {}
            for assessment in trace.info.assessments:
                if assessment.name == "review" and assessment.value == "disagreed":
                    expected[assessment.metadata["item"]] = assessment.metadata["expected"]
            [span] = trace.data.spans
            cases.append({"input": span.inputs["items"], "output": span.outputs, "expected": expected})
        return cases


DRIVER = MlflowDriver
