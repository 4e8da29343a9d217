"""`demur cases`, on a store and on a file."""

from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from demur import Client
from support.case_lines import day, fields_case, text_case, write_lines
from support.command import demur
from support.logs import declare, lines_of

RULE = "Help.\n```\n# Not a heading"
NOTE = "It asks <b>how</b>.\x1b[2J"


@pytest.fixture(autouse=True)
def ids():
    """Fill a store, export it, and give the ids of its cases by their titles' first words."""
    rows = [
        ("Desk tour", "comment", "skip", "shop", None),
        ("Retries double my bill", "skip", "comment", "api", NOTE),
        ("Timeouts on upload", "skip", "comment", "shop", None),
        ("Withdrawn", "skip", "upvote", "shop", None),
    ]
    ids = {}
    with Client() as client:
        threads = declare(client, rule=RULE)
        for title, said, expected, domain, note in [*rows, ("Hiring", "skip", None, None, None)]:
            name = title.split()[0]
            item = {"id": "t", "title": title, "body": f"The body of {name}"}
            output = {"verdicts": {"t": {"verdict": said, "reason": f"It looks like {name}."}}}
            threads.record(id=name, input={"items": [item]}, output=output, domain=domain)
            if expected:
                ids[name] = threads.answer(name, "t", "disagreed", expected=expected, note=note)["case"]
        threads.answer("Hiring", "t", "agreed")
        [ids["Hiring"]] = threads.pin("Hiring")
        demur("export", "threads", "cases.jsonl")
        threads.retract("Withdrawn", "t")
        demur("export", "threads", "cases.jsonl")
    return ids


def found(*flags):
    cases = demur("cases", "threads", *flags, "--json").json()["cases"]
    return [case["input"]["items"][0]["title"].split()[0] for case in cases]


def test_a_store_and_its_file_list_the_same_cases_by_direction(ids):
    text = demur("cases", "threads").stdout
    assert text.startswith(
        f"skip → comment (2)\n  {ids['Retries']} [api]\n"
        "    title      Retries double my bill\n"
        "    said       skip\n"
        "    should be  comment\n"
        "    note       It asks <b>how</b>.\\x1b[2J\n"
    )
    assert text.index("comment → skip (1)") < text.index("pin: agreed (1)")
    assert text.endswith("4 cases: 3 disagreements and 1 pin.\n")
    assert demur("cases", "cases.jsonl", "--url", "sqlite:///none.db").stdout == text
    in_force = [line for line in lines_of("cases.jsonl")[:-1] if line["id"] != ids["Withdrawn"]]
    assert demur("cases", "threads", "--json").json() == {"cases": in_force}


def test_cases_are_found_by_words_and_by_domain():
    assert found("--find", "BILL retries") == ["Retries"]
    assert found("--find", "asks") == ["Retries"]
    assert found("--find", "looks like desk") == ["Desk"]
    assert found("--domain", "shop") == ["Desk", "Timeouts"]
    assert found("--domain", "shop", "--find", "bill") == []
    assert "No case has all" in demur("cases", "threads", "--find", "nowhere").stdout


def test_the_start_of_an_id_shows_one_case_whole(ids):
    text = demur("cases", "cases.jsonl", ids["Retries"][:8]).stdout
    for part in (
        ids["Retries"],
        "It looks like Retries.",
        '"body": "The body of Retries"',
        '"is": "comment"',
    ):
        assert part in text
    assert "Timeouts" not in text
    assert "No case has the id" in demur("cases", "threads", ids["Withdrawn"], code=2).stderr


def test_markdown_has_the_rule_and_the_disagreements_as_text():
    tokens = MarkdownIt().parse(demur("cases", "threads", "--markdown").stdout)
    assert [token.content for token in tokens if token.type == "fence"] == [RULE + "\n"]
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline"}
    quoted = [token.content for token in inline if token.type == "code_inline"]
    assert quoted.index("It looks like Retries.") < quoted.index("It looks like Desk.")
    assert {"It asks <b>how</b>.\\x1b[2J", "The body of Desk"} <= set(quoted)
    assert "Hiring" not in quoted
    assert "does not hold the rule" in demur("cases", "cases.jsonl", "--markdown").stdout


def test_fields_texts_and_lines_written_by_hand_are_listed():
    fields = fields_case(day("a", 1), {"op": "field", "item": "t1", "name": "team", "is": "sales"})
    by_hand = {"kind": "selection", "input": day("c", 0), "checks": []}
    write_lines(fields, text_case(day("b", 1), {"op": "must", "any": ["5 days"]}), by_hand, path="mixed")
    text = demur("cases", "mixed").stdout
    assert 'said       team = "billing"\n    should be  team = "sales"' in text
    assert 'said       "Refunds take 15 days."\n    should be  prose that says "5 days"' in text
    assert "should be  a valid output" in text
    assert all(case["id"] for case in demur("cases", "mixed", "--json").json()["cases"])


def test_a_missing_source_is_named_and_a_file_does_not_hide_a_feature():
    assert "Cannot read lost.jsonl" in demur("cases", "lost.jsonl", code=2).stderr
    assert "thread" in demur("cases", "thread", code=2).stderr
    Path("threads").write_text("#!/bin/sh\n")
    assert len(found()) == 4


def test_a_pin_that_checks_nothing_shows_what_the_model_wrote():
    with Client() as client:
        replies = client.feature("replies", kind="text", rule="Be brief.")
        input = {"items": [{"id": "1", "question": "Hello?", "history": ""}]}
        replies.record(input, {"prose": "Good morning."}, id="good")
        replies.answer("good", "1", "agreed")
        replies.pin("good")
        replies.record({"items": [{"id": "1"}]}, {"error": "No model."}, id="failed")
        replies.pin("failed")
        replies.record({**input, "context": "Later."}, {"prose": "Go away."}, id="rude")
        replies.answer("rude", "1", "disagreed", checks=[{"op": "must_not", "any": ["away"]}])
    text = demur("cases", "replies").stdout
    assert "said       Good morning.\n" in text
    assert "said       an output with the status failed\n" in text
    assert "history" not in demur("cases", "replies", "--markdown").stdout
