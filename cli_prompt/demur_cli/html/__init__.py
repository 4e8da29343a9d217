"""Renders and writes the HTML reports. Each is one file, with no script and nothing to fetch."""

from pathlib import Path

from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur_cli import formatting

_DOCTYPE = b"<!doctype html>"


def render(template: str, **values: object) -> str:
    """Fill in a template, escaping every value.

    Templates reach the module `formatting` as `phrases`. The filter `n` writes a whole number, and `pc`
    writes a share as a length in percent.
    """
    import jinja2  # only a report with --html pays for loading it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["phrases"] = formatting
    environment.filters |= {"n": "{:,}".format, "pc": "{:.2%}".format}
    return environment.get_template(template).render(values)


def write_page(path: Path, html: str) -> None:
    """Write a page. It may replace an earlier page, but no other file, which a slip could name instead."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or give --html another path.")
    if path.exists() and not _is_page(path):
        raise InputError(f"{path} exists and is not a page. Give --html another name.")
    with replacing(path) as file:
        file.write(html.encode("utf-8", "backslashreplace"))


def _is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix.lower() in (".html", ".htm"):
        return True
    with path.open("rb") as file:
        return file.read(len(_DOCTYPE)).lower() == _DOCTYPE
