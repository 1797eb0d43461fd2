import random

import pytest

from jouet.notes.symbols import calls, outline, vocabulary
from jouet.notes.symbols.parsing import MAX_BYTES
from tests.notes.symbols.samples import SAMPLES

DEEP = 3000
NESTED = {
    "parentheses.py": b"x = " + b"(" * DEEP + b"1" + b")" * DEEP,
    "union.py": b"x = " + b"a | " * DEEP + b"1",
    "indents.py": b"".join(b" " * n + b"def x():\n" for n in range(600)) + b" " * 600 + b"'1'+a",
    "objects.js": b"x = " + b"{a:" * DEEP + b"1" + b"}" * DEEP,
    "closures.rs": b"fn x() { m!(" + b"|| {" * DEEP + b"1" + b"}" * DEEP + b") }",
    "blocks.c": b"int x() " + b"{" * DEEP + b"1;" + b"}" * DEEP,
}


@pytest.mark.parametrize("path", NESTED)
def test_deep_nesting_is_hashed_to_the_bottom(path):
    code = NESTED[path]

    assert outline(path, code).hash != outline(path, code.replace(b"1", b"2")).hash
    assert {call.name for call in calls(path, code)} <= {"m"}


@pytest.mark.parametrize("tail", [b"\0", b"#" * MAX_BYTES], ids=["binary", "huge"])
def test_a_binary_or_huge_file_is_hashed_whole(tail):
    found = outline("a.py", b"x = f(1)\n" + tail)

    assert found.definitions == {}
    assert found.hash != outline("a.py", b"x = f(2)\n" + tail).hash
    assert calls("a.py", b"x = f(1)\n" + tail) == []


def test_text_that_is_not_utf8_still_counts():
    one, other = (outline("a.py", f"x = '{char}'\n".encode("latin-1")) for char in "éè")

    assert one.definitions["x"].hash != other.definitions["x"].hash


def test_a_definition_that_cannot_be_parsed_is_not_believed_but_can_be_compared():
    code = b"def good():\n    return 1\n\ndef odd():\n    return a ?? b\n"

    before = outline("a.py", code).definitions
    neighbour_edited = outline("a.py", code.replace(b"1", b"(\n2)")).definitions
    edited = outline("a.py", code.replace(b"?? b", b"?? c")).definitions

    assert (before["good"].believed, before["odd"].believed) == (True, False)
    assert neighbour_edited["odd"].hash == before["odd"].hash != edited["odd"].hash


def test_a_definition_that_an_error_cut_short_is_hashed_with_the_rest():
    code = b"file open OF((const char *, int));\n"

    one, other = (outline("a.c", c).definitions["open"] for c in (code, code.replace(b"int", b"T")))

    assert not one.believed
    assert one.hash != other.hash


@pytest.mark.parametrize("path", SAMPLES)
def test_a_half_edited_file_breaks_nothing(path):
    code, chance = SAMPLES[path][0].encode(), random.Random(0)
    for _ in range(60):
        at = chance.randrange(len(code))
        typed = chance.choice([b"", b"(", b"}", b'"', b"\xff", b"\n", b"/* a */", b"# a\n", b","])
        edited = code[:at] + typed + code[at + chance.choice([0, 1, 9, len(code)]) :]

        spans = [s for found in outline(path, edited).definitions.values() for s in found.spans]

        lines = range(1, edited.count(b"\n") + 2)
        assert all(first in lines and last in lines and first <= last for first, last in spans)
        assert all(call.line in lines for call in calls(path, edited))
        assert all(vocabulary(path, edited, spans[:1]).identifiers)
