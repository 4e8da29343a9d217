"""The options of `demur.watch`. `docs/python.md` explains them."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from demur.client import Client
from demur.client.encoding import ABSENT, Verdicts
from demur.domain.errors import InputError
from demur.domain.feature import validate_name


@dataclass(eq=False)
class Options:
    """What the decorator was given. Making it raises InputError for what is wrong whatever the function."""

    name: str
    _: KW_ONLY
    rule: str = ""
    client: Client | None = None
    tools: Iterable[Any] | None = None

    # How to read the result. Each text names one of its fields.
    output: Callable[..., Any] | None = None
    verdict: str | None = None
    reason: str | None = None
    confidence: str | None = None
    prose: str | None = None
    selection: str | None = None
    text: Collection[str] = ()

    # Where the arguments go. Each text names one of them.
    items: str | None = None
    id: str | None = None
    title: str | None = None
    subject: str | None = None
    context: Collection[str] = ()
    files: Collection[str] = ()
    ignore: Collection[str] = ()
    live: Mapping[str, Callable[[], Any]] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)
    credentials: Collection[str] | None = None

    # The options of `Client.feature`. Here `ordered` may also name fields.
    kind: str | None = None
    verdicts: Verdicts | None = None
    hidden: Verdicts | None = None
    ordered: bool | Collection[str] | None = None
    fields: Mapping[str, Mapping[str, Any]] | None = None
    public_rule: str | None = None
    keep_days: int | None = ABSENT
    report_days: int | None = ABSENT

    def __post_init__(self) -> None:
        if callable(self.name):
            raise InputError('watch needs a name and a rule: @demur.watch("name", rule="…").')
        validate_name(self.name)
        for option in ("text", "context", "files", "ignore", "credentials", "ordered"):
            names = getattr(self, option)
            if isinstance(names, Iterable):
                setattr(self, option, (names,) if isinstance(names, str) else tuple(names))
        if not isinstance(self.client, Client | None):
            raise InputError.at("client", "must be a demur.Client. For an argument of that name, use live=.")
        if not (self.output is None or callable(self.output)):
            raise InputError.at("output", "must be a function of the result, as lambda result: result[0] is.")
        for option, name in self.parts.items():
            if not isinstance(name, str):
                raise InputError.at(option, "must name a field of the result. Did you mean verdicts=?")
        for name, factory in self.live.items():
            if not callable(factory):
                raise InputError.at("live", f"needs a function that returns {name}, such as a lambda.")

    @property
    def parts(self) -> dict[str, str]:
        """The field of the result that holds each part of the output, by the option that named it."""
        options = ("verdict", "reason", "confidence", "prose", "selection")
        return {option: getattr(self, option) for option in options if getattr(self, option) is not None}

    @property
    def id_fields(self) -> list[str]:
        """The fields in which a batch's result may name its item: the items' own, and then the likely."""
        if self.items is None:
            return []
        plural = self.items.rpartition("_")[2]
        singular = re.sub("ies$", "y", plural).removesuffix("s")
        return [self.id or "id", "id", f"{singular}_id", "item_id", "index", "idx", f"{singular}_index"]
