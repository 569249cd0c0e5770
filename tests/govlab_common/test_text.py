import csv
import io
import os
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from govlab_common.cli import printable
from govlab_common.environment import load_env_file
from govlab_common.errors import ConfigError
from govlab_common.spreadsheet import csv_bytes
from govlab_common.textfiles import decode, decode_text, read_text
from tests.support.saving import WAYS_OF_SAVING


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
def test_every_way_of_saving_an_env_file_gives_the_same_variables(tmp_path, monkeypatch, way):
    monkeypatch.chdir(tmp_path)
    text = 'GOVLAB_CLIENT_ID=ação\n# note\nexport govlab_model = "a b"\nGOVLAB_HOME=other\n'
    (tmp_path / ".env").write_bytes(WAYS_OF_SAVING[way](text))
    load_env_file()
    assert (os.environ["GOVLAB_CLIENT_ID"], os.environ["GOVLAB_MODEL"]) == ("ação", "a b")
    assert os.environ["GOVLAB_HOME"] != "other"


@pytest.mark.parametrize("line", ["KEY: hunter2", 'KEY="hunter2', "hunter2"])
def test_a_broken_env_line_is_named_and_not_quoted(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text(f"A=1\n\n{line}\n", encoding="utf-8")
    with pytest.raises(ConfigError, match="line 3") as raised:
        load_env_file()
    assert "hunter2" not in str(raised.value)


def test_what_is_not_text_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "binary").write_bytes(b"PK\x03\x04 some zip \x00 bytes")
    for name, cause in {"pipe": "regular", "binary": "not a text"}.items():
        with pytest.raises(ConfigError, match=cause):
            read_text(tmp_path / name)


@pytest.mark.parametrize("way", WAYS_OF_SAVING)
@pytest.mark.parametrize("text", ["saúde", "Piên", "1º lugar – “Poá”", "a"])
def test_a_short_text_is_read_in_every_way_of_saving(way, text):
    assert decode_text(WAYS_OF_SAVING[way](f"{text}\n"), "file").strip() == text


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_valid_utf_8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


def test_terminal_controls_are_defused():
    assert printable("a\x1b[2Jb\r\x9b\tç\n") == "a\ufffd[2Jb\ufffd\ufffd\tç\n"


def test_a_spreadsheet_has_a_bom_semicolons_and_decimal_commas():
    written = csv_bytes(["a", "b"], [["São; x", Decimal("-1234.50")], ["10.301", None]])
    assert written == '\ufeffa;b\r\n"São; x";-1234,50\r\n\'10.301;\r\n'.encode()


@given(st.text(' =+-@\t\r\n";aç1', min_size=1, max_size=8))
def test_no_text_becomes_a_formula_or_another_cell(text):
    written = csv_bytes(["x", "y"], [[text, 1]]).decode("utf-8-sig")
    _, (cell, number) = csv.reader(io.StringIO(written, newline=""), delimiter=";")
    assert (cell.removeprefix("'"), number) == (text, "1")
    assert not cell.lstrip().startswith(tuple("=+-@"))
