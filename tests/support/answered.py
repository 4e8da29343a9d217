"""Features whose items reviewers have answered, made through the real client and the real import."""

from support.command import demur
from support.shared import shared_data


def declare(client, rule="Alert on what blocks a release."):
    return client.feature("alerts", verdicts=["alert", "note", "skip"], hidden=["skip"], rule=rule)


def record(feature, rows, **fields):
    """One decision from rows of (title, the model's verdict, the reviewer's). Gives its id.

    The reviewer's may also be "deferred", or None where nobody was asked.
    """
    items = [{"id": f"t{n}", "title": title, "step_1": "clone"} for n, (title, _, _) in enumerate(rows)]
    verdicts = {f"t{n}": verdict for n, (_, verdict, _) in enumerate(rows) if verdict}
    decision = feature.record(input={"items": items}, output={"verdicts": verdicts}, **fields).id
    for n, (_, verdict, said) in enumerate(rows):
        if said:
            answer = said if said == "deferred" else "agreed" if said == verdict else "disagreed"
            why = "shown" if verdict in ("alert", "note") else "near_line"
            feature.answer(
                decision, f"t{n}", answer=answer, expected=said if answer == "disagreed" else None, why=why
            )
    return decision


def import_screening():
    data = shared_data("screening/screening.csv")
    demur(
        "feature",
        "screening",
        "--verdicts",
        "INCLUDE,EXCLUDE",
        "--hidden",
        "EXCLUDE",
        "--rule",
        "The criteria.",
    )
    columns = ("--input", "title,abstract", "--id", "source_row", "--domain", "study")
    demur("import", "screening", data, *columns, "--verdict", "gpt4_cot", "--judgement", "human")
