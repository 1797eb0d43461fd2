import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouet.base import locks
from jouet.ledger import imported
from jouet.wind.patterns import failures
from jouet.wind.scan_ledger import has_news
from tests.wind.ledgers import Ledger

TOOL = "mytool --all"


@pytest.fixture
def past(home):
    return Ledger(home)


def test_there_is_news_only_until_the_ledger_has_been_read(past):
    assert not has_news(past.caller)
    for write in (lambda: past.ran("ls"), lambda: past.imports("1", "ls", 0, "a")):
        write()
        assert has_news(past.caller)
        past.notes()
        assert not has_news(past.caller)


def test_calls_are_counted_once_whatever_the_clock_says(past):
    past.ran(TOOL, 127)
    assert past.counts() == past.counts() == [(3, 2)]

    past.now -= 86_400
    past.ran(TOOL, 127, "c")
    past.imports("1", TOOL, 127, "d")

    assert past.counts() == past.counts() == [(5, 4)]


def test_a_status_may_arrive_after_its_call_was_read(past):
    past.ran(TOOL, 127, "a")
    call = past.start(TOOL, "b")
    past.end(call, None)
    past.imports("1", TOOL, None, "c")
    assert past.counts() == []

    past.end(call, 127)
    past.end(call, 127)
    past.imports("1", TOOL, 127, "c")

    assert past.counts() == past.counts() == [(3, 3)]


def test_a_line_that_is_half_written_is_read_once_it_is_whole(past):
    past.ran(TOOL, 127)
    (segment,) = past.journal.folder.iterdir()
    whole = segment.read_bytes()
    segment.write_bytes(whole[:-20])
    assert past.counts() == []
    assert not has_news(past.caller)

    segment.write_bytes(whole)

    assert past.counts() == [(3, 2)]


def test_damaged_lines_cost_only_themselves(past):
    past.ran(TOOL, 127, "a")
    (segment,) = past.journal.folder.iterdir()
    with segment.open("ab") as file:
        file.write(b'\xff\n[]\n{"kind":"call"}\n{"kind":"call","call":"torn')
    past.notes()
    past.ran(TOOL, 127, "ab")

    assert past.counts() == [(3, 2)]


def test_counts_outlive_the_segments_that_they_came_from(past):
    past.journal = past.journal._replace(segment_bytes=1, segments_kept=2)
    for session in "aab":
        past.ran(TOOL, 127, session)
        past.notes()

    assert len(list(past.journal.folder.iterdir())) == 2
    assert past.counts() == [(3, 2)]


def test_deleting_the_ledger_forgets_what_was_in_it(past):
    past.ran(TOOL, 127)
    past.notes()
    shutil.rmtree(past.journal.folder)
    past.ran("other --all", 127, "cccde")

    assert [(note.shapes, note.count) for note in past.notes()] == [(("other --all",), 5)]


def test_importing_afresh_counts_nothing_twice(past):
    past.ran(TOOL, 127)
    past.imports("1", TOOL, 127, "c")
    past.notes()
    imported.path(past.caller.places).unlink()
    past.imports("0", "ls", 0, "c")
    past.imports("1", TOOL, 127, "c")

    assert past.counts() == [(4, 3)]


def test_a_damaged_tally_is_made_again(past):
    past.ran(TOOL, 127)
    past.notes()
    (past.caller.places.state / "tally.json").write_text('{"version": 1, "cur')

    assert past.counts() == [(3, 2)]


def test_readers_at_once_agree(past):
    past.ran("go vet && go test", 0, "ab" * 50)

    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: past.counts(), range(4)))

    assert answers == [[(100, 2)]] * 4


def test_a_reader_on_a_budget_gives_way_to_another(past):
    past.ran(TOOL, 127)
    with locks.locked(past.caller.places.state / "tally.lock", 0):
        assert past.notes(budget_seconds=0) == []
    assert has_news(past.caller)


def test_a_reader_out_of_time_says_nothing_and_goes_on_later(past):
    past.imports("1", "go vet && go test", 0, "c")
    past.ran(TOOL, 127)
    past.ran("go vet && go test")
    past.ran(TOOL, 0, "b")

    answers = []
    while has_news(past.caller):
        answers.append(past.notes(budget_seconds=0))

    *early, (note,) = answers
    assert len(early) > 10
    assert not any(early)
    assert (note.kind, note.count) == ("task", 4)


def test_the_tally_does_not_grow_with_the_ledger(past, monkeypatch):
    monkeypatch.setattr(failures, "MAX_FAILING", 5)
    sizes = []
    for start in (100, 200):
        for number in range(start, start + 100):
            past.ran(f"tool{number}", 1, "a")
        past.notes()
        sizes.append((past.caller.places.state / "tally.json").stat().st_size)

    assert sizes[1] <= sizes[0] + 2


def test_a_repository_need_not_have_a_readable_name(past):
    past.ran("go vet && go test", repository="/caf\udce9")
    past.notes()

    assert [note.repository for note in past.notes()] == ["/caf\udce9"]
