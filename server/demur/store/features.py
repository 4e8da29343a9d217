"""Declaring features, and finding the version that a decision was made under."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from demur.domain import clock, jsontext
from demur.domain.errors import NotFoundError
from demur.domain.feature import FeatureDefinition, in_todays_names, renamed_definition, with_former_names
from demur.domain.jsontext import quote
from demur.domain.payloads import FeatureInfo
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.tables import features, renames, versions

_MAX_NAMES_IN_ADVICE = 20

_BY_NAME = select(features).where(features.c.name == bindparam("name"))
_DEFINITION = select(versions.c.definition).where(
    versions.c.feature_pk == bindparam("feature"), versions.c.version == bindparam("version")
)
_INSERT_IF_NEW = upsert(lambda insert: insert(features).inline().on_conflict_do_nothing())

# By a feature's row and a version. The row has the latest version, so a rename never meets an old entry, and
# the time of its creation, which keeps apart the features of different databases.
_definition_cache: dict[tuple["FeatureRow", int], FeatureDefinition] = {}


class FeatureRow(NamedTuple):
    """A row of the table `features`. `version` is the latest."""

    pk: int
    name: str
    version: int
    created: int

    @classmethod
    def from_row(cls, row: Any) -> "FeatureRow":
        """Build one from a query's row."""
        return cls(pk=row.pk, name=row.name, version=row.version, created=row.created)

    def definition(self, source: Connection | Database, version: int | None = None) -> FeatureDefinition:
        """Return a version's definition, by default the latest, with its verdicts in today's names.

        Given a database, it connects only if the definition is not cached yet.
        """
        version = version or self.version
        key = (self, version)
        definition = _definition_cache.get(key)
        if definition is not None:
            return definition
        if isinstance(source, Database):
            with source.connect() as connection:
                return self.definition(connection, version)
        text = source.scalar(_DEFINITION, {"feature": self.pk, "version": version})
        if text is None:
            raise NotFoundError.at("version", f"{self.name} has no version {version}. Leave it out.")
        definition = FeatureDefinition.from_json(json.loads(text))
        definition = with_former_names(definition, renames_in(source, self, 1, version))
        for old, new in renames_in(source, self, version + 1, self.version):
            definition = renamed_definition(definition, old, new)
        _definition_cache[key] = definition
        return definition

    def definitions(self, connection: Connection) -> list[FeatureDefinition]:
        """Return the definition of every version, the latest last."""
        return [self.definition(connection, version) for version in range(1, self.version + 1)]

    def version_at(self, connection: Connection, moment: int) -> int:
        """Return the version that was the latest at a moment, or the first if there was none yet."""
        query = select(func.max(versions.c.version)).where(
            versions.c.feature_pk == self.pk, versions.c.at <= moment
        )
        return connection.scalar(query) or 1

    def describe(self, connection: Connection) -> FeatureInfo:
        """Return the latest version as the API gives it, with the names that its verdicts once had."""
        definition = self.definition(connection)
        info = _info(self.name, self.version, definition)
        if definition.renamed:
            info["renamed"] = dict(definition.renamed)
        return info


def lookup(connection: Connection, name: str) -> FeatureRow | None:
    """Return the feature with this name, or None."""
    row = compiled_queries.run(connection, _BY_NAME, {"name": name}).first()
    return None if row is None else FeatureRow.from_row(row)


def find(connection: Connection, name: str, among: list[str] | None = None) -> FeatureRow:
    """Return the feature with this name, or raise a NotFoundError that lists the names there are.

    With `among`, the error lists none but those.
    """
    feature = lookup(connection, name)
    if feature is not None:
        return feature
    names = [other.name for other in every(connection, among)]
    advice = "Declare it first; none is declared."
    if names:
        advice = f"Declare it first, or use one of: {', '.join(names[:_MAX_NAMES_IN_ADVICE])}."
    raise NotFoundError(f"There is no feature {quote(name)}. {advice}")


def every(connection: Connection, among: list[str] | None = None) -> list[FeatureRow]:
    """Return all the features, or those that `among` names, sorted by name."""
    rows = sorted(connection.execute(select(features)), key=lambda row: row.name)
    return [FeatureRow.from_row(row) for row in rows if among is None or row.name in among]


def declare(
    database: Database, name: str, definition: FeatureDefinition, *, inherited: Collection[str]
) -> FeatureInfo:
    """Create a feature, or add a version to it if the definition has changed.

    The settings named in `inherited` stay as the last version has them. That way a product which does not
    mention `keep_days` cannot undo an operator's "keep for ever" by restarting.
    The reply has the verdicts' names as they were declared, which are those that the caller's outputs use.
    """
    # Products declare on every start, which should not have to wait for the write lock.
    with database.connect() as connection:
        feature = lookup(connection, name)
        if feature is not None:
            declared, change = _compared(connection, feature, definition, inherited)
            if change is None:
                return _info(name, feature.version, declared)

    with database.write() as connection:
        connection.execute(_INSERT_IF_NEW(connection), {"name": name, "version": 0, "created": clock.now()})
        locked_row = connection.execute(_BY_NAME.with_for_update(key_share=True), {"name": name}).one()
        feature = FeatureRow.from_row(locked_row)
        declared, change = _compared(connection, feature, definition, inherited)
        if change is not None:
            feature = add_version(connection, feature, change)
    return _info(name, feature.version, declared)


def _compared(
    connection: Connection, feature: FeatureRow, declared: FeatureDefinition, inherited: Collection[str]
) -> tuple[FeatureDefinition, FeatureDefinition | None]:
    """Return a declaration with the settings that it inherits, and the version that it adds, if any."""
    if feature.version == 0:
        return declared, declared
    latest = feature.definition(connection)
    declared = translated = replace(declared, **{name: getattr(latest, name) for name in inherited})
    if latest.renamed.keys() & declared.verdicts:
        translated = in_todays_names(declared, feature.definitions(connection))
    return declared, None if translated == latest else translated


def add_version(connection: Connection, feature: FeatureRow, definition: FeatureDefinition) -> FeatureRow:
    """Make a definition the latest version of a feature whose row is locked, and return the new row."""
    version = feature.version + 1
    text = jsontext.dumps(definition.to_json())
    connection.execute(
        insert(versions).values(feature_pk=feature.pk, version=version, at=clock.now(), definition=text)
    )
    connection.execute(update(features).where(features.c.pk == feature.pk).values(version=version))
    return feature._replace(version=version)


def renames_in(connection: Connection, feature: FeatureRow, first: int, last: int) -> list[tuple[str, str]]:
    """Return the old and the new name of each rename that made a version from `first` to `last`, in order."""
    query = (
        select(renames.c.old, renames.c.new)
        .where(renames.c.feature_pk == feature.pk, renames.c.version.between(first, last))
        .order_by(renames.c.version)
    )
    return [(row.old, row.new) for row in connection.execute(query)]


def forget_definitions() -> None:
    """Empty the cache of definitions, which may hold some from a transaction that was rolled back."""
    _definition_cache.clear()


def _info(name: str, version: int, definition: FeatureDefinition) -> FeatureInfo:
    return {"name": name, "version": version, **definition.to_json()}
