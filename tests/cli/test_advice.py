"""A suggested command works when it is pasted."""

import sys
from pathlib import Path

import pytest

from demur import Client
from demur_cli.formatting import shell_quote, store_flags


@pytest.mark.parametrize(
    "url", ["postgresql://ada:p%40ss:w/rd@db:5432/demur", "postgresql://ada@db:5432/demur?password=secret"]
)
def test_the_closing_advice_names_the_store_without_its_password(url):
    with Client(url) as client:  # nothing is opened
        assert store_flags(client.feature("threads")) == " --url postgresql://ada@db:5432/demur"


@pytest.mark.parametrize(
    ("argument", "for_posix", "for_cmd"),
    [
        (Path("cases.jsonl"), "cases.jsonl", "cases.jsonl"),
        ("", "''", '""'),
        ("my cases.jsonl", "'my cases.jsonl'", '"my cases.jsonl"'),
        (r"C:\evals\a.jsonl", r"'C:\evals\a.jsonl'", r"C:\evals\a.jsonl"),
        ("my evals\\", "'my evals\\'", r'"my evals\\"'),
        ("it's", "'it'\"'\"'s'", '"it\'s"'),
        ('a "b" & c', "'a \"b\" & c'", '"a ""b"" & c"'),
        ("//db?a=1&b=2", "'//db?a=1&b=2'", '"//db?a=1&b=2"'),
        ("a%PATH%b", "a%PATH%b", '"a"^%"PATH"^%"b"'),
    ],
)
def test_an_argument_is_quoted_for_the_platforms_shell(monkeypatch, argument, for_posix, for_cmd):
    for platform, expected in {"linux": for_posix, "darwin": for_posix, "win32": for_cmd}.items():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            quoted = shell_quote(argument)
        assert quoted == expected


def test_on_windows_the_store_is_named_in_double_quotes(monkeypatch):
    with Client("sqlite:///my store.db") as client, monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        flags = store_flags(client.feature("threads"))
    assert flags == ' --url "sqlite:///my store.db"'
