"""`demur key`: the keys that callers of a server need, and the secret behind tickets."""

import click

from demur import tickets
from demur.client import store_url
from demur.domain.errors import InputError, NoStoreError
from demur.store import keys, secrets
from demur.store.connection.database import Database
from demur.store.migrate import open_database
from demur_cli.options import json_option, setting, store_options
from demur_cli.output import one_line, print_err, print_json, print_out


def _database(*, create: bool = False) -> Database:
    database = open_database(store_url(setting("url")), create=create)
    return click.get_current_context().with_resource(database)


@click.group("key")
@store_options
def command() -> None:
    """Create, list and revoke keys. This needs the database's own URL, not a server's."""


@command.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(keys.ROLES), help="What the key may do.")
@json_option
@store_options
def create(name: str, role: str, as_json: bool) -> None:
    """Print a new key. A reviewer answers under the NAME of their key.

    \b
    record  declares features; writes decisions, actions and tickets
    review  reads, answers and pins
    admin   does everything, including rulings and erasure
    """
    key = keys.create(_database(create=True), name, role)
    print_json({"name": name, "role": role, "key": key}) if as_json else print_out(key)
    print_err("Only its hash is stored, so it cannot be shown again. Callers set it as DEMUR_KEY.")


@command.command("list")
@json_option
@store_options
def list_keys(as_json: bool) -> None:
    """List the keys, revoked ones too."""
    found, why_none = [], "There is no key. Make one with: demur key create NAME --role ROLE"
    try:
        found = keys.every(_database())
    except NoStoreError as error:
        why_none = str(error)
    if as_json:
        print_json({"keys": found})
        return
    for key in found:
        state = f"revoked {key['revoked'][:10]}" if key["revoked"] else f"created {key['created'][:10]}"
        print_out(f"{key['role']:<8}{state}  {one_line(key['name'])}")
    if not found:
        print_err(why_none)


@command.command()
@click.argument("name")
@json_option
@store_options
def revoke(name: str, as_json: bool) -> None:
    """Revoke the key NAME, at once and on every server. Its answers stay."""
    keys.revoke(_database(), name)
    print_json({"revoked": name}) if as_json else print_out(f"Revoked the key of {one_line(name)}.")


@command.command("rotate-secret")
@click.option("--void", is_flag=True, help="Also void every live ticket, for a secret that has leaked.")
@json_option
@store_options
def rotate_secret(void: bool, as_json: bool) -> None:
    """Seal tickets with a new secret. Live tickets keep working."""
    if tickets.shared_secrets():
        raise InputError(
            "DEMUR_SECRET is set, so tickets are sealed with it. To rotate it, add the new secret to its "
            "comma-separated list on every server, and then put it first everywhere."
        )
    secrets.rotate(_database(), void=void)
    old = "Earlier tickets are void." if void else "Earlier tickets work until they expire."
    print_json({"rotated": True, "voided": void}) if as_json else print_out(
        f"New tickets use a new secret. {old}"
    )
