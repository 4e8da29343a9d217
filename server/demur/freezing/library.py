"""Taking apart and rebuilding the values of well-known libraries, such as dates, arrays, rows and files.

A stored name is only a key of the table `LIBRARY`, so an input cannot choose what is imported or called.
"""

import base64
import collections
import io
import os
import re
import tempfile
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from importlib import import_module
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import Any, Final, Literal

from demur.domain import limits

_BINARY = "application/octet-stream"
_FILE_PREFIX = re.compile(r"data:[^;,]*;base64,")
_SIGNATURES: Final = {
    rb"%PDF-\d": "application/pdf",
    rb"\x89PNG": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"GIF8[79]a": "image/gif",
    rb"RIFF....WEBP": "image/webp",
    rb"RIFF....WAVE": "audio/wav",
    rb"II\*\x00|MM\x00\*": "image/tiff",
}
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16")
_DICT_FACTORIES: Final = {None: None, "list": list, "dict": dict, "set": set, "int": int, "str": str}

# For each field of a class, the function that gives its default, or None if it has none.
Defaults = dict[str, Callable[[], Any] | None]


class UnfreezableError(Exception):
    """A value cannot be stored. The message says what it is, as in "a generator", and quotes no data."""

    def __init__(self, what: str, fix: str = "") -> None:
        super().__init__(what)
        self.fix = fix


@dataclass(frozen=True)
class Form:
    """How the values of one type are stored.

    `content` is what a reviewer reads, and `details` whatever else an equal value needs. Both are frozen
    in their turn. `build` gets them back, the details only if there were any.
    """

    content: Callable[[Any], Any]
    build: Callable[..., Any]
    details: Callable[[Any], Any] = lambda value: None
    has_subclasses: bool = False  # whether it can rebuild those too
    name: str = ""  # its key in `LIBRARY`, once it has been looked up there
    defaults: Defaults | None = None  # if the content is an object's fields
    excluded: Collection[str] = ()  # the fields that the class leaves out of its own JSON

    def is_plumbing(self, name: str, value: Any) -> bool:
        """Return whether a field need not be data: it is private or excluded, or a default callback."""
        default = callable(value) and (self.defaults or {}).get(name)
        return name.startswith("_") or name in self.excluded or bool(default and default() is value)


@dataclass(frozen=True)
class File:
    """The content of an argument that `files=` names, and the form in which the function got it."""

    data: bytes
    form: Literal["text", "path", "bytes", "open", "open text"]
    name: str = ""
    position: int = 0


def read_files(value: Any) -> Any:
    """Return a path, bytes or an open file as a `File`, or a list of them. Leave the rest, such as a URL."""
    if type(value) in (list, tuple):
        return type(value)(map(read_files, value))
    if isinstance(value, bytes):
        return File(value, "bytes")
    if isinstance(value, str | os.PathLike):
        if not os.path.isfile(value):  # noqa: PTH113 (Path's own raises on a text that is too long)
            return value
        path = Path(value)
        _require_room(path.stat().st_size)
        return File(path.read_bytes(), "text" if isinstance(value, str) else "path", path.name)
    if hasattr(value, "read"):
        return _read_open_file(value)
    return value


def open_files(value: Any, cleanup: ExitStack) -> Any:
    """Turn each `File` back into what the function got. Files on disk last until `cleanup` ends."""
    if type(value) in (list, tuple) and any(isinstance(part, File | list | tuple) for part in value):
        return type(value)(open_files(part, cleanup) for part in value)
    if not isinstance(value, File):
        return value
    if value.form == "bytes":
        return value.data
    stream: Any
    if value.form == "open text":
        stream = io.StringIO(value.data.decode(), newline="")
    elif not value.name:
        stream = io.BytesIO(value.data)
    else:
        path = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / Path(value.name).name
        path.write_bytes(value.data)
        if value.form != "open":
            return str(path) if value.form == "text" else path
        stream = cleanup.enter_context(path.open("rb"))
    stream.seek(value.position)
    return stream


def _read_open_file(stream: Any) -> File:
    """Read all of an open file, and leave it where it was."""
    try:
        position = stream.tell()
        stream.seek(0)
        data = stream.read(limits.decision_bytes())
        stream.seek(position)
    except (AttributeError, OSError, ValueError):
        raise UnfreezableError("a file that cannot be read twice", "Pass its bytes.") from None
    _require_room(len(data))
    if isinstance(data, str):
        return File(data.encode(), "open text", position=position)
    name = getattr(stream, "filename", None) or getattr(stream, "name", None)
    return File(data, "open", Path(name).name if isinstance(name, str) else "", position)


def _require_room(size: int) -> None:
    """Refuse a file that no decision could hold. Base64 takes 4 bytes for every 3."""
    largest = limits.decision_bytes() * 3 // 4
    if size > largest:
        raise UnfreezableError(
            f"a file of more than {largest / limits.MIB:.3g} MiB",
            f"Raise {limits.DECISION_SETTING}, both here and where Demur runs.",
        )


