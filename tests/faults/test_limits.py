"""Input past a limit is refused, and input just within one is read."""

import pytest

from jouet.agents import context_parts, json_lines
from jouet.base import files
from jouet.base.errors import Precondition
from jouet.cli import explain
from jouet.notes import adding, symbols
from jouet.notes.symbols import parsing
from jouet.rules.reading import read_file
from jouet.sessions import reading


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "x = {{y = 1, {} = 1}}"])
def test_a_toml_key_of_very_many_parts_is_refused(tmp_path, form):
    path = tmp_path / "a.toml"
    path.write_text(form.format(".".join(["a"] * files.MAX_KEY_PARTS)))
    assert files.read_toml(path)

    path.write_text(form.format(".".join(["a", ' "b.c" '] * 50_000)))

    with pytest.raises(Precondition, match="more than 100 parts"):
        files.read_toml(path)
    assert "more than 100 parts" in read_file(path, "repository")[1][0].message


def test_a_file_that_is_too_slow_to_parse_has_only_its_hash(monkeypatch):
    code = b"def f(): pass\n"
    assert symbols.outline("a.py", code + b"x = 1\n" * 6000).definitions
    monkeypatch.setattr(parsing, "MAX_SECONDS", 0.05)

    assert not symbols.outline("a.py", code + b"# Why.\n" * 100_000).definitions


def test_a_large_file_that_is_nested_too_deeply_has_only_its_hash():
    def nested(depth):
        return b"function f() { return %b%b }" % (b"[" * depth, b"]" * depth) + b" " * 40_000

    assert symbols.outline("a.js", nested(parsing.MAX_TREE_DEPTH - 10)).definitions
    assert not symbols.outline("a.js", nested(parsing.MAX_TREE_DEPTH + 10)).definitions


def test_a_line_without_end_is_refused(tmp_path, jouet):
    path = tmp_path / "a.jsonl"
    with path.open("wb") as file:
        file.truncate(2 * json_lines.MAX_SKIPPED_BYTES)

    with pytest.raises(Precondition, match="has a line of more than"):
        reading.read(path)
    refusal = jouet("explain", "--batch", path, code=4).err
    assert f"line 1 is longer than {explain.MAX_LINE_BYTES >> 20} MiB" in refusal


def test_half_a_surrogate_pair_in_place_of_a_list_is_refused():
    with pytest.raises(Precondition, match="surrogate"):
        adding.read('{"kind": "map", "title": "A", "body": "b", "deps": "\\ud800"}')


def test_front_matter_is_read_with_spaces_at_its_line_ends(tmp_path):
    (tmp_path / "SKILL.md").write_text("---  \nname: ship  \n---  \n")

    assert context_parts.front_matter(tmp_path / "SKILL.md") == {"name": "ship"}
