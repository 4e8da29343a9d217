"""Declaring features, and finding the version that a decision was made under."""

import json
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, insert, select, update

from demur.domain import clock, jsontext
from demur.domain.errors import NotFoundError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import JsonObject, quote
from demur.store.connection import compiled_queries
from demur.store.connection.database import Database, upsert
from demur.store.tables import features, versions

_FIND = select(features).where(features.c.name == bindparam("name"))
_DEFINITION = select(versions.c.definition).where(
    versions.c.feature_pk == bindparam("feature"), versions.c.version == bindparam("version")
)
_CREATE = upsert(lambda insert: insert(features).inline().on_conflict_do_nothing())

# A version never changes. `created` keeps apart the features of different databases.
_definitions: dict[tuple[int, int, int], FeatureDefinition] = {}


class FeatureRow(NamedTuple):
    pk: int
    name: str
    version: int
    created: int

    def definition(self, source: Connection | Database, version: int | None = None) -> FeatureDefinition:
        version = version or self.version
        if (definition := _definitions.get((self.pk, self.created, version))) is None:
            with source.connect() if isinstance(source, Database) else nullcontext(source) as connection:
                text = connection.scalar(_DEFINITION, {"feature": self.pk, "version": version})
            if text is None:
                raise NotFoundError.at("version", f"{self.name} has no version {version}. Leave it out.")
            definition = _definitions[self.pk, self.created, version] = FeatureDefinition.from_json(
                json.loads(text)
            )
        return definition

    def version_at(self, connection: Connection, moment: int) -> int:
        earlier = (versions.c.feature_pk == self.pk) & (versions.c.at <= moment)
        return connection.scalar(select(func.max(versions.c.version)).where(earlier)) or 1

    def describe(self, connection: Connection) -> JsonObject:
        return {"name": self.name, "version": self.version, **self.definition(connection).to_json()}


def lookup(connection: Connection, name: str) -> FeatureRow | None:
    row = compiled_queries.run(connection, _FIND, {"name": name}).first()
    return FeatureRow(*row) if row else None


def find(connection: Connection, name: str) -> FeatureRow:
    if (found := lookup(connection, name)) is None:
        known = ", ".join(feature.name for feature in every(connection)[:20])
        advice = (
            f"Declare it first, or use one of: {known}." if known else "Declare it first; none is declared."
        )
        raise NotFoundError(f"There is no feature {quote(name)}. {advice}")
    return found


def every(connection: Connection) -> list[FeatureRow]:
    return sorted((FeatureRow(*row) for row in connection.execute(select(features))), key=lambda f: f.name)


def declare(
    database: Database, name: str, definition: FeatureDefinition, *, inherit_days: bool
) -> JsonObject:
    """`inherit_days` keeps the last `keep_days`, so that a restart cannot undo "forever" by silence."""

    def following(last: FeatureDefinition | None) -> FeatureDefinition:
        return replace(definition, keep_days=last.keep_days) if last and inherit_days else definition

    with database.connect() as connection:
        # Products declare on every start, which should not have to wait for the write lock.
        if (found := lookup(connection, name)) and (last := found.definition(connection)) == following(last):
            return found.describe(connection)
    with database.write() as connection:
        connection.execute(_CREATE(connection), {"name": name, "version": 0, "created": clock.now()})
        feature = FeatureRow(*connection.execute(_FIND.with_for_update(key_share=True), {"name": name}).one())
        version, current = feature.version, feature.definition(connection) if feature.version else None
        if (definition := following(current)) != current:
            version += 1
            text = jsontext.dumps(definition.to_json())
            connection.execute(
                insert(versions).values(
                    feature_pk=feature.pk, version=version, at=clock.now(), definition=text
                )
            )
            connection.execute(update(features).where(features.c.pk == feature.pk).values(version=version))
    return {"name": name, "version": version, **definition.to_json()}
