"""The one document, in a pipe, in a terminal and as Markdown."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from demur_cli.document import (
    Bullets,
    Code,
    Entry,
    Heading,
    Paragraph,
    Table,
    first,
    markdown,
    print_document,
    section,
)
from demur_cli.html_page import tag, write_page
from demur_cli.output import one_line

AWKWARD = "\x1b[31m<b>[red]x[/red] *a* _b_ `c` | @kim #12 GH-3 :tada: $x$ www.a.test https://a.test &amp;"


def every_block(text):
    return [
        Heading(text, level=1),
        text,
        Paragraph(text, command=text, tone="warning"),
        Bullets([text]),
        Table([text, "n"], [[text, 1200]]),
        Entry(text, [("got", text), (text, "it")], command=text),
        Code(text),
    ]


@pytest.fixture
def printed(capsys, monkeypatch):
    def print_at(document, columns=None):
        if columns:
            monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
            monkeypatch.setenv("COLUMNS", str(columns))
        print_document(document)
        return re.sub("\x1b\\[[012]m", "", capsys.readouterr().out)

    return print_at


def test_a_document_in_a_pipe(printed):
    document = [
        Heading("triage", level=1),
        "One sentence.",
        *section("Nothing", None, "", Bullets([]), Table(["a"], [])),
        *section(
            "By domain", Table(["domain", "cases"], [["日本", 1200], ["billing", 3], ["x", 1]], limit=2)
        ),
        *section("Broke", *first([Entry("c1", [("expected", "alert"), ("got", "skip")]), Entry("c2")], 1)),
        Paragraph("It failed. Run:", command="demur check 'a  b'", tone="warning"),
        Paragraph("The gate failed.", tone="strong"),
    ]
    assert printed(document).splitlines() == [
        "triage",
        "  One sentence.",
        "",
        "By domain",
        "  domain   cases",
        "  日本     1,200",
        "  billing      3",
        "  And 1 more, which --json lists.",
        "",
        "Broke",
        "  c1",
        "    expected  alert",
        "    got       skip",
        "  And 1 more, which --json lists.",
        "  Warning: It failed. Run: demur check 'a  b'",
        "",
        "The gate failed.",
    ]


@pytest.mark.parametrize("columns", [None, 200])
def test_text_cannot_steer_the_terminal_or_rich(printed, columns):
    output = printed(every_block(AWKWARD), columns)
    assert "\x1b" not in output
    assert output.count("\\x1b[31m<b>[red]x[/red]") == 12
    assert output.count(":tada:") == 12


@pytest.mark.parametrize("columns", [20, 40, 80])
def test_a_narrow_terminal_cuts_words_and_never_figures_or_commands(printed, columns):
    command = "demur review a-feature-with-a-long-name --contested"
    document = [
        Table(["name", "about", "share"], [["long " * 30, "wide " * 20, "1,234/5,678 = 0.217"]], 2),
        Paragraph("語" * 60, command=command),
    ]
    output = printed(document, columns)
    assert "1,234/5,678 = 0.217" in output
    assert command in output
    assert output.count("…") == 2
    assert output.count("語") == 60
    if columns == 80:
        assert max(len(line) + line.count("語") for line in output.splitlines()) < 80


def test_only_a_page_shows_a_chart_and_an_entrys_details(printed):
    chart = replace(tag("svg", "drawn"), instead="In words.")
    document = [Heading("Title"), chart, Entry("case", details=["More."])]
    write_page(Path("page.html"), document)
    page = Path("page.html").read_text("utf-8")
    assert "<svg>drawn</svg>" in page and "More." in page and "In words" not in page
    assert printed(document).split() == ["Title", "In", "words.", "case"]


def test_on_a_page_text_stays_text():
    write_page(Path("page.html"), every_block(AWKWARD + '"><i>'))
    page = Path("page.html").read_text("utf-8")
    assert "<b>[red]" not in page and "<i>" not in page and "\x1b" not in page
    assert "&lt;b&gt;[red]x[/red]" in page


def test_a_pipe_gets_long_text_whole(printed):
    long = "word " * 2000 + "end"
    assert printed([long, Table(["a"], [[long]])]).count(long) == 2


PIECES = [*AWKWARD.split(), *"`\\|!-+=#>~[]()_* \n", "1.", "2)", "word", "a@b.test", "---", "```", "www."]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_in_markdown_text_stays_text(text):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = parser.parse(markdown(every_block(text)))
    plain_tokens = parser.parse(markdown(every_block("word")))
    assert [token.type for token in tokens] == [token.type for token in plain_tokens]
    heading, paragraph = [token for token in tokens if token.type == "inline"][:2]
    for inline in (heading, paragraph):
        assert "".join(child.content for child in inline.children) == one_line(text)
        assert {child.type for child in inline.children} <= {"text", "code_inline"}
        outside_code = " ".join(child.content for child in inline.children if child.type == "text")
        assert not re.search(r"[@#$]|GH-\d|www\.|://|:\w+:", outside_code)


def test_our_own_sentences_stay_plain_in_markdown():
    sentence = "3 of 1,200 cases (0.3%) didn't pass: 3/4 = 0.750, skip → alert; a one-sided test."
    assert markdown([sentence, "Run with --accept now"]) == f"{sentence}\n\nRun with `--accept` now\n"


def test_markdown_fits_a_comment():
    document = [Heading("Demur", level=1), *[Entry(f"case {n}", [("got", "x" * 400)]) for n in range(500)]]
    text = markdown(document)
    assert len(text) < 65_536
    assert text.endswith("The rest is too long for a comment. The log has it.\n")
    assert "case 499" in markdown(document, limit=None)


def test_rich_is_loaded_only_to_draw():
    code = "import sys, demur_cli.document as d; d.print_document(['a']); sys.exit('rich' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
