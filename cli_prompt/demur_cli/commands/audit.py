"""`demur audit`: ask whether a green case file means anything."""

import os
from pathlib import Path

import click

from demur.domain.errors import DemurError
from demur.domain.payloads import FeatureInfo
from demur.files.case_file import read_case_set
from demur.files.run_file import read_run
from demur_cli.audit.run import audit, describe
from demur_cli.document import print_report
from demur_cli.options import FILE, connect, json_option, setting, store_options
from demur_cli.output import print_err


@click.command("audit")
@click.argument("file", type=FILE)
@click.argument("runs", nargs=-1, metavar="[RUN]...", type=click.Path(dir_okay=False))
@json_option
@store_options
def command(file: Path, runs: tuple[str, ...], as_json: bool) -> int:
    """Ask whether passing the cases in FILE means anything, and exit 1 if the file is unsound.

    It runs cheats such as "always skip", looks for cases that catch nothing or contradict each other, and
    lists the shapes of input that are covered. With two or more RUN files from `demur check --save`, it
    names the cases that every run fails in the same way. It calls no model and needs no database. If
    a store is at hand, it also says which verdicts each feature has today.
    """
    cases = read_case_set(file)
    # This is a generator, so that each run file is read only when the one before has been evaluated.
    named_runs = ((run, read_run(run)) for run in runs)
    result = audit(cases, named_runs, _stored_features())
    print_report(result, describe(result), as_json)
    return 0 if result["sound"] else 1


def _stored_features() -> dict[str, FeatureInfo]:
    """Read the features from the store, if one is at hand. Only one that --url names has to answer."""
    if not (setting("url") or os.environ.get("DEMUR_URL") or Path("demur.db").exists()):
        return {}
    try:
        return {feature["name"]: feature for feature in connect().features()}
    except DemurError as error:
        if setting("url"):
            raise
        print_err(f"Auditing from the file alone, because the store did not answer: {error}")
        return {}
