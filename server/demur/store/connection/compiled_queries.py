"""Running the statements that every request runs.

SQLAlchemy takes several times longer to run a small statement than SQLite does, and an answer runs ten
while it holds the write lock. So on SQLite it compiles each one once, and the driver runs it.
"""

from collections import namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Boolean, Connection, Executable
from sqlalchemy.dialects import sqlite

_SQLITE = sqlite.dialect(paramstyle="named")


class Rows(list[Any]):
    """Named tuples. `changed` counts the rows that a write touched."""

    changed = 0

    def first(self) -> Any:
        return self[0] if self else None

    def scalar(self) -> Any:
        return self[0][0] if self else None


class _Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    row: Any
    flags: list[int]  # the columns that SQLite gives as 0 or 1


def run(connection: Connection, statement: Executable, values: Mapping[str, Any]) -> Rows:
    """`statement` is built once, by its module, and has no IN over a list."""
    if connection.dialect.name != "sqlite":
        result = connection.execute(statement, values)
        rows = Rows(result.all() if result.returns_rows else ())
        rows.changed = result.rowcount
        return rows
    sql, constants, row, flags = _compile(statement, tuple(values))
    driver: Any = connection.connection.dbapi_connection
    cursor = driver.execute(sql, {**constants, **values})
    rows = Rows()
    for found in map(list, cursor.fetchall()):
        for place in flags:
            found[place] = bool(found[place])
        rows.append(row._make(found))
    rows.changed = cursor.rowcount
    return rows


@cache
def _compile(statement: Any, names: tuple[str, ...]) -> _Compiled:
    compiled = statement.compile(dialect=_SQLITE, column_keys=list(names))
    constants = {name: value for name, value in compiled.params.items() if not compiled.binds[name].required}
    columns = statement.exported_columns
    row = namedtuple("Row", map(str, columns.keys()), rename=True)  # type: ignore[misc]
    flags = [place for place, column in enumerate(columns) if isinstance(column.type, Boolean)]
    return _Compiled(compiled.string, constants, row, flags)
