"""`demur backup`: copying the store to a file, and back."""

from pathlib import Path

import click

from demur.domain.errors import InputError
from demur.store import backup
from demur.store.connection.database import Database
from demur.store.migrate import require_store
from demur_cli.formatting import count
from demur_cli.options import FILE, chosen_url, json_option, store_options
from demur_cli.output import print_result


@click.command("backup")
@click.argument("file", type=FILE)
@click.option("--restore", is_flag=True, help="Fill an empty store, SQLite or PostgreSQL, from FILE.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@json_option
@store_options
def command(file: Path, restore: bool, force: bool, as_json: bool) -> None:
    """Copy one moment of the store into FILE, while the server runs.

    FILE is itself a SQLite store. It holds people's data and the ticket secret, so keep it private.
    """
    with Database(chosen_url()) as database:
        if database.path and file.resolve() == database.path.resolve():
            raise InputError(f"{file} is the store itself. Name another file.")
        if restore:
            totals = backup.restore(database, file)
        elif file.exists() and not force:
            raise InputError(f"{file} exists. Add --restore to read it, or --force to replace it.")
        else:
            require_store(database)
            totals = backup.back_up(database, file)

    features = count(totals["features"], "feature")
    decisions = count(totals["decisions"], "decision")
    cases = count(totals["cases"], "case")
    held = f"{features}, {decisions}, {cases}"
    text = f"Restored {held} into {database.name}." if restore else f"Backed up {held} to {file}."
    print_result(totals, text, as_json)
