"""What the benchmark needs to know about one peer."""

import json
from abc import ABC, abstractmethod


class Driver(ABC):
    """Puts Demur's job into one peer's terms.

    A decision is known by its number, from which `transfer.as_lists` invents it. An answer is "disagreed",
    "agreed" or "deferred", and is about the item at `transfer.DISPUTED_ITEM`. A request is a (path, body)
    pair, which is POSTed.
    """

    health_path = "/health"
    database_name: str  # the SQLite file, in the server's folder
    decisions_table: str
    answers_table: str

    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.database = folder / self.database_name

    @abstractmethod
    def server_command(self):
        """Return the command that serves on loopback, with the peer's default settings otherwise."""

    def server_settings(self):
        """Return the environment variables that the server needs."""
        return {}

    @abstractmethod
    def create_project(self, name):
        """Make a place to keep decisions, and return its id."""

    def record_headers(self, project):
        """Return the headers of a request that records or imports."""
        return {}

    def answer_headers(self):
        """Return the headers of a request that answers."""
        return {}

    def record_request(self, project, number):
        """Build the request that records one decision."""
        return self.import_request(project, [number])

    @abstractmethod
    def import_request(self, project, numbers):
        """Build the request that records many decisions."""

    @abstractmethod
    def answer_requests(self, project, numbers, answer):
        """Build a request for each of these imported decisions, to give it this answer."""

    @abstractmethod
    def export(self, project):
        """Fetch the decisions that someone disagreed with. Each is a dict of input, output and expected."""


def json_request(path, body):
    """Build a request whose body is JSON."""
    return path, json.dumps(body).encode()
