"""Files and questions that the tests of import share. All rows are invented."""

import json
from pathlib import Path

import openpyxl

from support.command import demur
from support.logs import json_lines

TABLE = ("--input", "text", "--verdict", "model")


def write(name, content):
    """Write text as it is, rows as JSON Lines, and an object as JSON."""
    if isinstance(content, list):
        content = json_lines(content)
    elif isinstance(content, dict):
        content = json.dumps(content, indent=1)
    Path(name).write_text(content, "utf-8")
    return name


def write_workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def imported(*arguments):
    return demur("import", "f", *arguments, "--json").json()


def refused(feature, *arguments):
    """The message with which an import is refused. It must have written nothing."""
    message = demur("import", "f", *arguments, code=2).stderr
    assert feature.counts()["decisions"] == []
    return message


def first_decision(*arguments):
    return imported(*arguments, "--dry-run")["first"]


def checks_of_cases(feature):
    """The checks of each case in force, without their items."""
    cases = [line for line in feature.cases() if "checks" in line]
    return [
        [{key: check[key] for key in check if key != "item"} for check in case["checks"]] for case in cases
    ]


def flagged(feature):
    """The flagged questions at the front of the queue: each decision's id, with its comments."""
    found = {}
    for item in feature.queue()["items"]:
        if not item["marks"]:
            break
        found[item["decision"]] = [mark["note"] for mark in item["marks"]]
    return found


def numbers(result, *names):
    return tuple(result[name] for name in names)
