"""The checks on prose. They are a floor under it, and no judgement of its quality."""

from collections.abc import Sequence

from demur.domain.check_ops.base import Check, Items, Operation
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.words import has_words, split_words

_EXCERPT_CHARS = 200


class MustOrMustNot(Operation):
    """The prose says one of the phrases in `any` (`must`), or says none of them (`must_not`)."""

    kinds = ("verdict", "selection", "text")
    own_keys = ("any",)

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        phrases = check.get("any")
        if not isinstance(phrases, list) or not phrases:
            return 'needs "any": a list of the phrases to look for, such as ["5 days", "five days"].'
        for phrase in phrases:
            if not isinstance(phrase, str) or not split_words(phrase):
                return f'has {quote(phrase)} in "any". Give each phrase at least one word.'
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        says_one = bool(_phrases_in(parsed.prose or "", check))
        return says_one == (check["op"] == "must")

    def expected(self, check: Check, items: Items) -> str:
        phrases = " or ".join(quote(phrase) for phrase in check["any"])
        if check["op"] == "must":
            return f"prose that says {phrases}"
        return f"prose that does not say {phrases}"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.prose:
            return "no prose"
        found = _phrases_in(parsed.prose, check)
        if found:
            return f"prose that says {quote(found[0])}"
        return quote(" ".join(parsed.prose.split()), _EXCERPT_CHARS)

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        return f"{check['op'].replace('_', ' ')} say"

    def is_ruled_out(self, check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
        if check["op"] != "must":
            return False
        bans = [other for other in others if other["op"] == "must_not"]
        return all(_is_banned(phrase, bans) for phrase in check["any"])

    def follows_from(self, check: Check, other: Check, spec: OutputSpec) -> bool:
        if other["op"] != check["op"]:
            return False
        if check["op"] == "must":
            return all(_phrases_in(phrase, check) for phrase in other["any"])
        return all(_is_banned(phrase, [other]) for phrase in check["any"])


class ContainsOrLacks(Operation):
    """The prose has exactly `text` in it (`contains`), or does not (`lacks`)."""

    own_keys = ("text",)
    in_answers = False

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        text = check.get("text")
        if not isinstance(text, str) or not text:
            return 'needs "text": the text to look for.'
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        is_there = check["text"] in (parsed.prose or "")
        return is_there == (check["op"] == "contains")

    def expected(self, check: Check, items: Items) -> str:
        return f"prose that {check['op']} {quote(check['text'])}"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.prose:
            return "no prose"
        if check["text"] in parsed.prose:
            return "prose that contains it"
        return "prose that lacks it"


class MinLength(Operation):
    """The prose has at least `chars` characters."""

    own_keys = ("chars",)
    in_answers = False

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        chars = check.get("chars")
        if type(chars) is not int or chars < 0:
            return 'needs "chars": a whole number of characters.'
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        return len(parsed.prose or "") >= check["chars"]

    def expected(self, check: Check, items: Items) -> str:
        return f"prose of at least {check['chars']:,} characters"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.prose:
            return "no prose"
        return f"{len(parsed.prose):,} characters"


def _is_banned(phrase: str, bans: list[Check]) -> bool:
    return any(_phrases_in(phrase, ban) for ban in bans)


def _phrases_in(text: str, check: Check) -> list[str]:
    return [phrase for phrase in check["any"] if has_words(text, phrase)]
