"""Label Studio's community edition. A decision is a task, and an answer is an annotation of it."""

import http.client
import json
import secrets
from contextlib import closing

import transfer
from driving import send
from processes import query

from peers.driver import Driver, json_request

# A labelling form has fixed fields, so each item has its own slot: its text, its verdict and a choice.
_SLOT = (
    '<Text name="t{0}" value="$items[{0}].text"/><Text name="m{0}" value="$verdicts[{0}].verdict"/>'
    '<Choices name="v{0}" toName="t{0}">'
    '<Choice value="comment"/><Choice value="skip"/><Choice value="deferred"/>'
    "</Choices>"
)
_CHOICE_FOR_ANSWER = {"disagreed": "comment", "agreed": "skip", "deferred": "deferred"}


class LabelStudioDriver(Driver):
    """Does everything through the REST API, as a user who is made for the run."""

    database_name = "label_studio.sqlite3"
    decisions_table = "task"
    answers_table = "task_completion"

    def __init__(self, folder, port):
        super().__init__(folder, port)
        self._token = secrets.token_hex(20)
        self._headers = {"Authorization": f"Token {self._token}"}

    def server_command(self):
        return [
            "label-studio",
            "start",
            "--no-browser",
            "--internal-host=127.0.0.1",
            f"--port={self.port}",
            f"--data-dir={self.folder}",
            "--username=benchmark@example.com",
            f"--password={secrets.token_hex(8)}",
            f"--user-token={self._token}",
            "--enable-legacy-api-token",
        ]

    def server_settings(self):
        return {"LABEL_STUDIO_BASE_DATA_DIR": str(self.folder)}

    def create_project(self, name):
        slots = "".join(_SLOT.format(index) for index in range(transfer.ITEMS))
        request = json_request("/api/projects/", {"title": name, "label_config": f"<View>{slots}</View>"})
        return self._call("POST", *request)["id"]

    def record_headers(self, project):
        return self._headers

    def answer_headers(self):
        return self._headers

    def record_request(self, project, number):
        return json_request("/api/tasks/", {"project": project, "data": transfer.as_lists(number)})

    def import_request(self, project, numbers):
        tasks = [{"data": transfer.as_lists(number)} for number in numbers]
        return json_request(f"/api/projects/{project}/import", tasks)

    def answer_requests(self, project, numbers, answer):
        # Label Studio numbers the tasks itself, so each is found by the id of its first item.
        sql = "SELECT json_extract(data, '$.items[0].id'), id FROM task WHERE project_id = ?"
        task_ids = dict(query(self.database, sql, project))
        choice = {
            "from_name": f"v{transfer.DISPUTED_ITEM}",
            "to_name": f"t{transfer.DISPUTED_ITEM}",
            "type": "choices",
            "value": {"choices": [_CHOICE_FOR_ANSWER[answer]]},
        }
        requests = []
        for number in numbers:
            task_id = task_ids[f"d{number}-0"]
            requests.append(json_request(f"/api/tasks/{task_id}/annotations/", {"result": [choice]}))
        return requests

    def export(self, project):
        # This downloads every annotated task, and the disagreements are picked out here.
        cases = []
        for task in self._call("GET", f"/api/projects/{project}/export?exportType=JSON"):
            expected = _disagreements(task)
            if expected:
                decision = task["data"]
                cases.append(
                    {"input": decision["items"], "output": decision["verdicts"], "expected": expected}
                )
        return cases

    def _call(self, method, path, body=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            return json.loads(send(connection, method, path, body, self._headers))


def _disagreements(task):
    """Return the choices that differ from the model's verdict, by the id of the item."""
    expected = {}
    for annotation in task["annotations"]:
        for result in annotation["result"]:
            slot = int(result["from_name"].removeprefix("v"))
            model = task["data"]["verdicts"][slot]
            [choice] = result["value"]["choices"]
            if choice not in ("deferred", model["verdict"]):
                expected[model["id"]] = choice
    return expected


DRIVER = LabelStudioDriver
