"""A file's text is read exactly, or the file is refused."""

import gzip
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur import InputError
from demur.files.text import open_text, open_unicode

PATH = Path("notes.txt")
PLAIN_LINES = "Nothing but ASCII here.\n" * 20_000


def read(content, opener=open_text):
    PATH.write_bytes(content)
    with opener(PATH) as text:
        return text.read()


@settings(max_examples=100)
@given(
    st.text().filter(lambda text: "\0" not in text),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_any_unicode_text_is_read_exactly(tail, encoding):
    text = f'[{{"id": {tail}'
    assert read(text.encode(encoding)) == text
    assert read(text.encode(encoding), open_unicode).removeprefix("\ufeff") == text


@pytest.mark.parametrize("before", ["", PLAIN_LINES], ids=["at once", "late"])
@pytest.mark.parametrize(
    "words",
    [
        *("Café, s’il vous plaît", "ação não coração", "Syötä oikea päivämäärä", "£5 – “ok” …", "“CAFÉ”"),
        *("«\xa0été\xa0»", "5\xa0€–10\xa0€", "Card ••••1234", "Dinner: €€€€", "Þýðing", "„groß“"),
    ],
)
def test_western_text_is_read_as_windows_1252(before, words):
    text = f'{before}1,"{words}",skip\r\n'
    assert read(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет мир\n", "cp1251"),
        ("こんにちは世界\n", "shift_jis"),
        ("1,Καλημέρα,skip\n", "cp1253"),
        ("id,text\n1,Café\n", "utf-16-le"),
        ("id,text\n1,Plain\n", "utf-16-be"),
    ],
    ids=["russian", "japanese", "greek", "no mark", "big-endian"],
)
def test_another_encoding_is_read_too(text, encoding):
    assert read(text.encode(encoding)) == text


def test_a_file_that_stops_decoding_is_refused_with_the_place():
    content = f"Café au lait\n{PLAIN_LINES}".encode() + "Thé vert\n".encode("cp1252")
    with pytest.raises(InputError, match=r"notes.txt is not UTF-8 near .*Th. vert.*Save it as UTF-8"):
        read(content)


def test_a_gzipped_file_is_unpacked():
    assert read(gzip.compress("Sí.\r\n".encode("utf-16"))) == "Sí.\r\n"


def test_demurs_own_files_are_never_read_as_windows_1252():
    assert read("Café".encode("cp1252"), open_unicode) == "Caf\udce9"
    with pytest.raises(InputError, match="starts as UTF-16"):
        read("Café".encode("utf-16")[:-1], open_unicode)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_large_file_is_not_held_in_memory(encoding):
    line = f"Café au lait{' and more' * 200}\n".encode(encoding)
    read(line)  # loads the libraries
    PATH.write_bytes(line * 5000)
    tracemalloc.start()
    with open_text(PATH) as text:
        assert sum(1 for _ in text) == 5000
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < PATH.stat().st_size / 4
