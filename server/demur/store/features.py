"""Declaring features, and finding the version that a decision was made under."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from demur.domain import clock, jsontext
from demur.domain.errors import NotFoundError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur.domain.payloads import FeatureInfo
from demur.domain.renaming import renamed_definition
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
        for old, new in renames_after(source, self, version):
            definition = renamed_definition(definition, old, new)
        _definition_cache[key] = definition
        return definition

    def version_at(self, connection: Connection, moment: int) -> int:
        """Return the version that was the latest at a moment, or the first if there was none yet."""
        query = select(func.max(versions.c.version)).where(
            versions.c.feature_pk == self.pk, versions.c.at <= moment
        )
        return connection.scalar(query) or 1

    def describe(self, connection: Connection) -> FeatureInfo:
        """Return the latest version as the API gives it."""
        return _info(self.name, self.version, self.definition(connection))


def lookup(connection: Connection, name: str) -> FeatureRow | None:
    """Return the feature with this name, or None."""
    row = compiled_queries.run(connection, _BY_NAME, {"name": name}).first()
    if row is None:
        return None
    return FeatureRow.from_row(row)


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
    query = select(features)
    if among is not None:
        query = query.where(features.c.name.in_(among))
    rows = [FeatureRow.from_row(row) for row in connection.execute(query)]
    return sorted(rows, key=lambda feature: feature.name)


def declare(
    database: Database, name: str, definition: FeatureDefinition, *, inherited: Collection[str]
) -> FeatureInfo:
    """Create a feature, or add a version to it if the definition has changed.

    The settings named in `inherited` stay as the last version has them. That way a product which does not
    mention `keep_days` cannot undo an operator's "keep for ever" by restarting.
    """
    # Products declare on every start, which should not have to wait for the write lock.
    with database.connect() as connection:
        feature = lookup(connection, name)
        if feature is not None:
            known = _already_declared(connection, feature, definition, inherited)
            if known is not None:
                return known

    with database.write() as connection:
        connection.execute(_INSERT_IF_NEW(connection), {"name": name, "version": 0, "created": clock.now()})
        locked_row = connection.execute(_BY_NAME.with_for_update(key_share=True), {"name": name}).one()
        feature = FeatureRow.from_row(locked_row)
        if feature.version > 0:
            known = _already_declared(connection, feature, definition, inherited)
            if known is not None:
                return known
            definition = _successor(feature.definition(connection), definition, inherited)
        feature = add_version(connection, feature, definition)
    return _info(name, feature.version, definition)


def add_version(connection: Connection, feature: FeatureRow, definition: FeatureDefinition) -> FeatureRow:
    """Make a definition the latest version of a feature whose row is locked, and return the new row."""
    version = feature.version + 1
    text = jsontext.dumps(definition.to_json())
    connection.execute(
        insert(versions).values(feature_pk=feature.pk, version=version, at=clock.now(), definition=text)
    )
    connection.execute(update(features).where(features.c.pk == feature.pk).values(version=version))
    return feature._replace(version=version)


def renames_after(connection: Connection, feature: FeatureRow, version: int) -> list[tuple[str, str]]:
    """Return the old and the new name of each verdict that was renamed after a version, in order."""
    query = (
        select(renames.c.old, renames.c.new)
        .where(renames.c.feature_pk == feature.pk, renames.c.version.between(version + 1, feature.version))
        .order_by(renames.c.version)
    )
    return [(row.old, row.new) for row in connection.execute(query)]


def forget_definitions() -> None:
    """Empty the cache of definitions, which may hold some from a transaction that was rolled back."""
    _definition_cache.clear()


def _already_declared(
    connection: Connection, feature: FeatureRow, declared: FeatureDefinition, inherited: Collection[str]
) -> FeatureInfo | None:
    """Find the version that a declaration repeats: the latest, or one from before a verdict was renamed.

    Code that still has the old name goes on recording under its old version, which is read in today's names.
    A new version would bring the old name back, and so undo the rename whenever such code restarted.
    """
    latest = feature.definition(connection)
    if _successor(latest, declared, inherited) == latest:
        return feature.describe(connection)
    last_rename = connection.scalar(
        select(func.max(renames.c.version)).where(renames.c.feature_pk == feature.pk)
    )
    for version in reversed(range(1, last_rename or 1)):
        earlier = feature.definition(connection, version)
        recorded_as = earlier.recorded_as
        if recorded_as and earlier.renamed and _successor(recorded_as, declared, inherited) == recorded_as:
            return _info(feature.name, version, recorded_as)
    return None


def _successor(
    latest: FeatureDefinition, declared: FeatureDefinition, inherited: Collection[str]
) -> FeatureDefinition:
    """Return the definition that a declaration asks for, given the latest one."""
    return replace(declared, **{name: getattr(latest, name) for name in inherited})


def _info(name: str, version: int, definition: FeatureDefinition) -> FeatureInfo:
    return {"name": name, "version": version, **definition.to_json()}
