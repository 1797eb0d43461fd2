import subprocess
import sys

import msgspec
import pytest

from jouet.notes.symbols import Call, Outline, calls, outline, vocabulary
from tests.notes.symbols.samples import SAMPLES


def sample(path):
    return SAMPLES[path][0].encode()


@pytest.mark.parametrize("path", SAMPLES)
def test_every_kind_of_definition_is_found(path):
    found = outline(path, sample(path)).definitions

    assert sorted(found) == sorted(SAMPLES[path][1].split())
    assert all(definition.believed for definition in found.values())


@pytest.mark.parametrize(
    ("path", "symbol", "spans"),
    [
        ("a.py", "invoke", ((9, 10), (11, 15))),
        ("a.jsx", "retry", ((2, 2),)),
        ("a.jsx", "Queue#size", ((4, 4),)),
        ("a.ts", "Runner.start", ((13, 14),)),
        ("a.go", "page", ((8, 9),)),
        ("a.go", "Runner", ((13, 15),)),
        ("a.rs", "util::home", ((11, 12), (13, 14))),
        ("a.rb", "Jobs::Queue#empty?", ((8, 10),)),
        ("a.rb", "HELP", ((3, 5),)),
        ("a.c", "TWICE", ((1, 1),)),
        ("a.cpp", "Queue::push", ((4, 4), (7, 8))),
    ],
)
def test_a_symbol_is_found_as_people_write_it_with_all_its_lines(path, symbol, spans):
    assert [found.spans for found in outline(path, sample(path)).find(symbol)] == [spans]


def test_an_exact_name_wins_and_otherwise_every_ending_matches():
    found = outline("a.py", b"class A:\n run = go = 1\nclass B:\n run = go = 2\nrun = ago = 3\n")

    assert [one.name for one in found.find("run")] == ["run"]
    assert [one.name for one in found.find("go")] == ["A.go", "B.go"]
    assert found.find("") == []


def test_an_outline_can_be_cached():
    found = outline("a.py", sample("a.py"))

    assert msgspec.msgpack.decode(msgspec.msgpack.encode(found), type=Outline) == found


def test_the_vocabulary_is_of_the_given_lines_and_keeps_docstrings_apart():
    words = vocabulary("a.py", sample("a.py"), [(5, 7), (14, 14)])

    assert words.identifiers == ("Command", "Base", "name", "str", "Failure", "ctx", "total")
    assert words.messages == ("run", "no such command: {ctx!r:>{total}}")
    assert vocabulary("a.py", b'def f():\n    """Why."""\n').docstrings == ("Why.",)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("a.py", [("Failure", 14, "Command.invoke.report"), ("parse", 15, "Command.invoke")]),
        ("a.jsx", [("Queue", 5, "Queue.of"), ("pop", 7, "Queue.drain"), ("Row", 9, "api.get")]),
        ("a.go", [("append", 19, "Queue.Push"), ("len", 20, "Queue.Push")]),
        ("a.rs", [("write", 8, "Queue.fmt")]),
        ("A.java", [("add", 6, "Queue.push"), ("push", 7, "Queue.push"), ("Job", 7, "Queue.push")]),
        ("a.cpp", [("insert", 8, "jobs.Queue.push"), ("clear", 9, "jobs.Queue.~Queue")]),
    ],
)
def test_calls_are_listed_with_the_definition_that_makes_them(path, expected):
    assert calls(path, sample(path)) == [Call(*call) for call in expected]


def test_only_the_grammar_that_is_needed_is_loaded():
    script = (
        "import sys; from jouet.notes import symbols\n"
        "seen = lambda: print(sorted(m for m in sys.modules if m[:4] == 'tree' and '.' not in m))\n"
        "symbols.language_of('a.go'); seen(); symbols.outline('a.go', b''); seen()"
    )

    printed = subprocess.check_output([sys.executable, "-c", script], text=True)

    assert printed.splitlines() == ["[]", "['tree_sitter', 'tree_sitter_go']"]