def _media_type(data: bytes) -> str | None:
    for signature, media_type in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return media_type
    return None


def _file_text(data: bytes, name: str = "") -> str:
    media_type = _media_type(data) or (name and import_module("mimetypes").guess_type(name)[0]) or _BINARY
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _bytes_text(value: bytes | bytearray) -> str:
    """Write bytes as the text that they hold or, like an image, as a file."""
    with suppress(UnicodeDecodeError):
        text = value.decode()
        if not _FILE_PREFIX.match(text) and not _media_type(bytes(value)):
            return text
    return _file_text(bytes(value))


def _text_bytes(text: str) -> bytes:
    prefix = _FILE_PREFIX.match(text)
    if prefix is None:
        return text.encode()
    return base64.b64decode(text[prefix.end() :])


def _image_text(image: Any) -> str:
    """Write a PIL image without loss: as the file that it came from if it is unchanged, which is smaller."""
    with suppress(AttributeError, OSError):
        source = Path(image.filename).read_bytes() if image.filename else image.fp.getvalue()
        original = import_module("PIL.Image").open(io.BytesIO(source))
        if (original.mode, original.size, original.tobytes()) == (image.mode, image.size, image.tobytes()):
            return _file_text(source)
    saved = io.BytesIO()
    image.save(saved, "PNG" if image.mode in _PNG_MODES else "TIFF")
    return _file_text(saved.getvalue())


def _build_image(text: str, details: dict[str, Any]) -> Any:
    image = import_module("PIL.Image").open(io.BytesIO(_text_bytes(text)))
    if details["format"] is None:  # it was made in memory
        return image.copy()
    image.load()
    image.format = details["format"]
    return image


def _time_text(value: Any) -> str:
    return str(value.isoformat()).replace("+00:00", "Z")


def _moment_form(parse: Callable[[str], datetime]) -> Form:
    """Describe a type of moment. Its text holds only the offset of a named zone, so the name is a detail."""

    def build(text: str, zone: str | None = None) -> datetime:
        moment = parse(text)
        return moment if zone is None else moment.astimezone(import_module("zoneinfo").ZoneInfo(zone))

    return Form(_time_text, build, lambda moment: getattr(moment.tzinfo, "key", None))


def _array_values(array: Any) -> Any:
    if array.dtype.kind == "M":  # a time in nanoseconds would become a bare number
        return array.astype(str).tolist()
    if array.dtype.kind == "m":
        return array.astype("int64").tolist()
    return array.tolist()


def _build_array(values: Any, details: dict[str, Any]) -> Any:
    return import_module("numpy").array(values, dtype=details["dtype"]).reshape(details["shape"])


def _series_cells(series: Any) -> dict[Any, Any]:
    if not series.index.is_unique:
        raise UnfreezableError("a Series that has a label twice", "Give each label once.")
    return dict(series.items())


def _build_series(cells: dict[Any, Any], details: dict[str, Any]) -> Any:
    pandas = import_module("pandas")
    return pandas.Series(list(cells.values()), list(cells), details["dtype"], details["name"])


def _frame_details(frame: Any) -> dict[str, Any]:
    if not frame.columns.is_unique:
        raise UnfreezableError("a DataFrame that has a column twice", "Give each column once.")
    dtypes = {column: str(dtype) for column, dtype in frame.dtypes.items()}
    return {"dtypes": dtypes, "index": frame.index.tolist(), "index_names": list(frame.index.names)}


def _build_frame(rows: list[dict[Any, Any]], details: dict[str, Any]) -> Any:
    pandas = import_module("pandas")
    index = pandas.Index(details["index"]).set_names(details["index_names"])
    return pandas.DataFrame(rows, index, list(details["dtypes"]), dtype=object).astype(details["dtypes"])


def _build_sqlite_row(cells: dict[str, Any]) -> Any:
    sqlite3 = import_module("sqlite3")
    columns = ", ".join('? AS "{}"'.format(name.replace('"', '""')) for name in cells)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        return connection.execute(f"SELECT {columns}", list(cells.values())).fetchone()


def _build_sqlalchemy_row(cells: dict[str, Any]) -> Any:
    return import_module("sqlalchemy").result_tuple(list(cells))(cells.values())


def _written_as(content: Callable[[Any], Any], module: str, name: str, **options: Any) -> Form:
    """Describe a type whose constructor takes its content."""
    return Form(content, lambda stored: getattr(import_module(module), name)(stored), **options)


