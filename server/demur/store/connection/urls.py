"""Reading a database URL."""

from pathlib import Path

from sqlalchemy import URL, exc, make_url

from demur.domain.errors import InputError

NEEDS_DRIVER = "PostgreSQL needs its driver. Install Demur with the extra [postgres]."

_POSTGRESQL = "postgresql+psycopg"
_NOT_A_URL = "This needs a database URL, such as sqlite:///demur.db or postgresql://host/demur."


def parse_url(text: str, folder: Path | None = None) -> URL:
    """Parse a SQLite or PostgreSQL URL. A relative path starts from `folder`, or else the current one."""
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        if text.startswith(("postgres://", "postgresql://", "postgresql+")):
            return _parse_with_libpq(text)
        raise InputError(_NOT_A_URL) from None
    backend = url.get_backend_name()
    if backend == "sqlite":
        return _absolute_sqlite_url(url, folder or Path.cwd())
    if backend not in ("postgres", "postgresql"):
        raise InputError(_NOT_A_URL)
    if _is_misread(url):
        return _parse_with_libpq(text)
    return url.set(drivername=_POSTGRESQL)


def _absolute_sqlite_url(url: URL, folder: Path) -> URL:
    if not url.database or url.database == ":memory:" or url.host:
        raise InputError("A SQLite URL names a file: sqlite:///demur.db, or sqlite:////an/absolute/path.db.")
    path = folder / Path(url.database).expanduser()
    return url.set(drivername="sqlite", database=str(path))


def _is_misread(url: URL) -> bool:
    """Return whether the URL has a form that `psql` reads and SQLAlchemy does not.

    Those are a list of hosts, a percent-encoded socket folder, and `?ssl=true`. Other URLs stay with
    SQLAlchemy, which has forms of its own, such as `?host=a:5432&host=b:5432`.
    """
    host = url.host or ""
    return "," in host or "%" in host or "ssl" in url.query


def _parse_with_libpq(text: str) -> URL:
    try:
        from psycopg import ProgrammingError
        from psycopg.conninfo import conninfo_to_dict
    except ImportError:
        raise InputError(NEEDS_DRIVER) from None
    _, _, address = text.partition("://")
    try:
        parsed = conninfo_to_dict(f"postgresql://{address}")
    except (ProgrammingError, UnicodeError):
        raise InputError(_NOT_A_URL) from None  # libpq's own message may quote the password
    parameters = {name: str(value) for name, value in parsed.items()}
    host = parameters.get("host")
    if "," not in parameters.get("port", ""):
        parameters.pop("host", None)  # SQLAlchemy wants hosts in the query only if each has its own port
    return URL.create(
        _POSTGRESQL,
        username=parameters.pop("user", None),
        host=host,
        database=parameters.pop("dbname", None),
        query=parameters,
    )
