"""`demur key`: the keys that callers of a server need, and the secret behind tickets."""

import click

from demur import tickets
from demur.domain import clock
from demur.domain.errors import InputError, NoStoreError
from demur.store import keys
from demur.store.connection.database import Database
from demur.store.migrate import open_database
from demur_cli.formatting import count
from demur_cli.options import chosen_url, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out, print_result

_DATE_CHARS = len("2026-12-24")


def _open_store(*, create: bool = False) -> Database:
    """Open the database itself, until the command ends."""
    database = open_database(chosen_url(), create=create)
    return click.get_current_context().with_resource(database)


@click.group("key")
@store_options
def command() -> None:
    """Create, list and revoke keys. This needs the database's own URL, not a server's."""


@command.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(keys.ROLES), help="What the key may do.")
@click.option(
    "--feature",
    "feature_names",
    metavar="NAME",
    multiple=True,
    help="Limit it to this feature, declared or not. Repeat it for more. [default: all]",
)
@json_option
@store_options
def create(name: str, role: keys.Role, feature_names: tuple[str, ...], as_json: bool) -> None:
    """Print a new key. A reviewer answers under the NAME of their key.

    \b
    read    reads, and never writes
    record  declares features; writes decisions, actions and tickets
    review  reads, answers and pins
    admin   does everything, including rulings and erasure
    """
    key = keys.create(_open_store(create=True), name, role, feature_names)
    print_result({"name": name, "role": role, "key": key}, key, as_json)
    print_err("Only its hash is stored, so it cannot be shown again. Callers set it as DEMUR_KEY.")


@command.command("list")
@json_option
@store_options
def list_keys(as_json: bool) -> None:
    """List the keys and links, revoked ones too."""
    why_empty = "There is no key. Make one with: demur key create NAME --role ROLE"
    try:
        all_keys = keys.every(_open_store())
    except NoStoreError as error:
        all_keys = []
        why_empty = str(error)
    if as_json:
        print_json({"keys": all_keys})
        return
    for key in all_keys:
        print_out(_describe(key))
    if not all_keys:
        print_err(why_empty)


def _describe(key: keys.KeyInfo) -> str:
    state = f"created {key['created'][:_DATE_CHARS]}"
    if key["expires"]:
        state = f"expires {key['expires'][:_DATE_CHARS]}"
        if key["expires"] <= clock.to_text(clock.now()):  # times in this form sort as text
            state = f"expired {key['expires'][:_DATE_CHARS]}"
    if key["revoked"]:
        state = f"revoked {key['revoked'][:_DATE_CHARS]}"
    name = one_line(key["name"])
    if key["reviewer"]:
        return f"{'link':<8}{state}  {name}"
    if key["features"]:
        name += f"  (only {', '.join(key['features'])})"
    return f"{key['role']:<8}{state}  {name}"


@command.command()
@click.argument("name")
@json_option
@store_options
def revoke(name: str, as_json: bool) -> None:
    """Revoke the key or link NAME, at once and on every server. Its answers stay.

    A reviewer's name revokes all their links too. FEATURE/REVIEWER revokes only their links to that feature.
    """
    links = keys.revoke(_open_store(), name)
    revoked = f"{one_line(name)}, with {count(links, 'link')}" if links else f"the key of {one_line(name)}"
    print_result({"revoked": name}, f"Revoked {revoked}.", as_json)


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
    keys.rotate_secret(_open_store(), void=void)
    earlier = "Earlier tickets are void." if void else "Earlier tickets work until they expire."
    print_result({"rotated": True, "voided": void}, f"New tickets use a new secret. {earlier}", as_json)
