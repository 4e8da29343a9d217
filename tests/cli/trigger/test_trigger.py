import pytest

from demur import Client
from support.answered import declare, import_screening, record
from support.command import demur

AUTH = "push fails with authentication error"
GIT = [
    *[(f"{AUTH} on host {n}", "skip", "alert") for n in range(3)],
    (f"Again: {AUTH}", "alert", "alert"),
    (f"Solved last year: {AUTH}", "skip", "skip"),
    ("push fails with non-fast-forward", "skip", "skip"),
    ("The disk is full", "skip", "alert"),
    ("Lunch is late", "alert", "skip"),
    *[(f"Weekly digest {n}", "skip", "skip") for n in range(4)],
    (f"Nobody had time: {AUTH}", "skip", "deferred"),
    (f"Nobody was asked: {AUTH}", "skip", None),
]


@pytest.fixture
def alerts():
    with Client() as client:
        feature = declare(client)
        record(feature, GIT, domain="git")
        yield feature


def trigger(when, *flags, then="alert", code):
    return demur("trigger", "alerts", "--when", when, "--then", then, *flags, code=code)


def test_a_good_rule_passes_on_explicit_answers_and_lists_its_false_positive(alerts):
    result = trigger(AUTH, "--json", code=0).json()
    assert (result["verdict"], result["precision"], result["recall"]) == ("pass", 4 / 5, 3 / 4)
    assert (result["items"], result["fixes"], result["breaks"]) == (12, 3, 1)
    [wrong] = result["false_positives"]
    assert (wrong["item"], wrong["expected"]) == ("t4", "skip")
    text = trigger(AUTH, code=0).stdout
    assert "4/5 = 0.800" in text and "3/4 = 0.750" in text and f"- Solved last year: {AUTH}" in text
    assert "non-fast-forward" not in text


@pytest.mark.parametrize(
    ("when", "flags", "verdict", "words"),
    [
        ("push fails", [], "fail", "Precision, 4/6 = 0.667, is under 0.8."),
        ("disk is full", [], "fail", "Recall, 1/4 = 0.250, is under 0.3."),
        (AUTH, ["--min-recall", 0.9], "fail", "is under 0.9."),
        (AUTH, ["--min-precision", 0.9], "fail", "is under 0.9."),
        ("authentication push", [], "fail", "No answered item says"),
        ("clone", [], "degenerate", "nearly everything, 12 of 12"),
        ("step_1", [], "degenerate", "only structure"),
        ("t1", [], "degenerate", "only structure"),
    ],
)
def test_a_poor_rule_is_refused_with_its_reason(alerts, when, flags, verdict, words):
    result = trigger(when, *flags, "--json", code=1).json()
    assert result["verdict"] == verdict
    assert [words in reason for reason in result["reasons"]] == [True]


def test_a_rule_with_nothing_to_fix_has_no_recall(alerts):
    result = trigger("digest", "--json", then="note", code=1).json()
    assert result["recall"] is None and "nothing for it to fix" in result["reasons"][-1]


def test_a_precise_rule_that_breaks_as_much_as_it_fixes_fails(alerts):
    record(
        alerts, [("Lunch menu", "skip", "skip")] * 8 + [("Lunch recalled", "alert", "alert")], domain="git"
    )
    result = trigger("lunch", "--json", then="skip", code=1).json()
    assert (result["precision"], result["recall"]) == (0.9, 1)
    assert result["reasons"] == ["It would break 1 right verdict to fix 1."]


def test_recall_is_counted_within_the_domain(alerts):
    record(alerts, [(f"Pod {n} restarts", "skip", "alert") for n in range(20)], domain="cluster")
    assert trigger(AUTH, "--domain", "git", "--json", code=0).json()["recall"] == 3 / 4
    assert "3/24" in trigger(AUTH, code=1).stdout


@pytest.mark.parametrize(
    ("when", "then", "flags", "words"),
    [
        (" ", "alert", [], "The phrase is empty"),
        (AUTH, "ALERT", [], "Use one of: alert, note, skip."),
        (AUTH, "alert", ["--domain", "gti"], "no answer in the domain"),
        (AUTH, "alert", ["--min-precision", "nan"], "give a share"),
    ],
)
def test_bad_input_names_the_fix(alerts, when, then, flags, words):
    assert words in trigger(when, *flags, then=then, code=2).stderr


def test_on_screening_a_common_word_is_precise_and_worthless():
    import_screening()
    arguments = ("trigger", "screening", "--then", "EXCLUDE", "--json", "--when")
    result = demur(*arguments, "the", code=1).json()
    assert (result["verdict"], round(result["precision"], 2)) == ("degenerate", 0.84)
    assert demur(*arguments, "study", code=1).json()["verdict"] == "fail"
