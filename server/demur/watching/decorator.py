"""The `watch` decorator: its options, and the errors in them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar, cast

from demur.client import Client
from demur.client.declaration import ABSENT, Verdicts, build_declaration
from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.feature import define, validate_name
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.watching.annotations import Namespace
from demur.watching.arguments import Arguments
from demur.watching.calls import Watch
from demur.watching.declaring import complete_declaration
from demur.watching.lazy_feature import LazyFeature
from demur.watching.results import NONE_VERDICT, ResultParts
from demur.watching.wrapper import Watched, WatchedFunction

P = ParamSpec("P")
R = TypeVar("R")


def watch(
    name: str,
    *,
    rule: str = "",
    verdict: str | None = None,
    reason: str | None = None,
    confidence: str | None = None,
    prose: str | None = None,
    context: Iterable[str] = (),
    ignore: Iterable[str] = (),
    title: str | None = None,
    client: Client | None = None,
    kind: str | None = None,
    verdicts: Verdicts | None = None,
    hidden: Verdicts | None = None,
    ordered: bool | None = None,
    fields: Mapping[str, Mapping[str, Any]] | None = None,
    public_rule: str | None = None,
    keep_days: int | None = ABSENT,
    report_days: int | None = ABSENT,
) -> Callable[[Callable[P, R]], Watched[P, R]]:
    """Record each call of a function as a decision of the feature `name`. See `docs/python.md`.

    The arguments become the input, and the return annotation says what kind of feature it is. `verdict`,
    `reason`, `confidence` and `prose` name fields of the result. `context`, `ignore` and `title` name
    arguments. The options from `kind` on are those of `Client.feature`.

    Decorating touches no store, and raises InputError for a mistake in the options. After that, Demur never
    fails a call.
    """
    if callable(name):
        raise InputError('watch needs a name and a rule: @demur.watch("name", rule="…").')
    validate_name(name)
    if not isinstance(client, Client | None):
        raise InputError.at("client", "must be a demur.Client. To leave out an argument, use ignore=.")
    parts = ResultParts(verdict, reason, confidence, prose)
    options = {"kind": kind, "verdicts": verdicts, "hidden": hidden, "ordered": ordered, "fields": fields}
    given = build_declaration(
        **options, rule=rule, public_rule=public_rule, keep_days=keep_days, report_days=report_days
    )
    for option in given.keys() & {"verdicts", "hidden"}:
        if isinstance(given[option], list):
            given[option] = [NONE_VERDICT if value is None else value for value in given[option]]

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        namespace = Namespace(function)
        arguments = Arguments(function, namespace, context=context, ignore=ignore, title=title)
        declaration = _declare(given, arguments, parts, namespace)
        spec = _validate(declaration)
        feature = LazyFeature(name, declaration, client)
        return WatchedFunction(Watch(function, feature, spec, arguments, parts))

    return cast(Callable[[Callable[P, R]], Watched[P, R]], decorate)


def _declare(given: JsonObject, arguments: Arguments, parts: ResultParts, namespace: Namespace) -> JsonObject:
    """Complete a declaration from the return annotation. One that is not defined yet may not be needed."""
    try:
        annotation = namespace.resolve(arguments.signature.return_annotation)
        return complete_declaration(given, annotation, parts, namespace)
    except NameError as error:
        if given.keys() & {"verdicts", "fields"} or given.get("kind") == "text" or parts.prose:
            return complete_declaration(given, Any, parts, namespace)
        raise InputError(
            f"The return annotation of {arguments.function_name} cannot be read: {error}. "
            "Define or import that type above the function, and outside `if TYPE_CHECKING`."
        ) from None


def _validate(declaration: JsonObject) -> OutputSpec:
    """Raise InputError unless the store will accept a declaration. Its own schema is slow to import."""
    for option, max_chars in (("rule", limits.RULE_CHARS), ("public_rule", limits.NOTE_CHARS)):
        text = declaration.get(option, "")
        if not isinstance(text, str) or len(text) > max_chars:
            raise InputError.at(option, f"must be text of at most {max_chars:,} characters.")
    for option in ("verdicts", "hidden"):
        values = declaration.get(option, [])
        if not isinstance(values, list) or not all(map(_is_verdict, values)):
            raise InputError.at(option, "must be a list of short texts, numbers, booleans or enum members.")
    for option in ("keep_days", "report_days"):
        if (declaration.get(option) or 0) not in range(limits.KEEP_DAYS + 1):
            raise InputError.at(option, f"must be None, or a whole number from 0 to {limits.KEEP_DAYS:,}.")
    return define(**{"rule": "", **declaration}).spec


def _is_verdict(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARS
