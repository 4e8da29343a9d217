"""The whole report: the live rule version, all versions pooled, the trend, and reasons for distrust."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from demur.domain.kinds import OutputSpec
from demur.domain.payloads import Counts, FeatureInfo, FeatureStatus
from demur_cli.formatting import join_names
from demur_cli.report.figures import Group, Period, split
from demur_cli.report.trend import Trend

_RECENT_DAYS = 7  # With one rule version, so many days are compared with all the earlier ones.

_WARNINGS = {
    "never_asked": "No reviewer has been asked about any item{}, so having no disagreements says nothing.",
    "hidden_never_asked": "No reviewer has been asked about a hidden item{}, so misses are unknown.",
    "shown_never_asked": "No reviewer has been asked about a shown item{}, so errors there are unknown.",
    "mostly_deferred": "Most answers{} are deferred, so the figures rest on the few others.",
    "prose_only": "Some outputs{} are only prose, which nobody can review. Return the verdicts beside it.",
}


@dataclass(frozen=True)
class ReportWarning:
    """A reason to distrust the figures. `domains` is empty if it holds overall."""

    code: str
    domains: list[str]
    message: str


class Version(Period):
    """The figures of one rule version."""

    def __init__(self, version: int, counts: Counts, spec: OutputSpec) -> None:
        self.version = version
        super().__init__(counts, spec)


class Report(Period):
    """The report of a feature. Its own figures and its `domains` pool all the `versions`."""

    def __init__(self, feature: FeatureInfo, counts: Counts, status: FeatureStatus) -> None:
        spec = OutputSpec.from_json(feature)
        starts = counts["rule_versions"]
        self.feature = feature["name"]
        self.kind = spec.kind
        self.version = starts[-1]  # the newest rule version, even if it has made no decision yet
        self.waiting = status
        super().__init__(counts, spec)

        by_version = split(counts, lambda row: max(start for start in starts if start <= row["version"]))
        versions = [Version(number, by_version[number], spec) for number in sorted(by_version)]
        self.versions = {str(each.version): each for each in versions}
        self.live = versions[-1] if versions else Version(self.version, counts, spec)
        if len(versions) > 1:
            self.trend: Trend | None = Trend({f"rule version {each.version}": each for each in versions[-2:]})
        else:
            self.trend = _weekly_trend(counts, spec)
        self.hides = bool(feature["hidden"] or self.live.items.hidden)  # Without that, nothing can be missed.
        self.has_prose = any(value.form == "text" for value in spec.values)
        self.warnings = list(_warnings(self.live))


def _weekly_trend(counts: Counts, spec: OutputSpec) -> Trend | None:
    """Compare the week up to the last decision with the time before, if any decision is older."""
    if not counts["decisions"]:
        return None
    last_day = max(row["day"] for row in counts["decisions"])
    last_older_day = str(date.fromisoformat(last_day) - timedelta(_RECENT_DAYS))
    by_recency = split(counts, lambda row: row["day"] > last_older_day)
    before, after = Period(by_recency[False], spec), Period(by_recency[True], spec)
    if not before.decisions.total:
        return None
    return Trend({"the time before": before, f"the week to {last_day}": after})


def _warnings(live: Period) -> Iterator[ReportWarning]:
    """Give each warning that holds overall, or else name the domains in which it does."""
    overall = list(_warning_codes(live))
    for code, message in _WARNINGS.items():
        names = [name for name, domain in live.domains.items() if code in _warning_codes(domain)]
        if code in overall:
            yield ReportWarning(code, [], message.format(""))
        elif names and "never_asked" not in overall:
            yield ReportWarning(code, names, message.format(f" in {join_names(names)}"))


def _warning_codes(group: Group) -> Iterator[str]:
    items = group.items
    if items.total and not items.asked:
        yield "never_asked"
    elif items.hidden and not items.hidden_asked:
        yield "hidden_never_asked"
    elif items.total > items.hidden and items.asked == items.hidden_asked:
        yield "shown_never_asked"
    if group.answers.deferred > group.answers.asked / 2:
        yield "mostly_deferred"
    if group.decisions.prose_only:
        yield "prose_only"
