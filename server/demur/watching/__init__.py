"""`demur.watch`: recording the calls of an ordinary function, and replaying them.

The decorator here puts the parts together. `arguments` turns a call into an input and back, `declaring` turns
the return annotation into a feature, and `results` turns each result into an output. `wrapper` follows a call
to its end, `calls` records it and `replay` repeats it. `state` is what code inside the call can reach.
"""

import gc
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, cast

from demur.client import Client
from demur.client.encoding import ABSENT, Verdicts, build_declaration
from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.feature import define, validate_name
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.replay_mode import is_replaying
from demur.signatures import Namespace, signature_of
from demur.watching.arguments import ArgumentOptions, Arguments
from demur.watching.calls import LazyFeature, Watch
from demur.watching.declaring import Declarer
from demur.watching.results import NONE_VERDICT, ResultParts, Results, id_fields, required_parameters
from demur.watching.state import keep, recording, replaying
from demur.watching.tools import declare_tools, tool
from demur.watching.wrapper import Watched, watched

__all__ = ["Watched", "keep", "recording", "replaying", "tool", "watch"]

P = ParamSpec("P")
R = TypeVar("R")


def watch(
    name: str,
    *,
    rule: str = "",
    output: Callable[..., Any] | None = None,
    verdict: str | None = None,
    reason: str | None = None,
    confidence: str | None = None,
    prose: str | None = None,
    selection: str | None = None,
    text: Iterable[str] = (),
    items: str | None = None,
    id: str | None = None,
    title: str | None = None,
    subject: str | None = None,
    context: Iterable[str] = (),
    files: Iterable[str] = (),
    ignore: Iterable[str] = (),
    live: Mapping[str, Callable[[], Any]] | None = None,
    renamed: Mapping[str, str] | None = None,
    credentials: Iterable[str] | None = None,
    tools: Iterable[Any] | None = None,
    client: Client | None = None,
    kind: str | None = None,
    verdicts: Verdicts | None = None,
    hidden: Verdicts | None = None,
    ordered: bool | Iterable[str] | None = None,
    fields: Mapping[str, Mapping[str, Any]] | None = None,
    public_rule: str | None = None,
    keep_days: int | None = ABSENT,
    report_days: int | None = ABSENT,
) -> Callable[[Callable[P, R]], Watched[P, R]]:
    """Record each call of a function as a decision of the feature `name`. See `docs/python.md`.

    The arguments become the input, and the return annotation says what kind of feature it is. The options
    from `output` to `text` say how to read the result, those from `items` to `credentials` are about the
    arguments, `tools` lists what the model may call, and those from `kind` on are `Client.feature`'s.

    Decorating touches no store, and raises InputError for a mistake in the options. After that, Demur never
    fails a call.
    """
    if callable(name):
        raise InputError('watch needs a name and a rule: @demur.watch("name", rule="…").')
    validate_name(name)
    if not isinstance(client, Client | None):
        raise InputError.at("client", "must be a demur.Client. For an argument of that name, use live=.")
    parts = ResultParts(verdict, reason, confidence, prose, selection)
    argument_options = ArgumentOptions(
        context=frozenset(_as_names(context)),
        ignore=frozenset(_as_names(ignore)),
        files=frozenset(_as_names(files)),
        live=live or {},
        renamed=renamed or {},
        credentials=None if credentials is None else _as_names(credentials),
        items=items,
        id=id,
        title=title,
        subject=subject,
    )
    ordered_fields: tuple[str, ...] = ()
    if isinstance(ordered, Iterable):
        ordered_fields, ordered = _as_names(ordered), None
    shape = {"kind": kind, "verdicts": verdicts, "hidden": hidden, "ordered": ordered, "fields": fields}
    given: dict[str, Any] = {option: value for option, value in shape.items() if value is not None}
    if tools is not None:
        given["tools"] = declare_tools(tools)

    def decorate(function: Any) -> Any:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        namespace = Namespace(function)
        arguments = Arguments(function, namespace, argument_options, rule)
        declarer = Declarer(name, given, parts, _as_names(text), ordered_fields, arguments, namespace)
        declaration = build_declaration(
            **_declare(declarer, output),
            rule=rule,
            public_rule=public_rule,
            keep_days=keep_days,
            report_days=report_days,
        )
        results = Results(_validate(declaration), parts, output, id_fields(id, items), declarer.enums)
        feature = LazyFeature(name, declaration, client)
        watch = Watch(function, arguments.function_name, feature, declaration, arguments, results)
        _claim_name(watch, client)
        return watched(watch)

    return cast(Callable[[Callable[P, R]], Watched[P, R]], decorate)


