"""From a click, through the terminal, to a case: on a real model's verdicts and real experts' labels."""

import csv
from pathlib import Path

from demur.files.case_file import read_cases
from demur_widget import render_selection
from support.command import demur
from support.shared import shared_data
from support.terminal import Terminal

NOTE = "<b>It names the target</b> & the year"


def question_with_both_kinds_of_error():
    """Return the rows of one question, a paragraph that GPT-4 missed, and one that it wrongly selected."""
    with shared_data("relevance/chatreport_test_joined.csv").open(encoding="utf-8", newline="") as file:
        table = list(csv.DictReader(file))
    for question in dict.fromkeys(row["Questions"] for row in table):
        rows = [row for row in table if row["Questions"] == question]
        example = {(row["gpt4_guess"], row["gold"]): row["source_row"] for row in rows}
        if ("no", "yes") in example and ("yes", "no") in example:
            return rows, example["no", "yes"], example["yes", "no"]
    raise AssertionError("No question has both.")


def test_a_click_is_confirmed_in_the_terminal_and_exported_with_the_whole_input(
    host, server, admin_key, brief
):
    rows, missed, stray = question_with_both_kinds_of_error()
    items = [
        {"id": id, "title": f"#{id}: {text[:50]}", "text": text}
        for id, text in ((row["source_row"], row["Paragraphs"]) for row in rows)
    ]
    input = {"context": {"question": rows[0]["Questions"], "meaning": rows[0]["Background"]}, "items": items}
    output = {"selection": [row["source_row"] for row in rows if row["gpt4_guess"] == "yes"]}

    def report_missing_item(viewer):
        ticket = brief.seal(id="q", input=input, output=output, viewer=viewer, show_hidden=True)
        host.show(render_selection(input, output, ticket=ticket, missing=True))
        widget = host.widget(-1).open()
        widget.field.fill(f"#{missed}:")
        widget.card.get_by_role("button").first.click()
        widget.says("Saved. Thanks.")
        return widget

    report_missing_item("first-viewer")
    widget = report_missing_item("second-viewer")
    widget.field.fill(NOTE)
    widget.click("Save note", says="Saved. Thanks.")
    host.widget(output["selection"].index(stray)).open().click("Shouldn't be here", says="Saved. Thanks.")

    env = {"DEMUR_URL": server.url, "DEMUR_KEY": admin_key}
    waiting = demur("export", brief.name, "cases.jsonl", "--json", env=env).json()
    assert (waiting["added"], waiting["held_back"]["unconfirmed"]) == (0, 2)

    with Terminal("review", brief.name, env=env, size=(120, 40)) as terminal:
        for done in range(2):
            terminal.wait_for("Confirm the report")
            # The reviewer confirms the miss, and rejects the other report.
            terminal.press("c" if NOTE in terminal.text else "a", until=f"{done + 1} of 20")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0

    assert (
        demur("export", brief.name, "cases.jsonl", "--json", env=env).json()["held_back"]["unconfirmed"] == 0
    )
    [case] = read_cases("cases.jsonl")
    assert case.checks == [{"op": "include", "item": missed}]
    assert (case.input, case.line["recorded"], case.note) == (input, output, NOTE)
    assert "-viewer" not in Path("cases.jsonl").read_text(encoding="utf-8")
