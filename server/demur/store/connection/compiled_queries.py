"""Running the statements that every request runs, with less overhead than SQLAlchemy has.

SQLAlchemy takes several times longer to run a small statement than SQLite does, and an answer runs ten of
them while it holds the write lock. So on SQLite, SQLAlchemy compiles each statement once, and the driver runs
it. On PostgreSQL the round trip dominates, and statements run in the ordinary way.
"""

from collections import namedtuple
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Boolean, Connection, Executable
from sqlalchemy.dialects import sqlite

# Parameters go by position. For each named one the driver lets another thread run, which under load makes
# the holder of the write lock wait for its turn dozens of times in one statement.
_SQLITE = sqlite.dialect(paramstyle="qmark")


class Rows(list[Any]):
    """The rows that a statement returned, as named tuples."""

    changed = 0  # how many rows a write touched
    new_pk = 0  # the primary key of the row that an INSERT without ON CONFLICT added

    def first(self) -> Any:
        """Return the first row, or None."""
        if not self:
            return None
        return self[0]

    def scalar(self) -> Any:
        """Return the first value of the first row, or None."""
        if not self:
            return None
        return self[0][0]


class _CompiledStatement(NamedTuple):
    sql: str
    parameter_names: list[str]  # in the order of the question marks
    constants: dict[str, Any]  # the parameters whose values are written in the statement itself
    row_class: Any
    boolean_columns: list[int]  # by index; SQLite returns them as 0 or 1


def run(connection: Connection, statement: Executable, values: Mapping[str, Any]) -> Rows:
    """Run a statement, and return all its rows.

    The statement must be a constant of its module, because it is cached for good. It cannot have an IN over
    a list, whose SQL would depend on the list's length.
    """
    if connection.dialect.name == "sqlite":
        return _run_on_sqlite(connection, statement, values)
    result = connection.execute(statement, values)
    rows = Rows()
    if result.is_insert and result.inserted_primary_key:
        rows.new_pk = result.inserted_primary_key[0]
    elif result.returns_rows:
        rows.extend(result.all())
    rows.changed = result.rowcount
    return rows


def _run_on_sqlite(connection: Connection, statement: Executable, values: Mapping[str, Any]) -> Rows:
    compiled = _compile(statement, tuple(values))
    driver: Any = connection.connection.dbapi_connection
    by_name = {**compiled.constants, **values}
    cursor = driver.execute(compiled.sql, [by_name[name] for name in compiled.parameter_names])
    rows = Rows()
    for raw_row in cursor.fetchall():
        row = list(raw_row)
        for index in compiled.boolean_columns:
            row[index] = bool(row[index])
        rows.append(compiled.row_class._make(row))
    rows.changed = cursor.rowcount
    rows.new_pk = cursor.lastrowid
    return rows


@cache
def _compile(statement: Any, parameter_names: tuple[str, ...]) -> _CompiledStatement:
    compiled = statement.compile(dialect=_SQLITE, column_keys=list(parameter_names))
    constants = {name: value for name, value in compiled.params.items() if not compiled.binds[name].required}
    columns = statement.exported_columns
    row_class = namedtuple("Row", map(str, columns.keys()), rename=True)  # type: ignore[misc]
    boolean_columns = [index for index, column in enumerate(columns) if isinstance(column.type, Boolean)]
    return _CompiledStatement(compiled.string, compiled.positiontup, constants, row_class, boolean_columns)
