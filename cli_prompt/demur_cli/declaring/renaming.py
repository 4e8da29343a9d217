"""Renames a verdict, and says what that changed and what to do next."""

from demur import Feature
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.output import print_err


def rename_verdict(feature: Feature, text: str) -> None:
    """Rename or merge a verdict, given the value of --rename."""
    before = feature.describe()
    old, new = _split(text, before["verdicts"])
    result = feature.rename_verdict(old, new)
    if result["version"] == before["version"]:
        print_err(f"{quote(old)} is already renamed to {quote(new)}, so {feature.name} is unchanged.")
        return

    if old in before["verdicts"] and new in before["verdicts"]:
        print_err(f"Merged {quote(old)} into {quote(new)}, in every answer and count.")
    else:
        print_err(f"Renamed {quote(old)} to {quote(new)}, in every answer and count.")
    if result["renamed"]:
        print_err(f"  {count(result['renamed'], 'case')} withdrawn, for a successor with the new name.")
    if result["merged"]:
        print_err(f"  {count(result['merged'], 'case')} withdrawn, since the merge ends the disagreement.")
        print_err(f"  Where the model now says {quote(new)}, an answer that asked for it is an agreement.")
    print_err(f"Next, use {quote(new)} in your prompt and your code, and bring each case file up to date:")
    print_err(f"  demur export {feature.name} cases.jsonl{store_flags(feature)}\n")


def _split(text: str, verdicts: list[str]) -> tuple[str, str]:
    """Split OLD=NEW. A verdict may have an equals sign of its own, as ">=5" has."""
    for verdict in sorted(verdicts, key=len, reverse=True):
        if text.startswith(f"{verdict}="):
            old, new = verdict, text.removeprefix(f"{verdict}=")
            break
    else:
        old, _, new = text.partition("=")
    if not old.strip() or not new.strip():
        raise InputError(f"--rename needs OLD=NEW, such as comment=reply, not {quote(text)}.")
    return old.strip(), new.strip()