# By the name of each type's package, and its own.
LIBRARY: Final[dict[str, Form]] = {
    "builtins.bytes": Form(_bytes_text, _text_bytes),
    "builtins.bytearray": Form(_bytes_text, lambda text: bytearray(_text_bytes(text))),
    "builtins.dict_keys": Form(list, lambda keys: dict.fromkeys(keys).keys()),
    "builtins.dict_values": Form(list, lambda values: dict(enumerate(values)).values()),
    "builtins.mappingproxy": Form(dict, MappingProxyType),
    "builtins.range": Form(lambda span: [span.start, span.stop, span.step], lambda bounds: range(*bounds)),
    "collections.Counter": Form(dict, collections.Counter),
    "collections.OrderedDict": Form(dict, collections.OrderedDict),
    "collections.deque": Form(list, collections.deque, lambda queue: queue.maxlen),
    "collections.defaultdict": Form(
        dict,
        lambda entries, factory=None: collections.defaultdict(_DICT_FACTORIES[factory], entries),
        lambda entries: getattr(entries.default_factory, "__name__", None),
    ),
    "argparse.Namespace": Form(vars, lambda names: import_module("argparse").Namespace(**names)),
    "types.SimpleNamespace": Form(vars, lambda names: SimpleNamespace(**names)),
    "datetime.date": Form(_time_text, lambda text: date.fromisoformat(text)),
    "datetime.time": Form(_time_text, lambda text: time.fromisoformat(text)),
    "datetime.datetime": _moment_form(lambda text: datetime.fromisoformat(text)),
    "datetime.timedelta": Form(
        str, lambda _, parts: timedelta(*parts), lambda span: [span.days, span.seconds, span.microseconds]
    ),
    "zoneinfo.ZoneInfo": _written_as(str, "zoneinfo", "ZoneInfo"),
    "decimal.Decimal": _written_as(str, "decimal", "Decimal"),
    "fractions.Fraction": _written_as(str, "fractions", "Fraction"),
    "uuid.UUID": _written_as(str, "uuid", "UUID"),
    "ipaddress.IPv4Address": _written_as(str, "ipaddress", "IPv4Address"),
    "ipaddress.IPv6Address": _written_as(str, "ipaddress", "IPv6Address"),
    "pathlib.Path": _written_as(str, "pathlib", "Path", has_subclasses=True),
    "pathlib.PurePosixPath": _written_as(str, "pathlib", "PurePosixPath"),
    "pathlib.PureWindowsPath": _written_as(str, "pathlib", "PureWindowsPath"),
    "bson.ObjectId": _written_as(str, "bson", "ObjectId"),
    "re.Pattern": Form(lambda pattern: pattern.pattern, re.compile, lambda pattern: pattern.flags),
    "pydantic.AnyUrl": _written_as(str, "pydantic", "AnyUrl"),
    "pydantic.AnyHttpUrl": _written_as(str, "pydantic", "AnyHttpUrl"),
    "pydantic.HttpUrl": _written_as(str, "pydantic", "HttpUrl"),
    "pydantic.PostgresDsn": _written_as(str, "pydantic", "PostgresDsn"),
    "sqlite3.Row": Form(dict, _build_sqlite_row),
    "sqlalchemy.Row": Form(lambda row: row._asdict(), _build_sqlalchemy_row),
    "sqlalchemy.RowMapping": Form(dict, lambda cells: _build_sqlalchemy_row(cells)._mapping),
    "numpy.ndarray": Form(
        _array_values, _build_array, lambda array: {"dtype": str(array.dtype), "shape": list(array.shape)}
    ),
    "numpy.generic": Form(
        _array_values,
        lambda value, dtype: import_module("numpy").array(value, dtype=dtype)[()],
        lambda number: str(number.dtype),
        has_subclasses=True,
    ),
    "pandas.Series": Form(
        _series_cells, _build_series, lambda series: {"dtype": str(series.dtype), "name": series.name}
    ),
    "pandas.DataFrame": Form(lambda frame: frame.to_dict("records"), _build_frame, _frame_details),
    "pandas.Timestamp": _moment_form(lambda text: import_module("pandas").Timestamp(text)),
    "pandas.Timedelta": _written_as(str, "pandas", "Timedelta"),
    "pandas.NAType": Form(lambda _: None, lambda _: import_module("pandas").NA),
    "pandas.NaTType": Form(lambda _: None, lambda _: import_module("pandas").NaT),
    "PIL.Image": Form(_image_text, _build_image, lambda image: {"format": image.format}, has_subclasses=True),
    "demur.File": Form(
        lambda file: _file_text(file.data, file.name),
        lambda text, details: File(_text_bytes(text), *details),
        lambda file: [file.form, file.name, file.position],
    ),
}


def library_name(cls: Any) -> str:
    """Return a class's key for `LIBRARY`. It leaves out the inner modules, which libraries rearrange."""
    package, _, _ = str(cls.__module__).partition(".")
    return f"{package}.{getattr(cls, '__qualname__', '')}"
