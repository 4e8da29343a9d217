"""Running cheats against the cases: stand-ins for the feature that understand nothing, like "always skip".

If a cheat passes the cases, then passing them does not show that the feature works. Each type of named value
has its own cheats.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.checks import condition_of, outcome_of
from demur.domain.evaluator import Condition
from demur.domain.evidence import texts_in
from demur.domain.fields import CALLS, ORDER, PROSE, FieldSpec
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, OMIT
from demur.domain.values import build_output, show
from demur.replay.results import PASSED, Fixture, group_by
from demur_cli.checking.guards import Finding, finding, pin_command
from demur_cli.formatting import count, join_names

# Fewer cases than this, in a domain or on a field, may all ask for one thing by chance. Five tosses of a
# coin agree one time in sixteen.
_MIN_CASES = 5
_NEARLY_ALL = 0.9  # the share of the cases that a cheat must pass to earn a warning
_MAX_CANDIDATES = 5  # of the whole values that checks ask for, only the commonest are tried


@dataclass(frozen=True)
class _Cheat:
    """A way to produce an output without understanding the input."""

    name: str
    stopped_by: str  # an item whose pin it would fail or, if it writes prose, the check that it would
    values: JsonObject  # what it gives every item
    prose: Callable[[Case], str] | None = None  # what it writes in each text
    calls: Sequence[JsonObject] = ()
    first: int | None = None  # if it selects only so many items
    # False for a cheat that is made from the checks, and that no broken feature would come upon by itself.
    is_plausible: bool = True

    def output_for(self, case: Case) -> JsonObject:
        values = self.values
        if self.prose:
            texts = [field.name for field in case.spec.values if field.form == "text"]
            values = values | dict.fromkeys(texts, self.prose(case))
        items = islice(case.items, self.first)
        return build_output(case.spec, dict.fromkeys(items, values), calls=self.calls)


def run_cheats(fixtures: Sequence[Fixture]) -> tuple[dict[str, int], list[Finding]]:
    """Count the cases of one feature that each cheat passes, and return that with the findings."""
    cases = [case for fixture in fixtures for case in fixture.cases]
    by_domain = group_by(cases, lambda case: case.domain or "")
    groups: dict[str | None, list[Case]] = {None: cases}
    groups |= {domain: group for domain, group in by_domain.items() if _MIN_CASES <= len(group) < len(cases)}

    scores = {}
    findings = []
    for cheat in _cheats(list(groups.values())):
        passed_ids = set(_passed_case_ids(cheat, fixtures))
        scores[cheat.name] = len(passed_ids)
        for domain, group in groups.items():
            passed = sum(case.id in passed_ids for case in group)
            if passed >= _NEARLY_ALL * len(group):
                findings.append(_finding(cheat, passed, group, domain))
            if passed == len(cases):
                break  # it passes each domain too, which says no more
    if cases[0].spec.fields and len(cases) not in scores.values():
        findings += _unguarded_fields(cases)
    return scores, findings


def _cheats(groups: list[list[Case]]) -> Iterator[_Cheat]:
    """Yield the cheats for the types of value that the feature has. The first group has all its cases."""
    cases = groups[0]
    specs = dict.fromkeys(case.spec for case in cases)
    fields = [field for spec in specs for field in spec.values]
    if ORDER in cases[0].spec.shared:
        yield from _order_cheats(groups)
    elif cases[0].spec.verdicts:
        verdicts = list(dict.fromkeys(verdict for spec in specs for verdict in spec.verdicts))
        for verdict in verdicts:
            others = join_names([other for other in verdicts if other != verdict])
            stopped_by = f"an item that rightly got another verdict ({others})"
            yield _Cheat(f"always {verdict}", stopped_by, {"verdict": verdict})
    elif cases[0].spec.fields:
        yield from _field_cheats(fields, groups)

    # A cheat on the calls or the texts gets the best constants for whatever else is checked.
    ops = {check["op"] for case in cases for check in case.checks}
    if "called" in ops:
        yield _constant_cheat(cases)
    is_text_checked = bool(ops & {"must", "must_not"}) and any(field.form == "text" for field in fields)
    if is_text_checked or (PROSE in fields and "called" not in ops):
        yield from _text_cheats(cases, _constant_cheat(cases))


def _order_cheats(groups: list[list[Case]]) -> Iterator[_Cheat]:
    """Yield "select all", "select none", and "the first N" with the best N for each group of cases."""
    select_all = _Cheat("select all", "an item that was rightly left out", {"verdict": INCLUDE})
    yield select_all
    yield _Cheat("select none", "an item that was rightly selected", {"verdict": OMIT})
    for number in sorted({_best_first_n(cases) for cases in groups} - {0}):
        stopped_by = f"an item rightly selected after place {number:,}, or rightly left out up to that place"
        yield replace(select_all, name=f"the first {number}", stopped_by=stopped_by, first=number)


def _best_first_n(cases: list[Case]) -> int:
    """Find the N with which "the first N" passes most cases, short of selecting every item, or else 0."""
    longest = max(len(case.items) for case in cases)
    passes: Counter[int] = Counter()
    for case in cases:
        places = {item: place for place, item in enumerate(case.items, start=1)}
        lowest, highest = 1, longest
        for field, item, _, operand, _ in map(condition_of, case.checks):
            if item is None:
                continue
            if field is ORDER and places[item] > places[operand]:
                highest = 0  # the cheat keeps the order of the input
            elif operand == OMIT and field is not ORDER:
                highest = min(highest, places[item] - 1)
            else:
                lowest = max(lowest, places[operand if field is ORDER else item])
        passes.update(range(lowest, highest + 1))  # the values of N that pass a case are one unbroken range
    return max(range(1, longest), key=passes.__getitem__, default=0)


def _field_cheats(fields: list[FieldSpec], groups: list[list[Case]]) -> Iterator[_Cheat]:
    """Yield the cheats that fill in nothing, every tag, and the best constants for each group of cases."""
    empty = {"no tags" if field.many else "null fields" for field in fields}
    cheats = [_Cheat(" and ".join(sorted(empty, reverse=True)), "an item that was rightly filled in", {})]
    named = _conditions_by_value(groups[0])
    every_tag = {}
    for field in fields:
        if field.many:
            tags = [each.operand for _, each in named[field.name] if each.relation == "has"]
            every_tag[field.name] = list(field.choices or tags)
    cheats.append(_Cheat("all tags", "an item that rightly lacks a tag", every_tag))
    cheats += [_constant_cheat(cases, with_calls=False) for cases in groups]

    tried = []
    for cheat in cheats:
        if cheat.values not in tried:
            tried.append(cheat.values)
            yield cheat


def _text_cheats(cases: list[Case], constants: _Cheat) -> Iterator[_Cheat]:
    """Yield the empty reply, the echo, and one reply for every input that lists what any case requires."""
    suffix = f", and {constants.name}" if constants.values or constants.calls else ""

    def writing(name: str, stopped_by: str, prose: Callable[[Case], str]) -> _Cheat:
        return replace(constants, name=name + suffix, stopped_by=stopped_by, prose=prose)

    yield writing("an empty reply", "must say", lambda case: "")
    yield writing("the input echoed", "must not say", _echo)
    required = [check["any"][0] for case in cases for check in case.checks if check["op"] == "must"]
    if required:
        text = "; ".join(dict.fromkeys(required))
        yield replace(writing("every required phrase", "must not say", lambda case: text), is_plausible=False)


def _echo(case: Case) -> str:
    """Write out every text and number in an input, other than the ids of its items."""
    items = [{**item, "id": None} for item in case.input["items"]]
    return "\n".join(texts_in([case.input.get("context"), items]))


def _constant_cheat(cases: list[Case], *, with_calls: bool = True) -> _Cheat:
    """Build the cheat that gives each named value the one constant that meets most of its checks."""
    values = {"verdict": cases[0].spec.verdicts[0]} if cases[0].spec.verdicts else {}
    calls = []
    parts = []
    for name, conditions in _conditions_by_value(cases).items():
        value = _best_value([condition for _, condition in conditions])
        if value is None or value == []:
            continue
        if name is not None:
            values[name] = value
            parts.append(f"{name}={show(conditions[0][1].field, value)}")
        elif with_calls:
            calls = value
            parts.append(f"calling {join_names([call['tool'] for call in calls])}")
    name = f"always {join_names(parts) or 'the same'}"
    return _Cheat(name, "an item that rightly got something else", values, calls=calls)


def _conditions_by_value(cases: list[Case]) -> dict[str | None, list[tuple[Case, Condition]]]:
    """Group the conditions on verdicts and fields by name. Those on the calls come under None."""
    groups: dict[str | None, list[tuple[Case, Condition]]] = defaultdict(list)
    for case in cases:
        for check in case.checks:
            condition = condition_of(check, case.spec)
            if condition.field is CALLS:
                groups[None].append((case, condition))
            elif not condition.field.is_shared:
                groups[condition.field.name].append((case, condition))
    return groups


def _best_value(conditions: list[Condition]) -> Json:
    """Find the value that meets most conditions: one that is asked for whole, or the elements that are."""
    whole: Counter[str] = Counter()  # as JSON text, since a list cannot be a key
    votes: Counter[str] = Counter()
    for condition in conditions:
        vote = -1 if condition.negated else 1
        if condition.relation == "has":
            votes[jsontext.dumps(condition.operand)] += vote
        elif condition.relation == "called":  # a cheat cannot know the right arguments
            votes[jsontext.dumps({"tool": condition.operand["tool"], "arguments": {}})] += vote
        elif condition.relation in ("equals", "at_most", "at_least"):
            whole.update(map(jsontext.dumps, condition.examples()))
    candidates = [jsontext.loads(text) for text, _ in whole.most_common(_MAX_CANDIDATES)]
    if votes:
        candidates.append([jsontext.loads(text) for text in +votes])
    return max(candidates, key=lambda value: sum(each.holds(value) for each in conditions), default=None)


def _unguarded_fields(cases: list[Case]) -> Iterator[Finding]:
    """Yield a warning for each field whose checks one value meets, though other fields stop the cheats."""
    for name, pairs in _conditions_by_value(cases).items():
        field_cases = list({case.id: case for case, _ in pairs}.values())
        conditions = [condition for _, condition in pairs]
        value = _best_value(conditions)
        if name and len(field_cases) >= _MIN_CASES and all(each.holds(value) for each in conditions):
            in_cases = count(len(field_cases), "case")
            message = f"Always giving {quote(value)} meets every check on {quote(name)}, in {in_cases}."
            fix = f"Pin an item that rightly got another value: {pin_command(cases[0].feature)}"
            yield finding("warning", "field_unguarded", message, fix, field_cases)


def _passed_case_ids(cheat: _Cheat, fixtures: Sequence[Fixture]) -> Iterator[str]:
    for fixture in fixtures:
        for case, parsed in fixture.parse(cheat.output_for(fixture.cases[0])):
            if outcome_of(case.checks, parsed, case.spec) == PASSED:
                yield case.id


def _finding(cheat: _Cheat, passed: int, cases: list[Case], domain: str | None) -> Finding:
    """Report a cheat that passes all or nearly all of a domain's cases, or of the feature's for None."""
    where = "" if domain is None else f" in the domain {quote(domain)}"
    fix = f"Pin {cheat.stopped_by}, and export again: {pin_command(cases[0].feature, domain)}"
    if cheat.prose:
        fix = f"Disagree with a wrong reply, give the words that it {cheat.stopped_by}, and export again."
    lead = f"The cheat {quote(cheat.name, 200)} passes"
    if passed == len(cases) and cheat.is_plausible:
        found = finding("unsound", "cheat_passes", f"{lead} every case{where} ({passed:,}).", fix)
    else:
        message = f"{lead} {passed:,} of {count(len(cases), 'case')}{where}."
        found = finding("warning", "cheat_nearly_passes", message, fix)
    return {**found, "cheat": cheat.name, "domain": domain}
