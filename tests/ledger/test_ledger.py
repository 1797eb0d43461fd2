import json
from concurrent.futures import ProcessPoolExecutor

import pytest

from jouet.base.journal import Journal
from tests.support.hooks import Session


@pytest.fixture
def entries(jouet):
    def entries(*args):
        rows = jouet("ledger", "--json", *args).json.get("entries", [])
        return [row for row in rows if row["kind"] == "call"]

    return entries


def test_a_call_is_recorded_as_its_shape_alone(repo, home, entries):
    Session(repo.add_worktree("other")).ran("git commit -m 'my private words'", exit_code=1)

    (entry,) = entries()
    assert entry["shape"] == "git commit -m <arg>"
    assert (entry["session"], entry["repository"]) == ("session-1", str(repo.path))
    assert entry["exit_code"] == 1
    assert entry["duration_ms"] >= 0
    assert "private" not in "".join(path.read_text() for path in home.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("command", "status", "credited"),
    [
        ("make && cargo test", 0, [0, 0]),
        ("make && cargo test", 2, [None, None]),
        ("cd x && mytool", 127, [None, 127]),
        ("cd x && mytool", 1, [None, None]),
        ("make; cargo test", 101, [None, 101]),
        ("cargo test | cat", 0, [None, 0]),
    ],
)
def test_a_status_is_credited_only_where_it_must_belong(repo, entries, command, status, credited):
    Session(repo).ran(command, status)

    assert [command.get("exit_code") for command in entries()[0]["commands"]] == credited


def test_a_call_that_never_ended_has_no_status(repo, entries):
    session = Session(repo)
    session.before("git push --force")
    session.before("sleep 1000")

    assert [(e.get("denied"), e.get("exit_code")) for e in entries()] == [
        (True, None),
        (None, None),
    ]


def test_a_command_past_the_limits_is_recorded_as_unparsed(repo, entries):
    Session(repo).before("$(" * 5000 + "x" + ")" * 5000)

    assert entries()[0]["unparsed"]


def test_the_list_can_be_narrowed_and_says_when_it_is_cut(repo, home, jouet, entries):
    Session(repo, "aaaa").before("ls")
    Session(home, "bbbb").before("pwd")

    assert [entry["shape"] for entry in entries("--project")] == ["ls"]
    assert [entry["shape"] for entry in entries("--session", "bb")] == ["pwd"]
    assert "Older entries are left out" in jouet("ledger", "-n", "1").out


def test_a_torn_line_costs_only_itself(repo, home, entries):
    session = Session(repo)
    session.before("ls")
    with next(home.rglob("ledger/*.jsonl")).open("a") as segment:
        segment.write('{"kind":"call"}\n[]\n{"at":17')
    session.before("pwd")

    assert [entry["shape"] for entry in entries()] == ["ls", "pwd"]


def append_many(journal, writer):
    for number in range(500):
        journal.append({"writer": writer, "number": number})


def test_parallel_writers_lose_nothing_across_rotations(tmp_path):
    journal = Journal(tmp_path / "log", segment_bytes=4096, segments_kept=1000)
    with ProcessPoolExecutor(8) as pool:
        list(pool.map(append_many, [journal] * 8, range(8)))

    lines = [json.dumps(line) for line in journal.newest_first()]
    assert len(lines) == len(set(lines)) == 4000
    assert len(list(journal.folder.iterdir())) > 10


def test_only_the_newest_segments_are_kept(tmp_path):
    journal = Journal(tmp_path / "log", segment_bytes=1, segments_kept=3)
    append_many(journal, 0)

    assert [line["number"] for line in journal.newest_first()] == [499, 498, 497]