def _as_names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _declare(declarer: Declarer, output: Callable[..., Any] | None) -> dict[str, Any]:
    """Complete a declaration from the return annotation of `output=`, or else from the function's."""
    arguments = declarer.arguments
    if output is not None:
        _validate_output(output, arguments)
        annotation = _return_type(output)
        if annotation is not Any:
            return declarer.declare(annotation)
    try:
        return declarer.declare(declarer.namespace.resolve(arguments.signature.return_annotation))
    except InputError:
        if output is None:
            raise
        return declarer.declare(Any)  # the function's own annotation is not about what `output=` returns
    except NameError as error:
        with suppress(InputError):  # the options may say enough
            return declarer.declare(Any)
        raise InputError(
            f"The return annotation of {arguments.function_name} cannot be read: {error}. "
            "Define or import that type above the function, and outside `if TYPE_CHECKING`."
        ) from None


def _return_type(function: Callable[..., Any]) -> Any:
    """Return what a function such as `parse`, `Action` or `Triage.model_validate_json` gives, or Any."""
    if isinstance(function, type):
        return function
    with suppress(NameError, ValueError):
        annotation = Namespace(function).resolve(signature_of(function).return_annotation)
        return getattr(function, "__self__", Any) if annotation is Self else annotation
    return Any


def _validate_output(output: Callable[..., Any], arguments: Arguments) -> None:
    if not callable(output):
        raise InputError.at("output", "must be a function of the result, such as lambda result: result[0].")
    known = arguments.signature.parameters
    for name in required_parameters(output)[1:]:
        if name not in known:
            raise InputError.at("output", f"takes {name}, which is no argument of {arguments.function_name}.")


def _validate(declaration: JsonObject) -> OutputSpec:
    """Raise InputError unless the store will accept a declaration. Its own schema is slow to import."""
    for option, max_chars in (("rule", limits.RULE_CHARS), ("public_rule", limits.NOTE_CHARS)):
        text = declaration.get(option, "")
        if not isinstance(text, str) or len(text) > max_chars:
            raise InputError.at(option, f"must be text of at most {max_chars:,} characters.")
    for option in declaration.keys() & {"verdicts", "hidden"}:
        values = declaration[option]
        if isinstance(values, list):
            values[:] = [NONE_VERDICT if value is None else value for value in values]
        if not isinstance(values, list) or not all(map(_is_verdict, values)):
            raise InputError.at(option, "must be a list of short texts, numbers, booleans or enum members.")
    for option in ("keep_days", "report_days"):
        if (declaration.get(option) or 0) not in range(limits.KEEP_DAYS + 1):
            raise InputError.at(option, f"must be None, or a whole number from 0 to {limits.KEEP_DAYS:,}.")
    return define(**{"rule": "", **declaration}).spec


def _is_verdict(value: object) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARS


@dataclass
class _Claim:
    """The functions that are watched under one name, all with the declaration of the first."""

    first: "weakref.ref[Watch]"
    module: str
    module_spec: object  # reloading the module replaces this
    functions: set[str]


_claims: dict[tuple[object, ...], _Claim] = {}  # by the feature's name and its store


def _claim_name(watch: Watch, client: Client | None) -> None:
    """Raise InputError if another function declares the same feature differently.

    Each start of the program would make two new versions, and a replay would give one the other's inputs.
    """
    key = (watch.feature.name, client.store_id if client else os.environ.get("DEMUR_URL"), Path.cwd())
    module = str(getattr(watch.function, "__module__", ""))
    function = f"{module}.{watch.function_name}"
    claim = _claims.get(key)
    # Code that runs again, as a notebook's cell does, takes the name over. So does a candidate in a replay.
    is_current = claim and claim.module_spec is _spec_of(claim.module) and not is_replaying()
    if claim and is_current and function not in claim.functions:
        if getattr(claim.first(), "declaration", None) == watch.declaration:
            claim.functions.add(function)
            return
        gc.collect()  # a function that has been deleted may linger in a cycle
        if claim.first():
            raise InputError(
                f"{watch.function_name} and {min(claim.functions)} are both watched as {key[0]!r}, with "
                "different rules or results. Give each its own name, or delete the one that is not used."
            )
    _claims[key] = _Claim(weakref.ref(watch), module, _spec_of(module), {function})


def _spec_of(module: str) -> object:
    return getattr(sys.modules.get(module), "__spec__", None)
