"""Notes on valid code that the grammar can't read."""

import pytest

from jouet.base.errors import Precondition
from jouet.notes.editing import confirm
from tests.support.notes import add_note, checkout_of
from tests.support.verdicts import verdict_on

QUEUE = """\
int before(void) { return 1; }

int near(void) { return 2; }

int drain(struct queue *queue)
{
    int total = 0;
    EACH(item, queue) total += va_arg(item, unsigned int) WEIGHT;
#define BONUS 7
    return total + 3;
}

int next(void) { return 4; }

int after(void) { return 5; }
"""
STALE = "stale: queue.c:drain (unparsed)"


def note_on(repo, source):
    repo.commit({"queue.c": source})
    return add_note(repo, "Draining", "It adds up the weights.", ["queue.c:drain"])


def test_a_note_is_fresh_until_the_text_of_its_definition_changes(repo):
    note = note_on(repo, QUEUE)
    assert verdict_on(repo, note) == "fresh"

    repo.write({"queue.c": QUEUE.replace("1;", "9;").replace("5;", "9;").replace("\n", "\r\n")})
    assert verdict_on(repo, note) == "fresh"

    for old, new in [("total = 0", "total = 1"), ("WEIGHT", "SIZE"), ("+ 3;", "+"), ("7", "8")]:
        repo.write({"queue.c": QUEUE.replace(old, new)})
        assert verdict_on(repo, note) == STALE


def test_a_change_to_it_can_be_confirmed(repo):
    note = note_on(repo, QUEUE)
    repo.write({"queue.c": QUEUE.replace("+ 3", "+ 4")})

    [note] = confirm(checkout_of(repo), [note.id])

    assert verdict_on(repo, note) == "fresh"
    repo.write({"queue.c": QUEUE.replace("+ 3", "+ 5")})
    assert verdict_on(repo, note) == STALE


def test_code_that_has_just_stopped_parsing_is_confirmed_once_it_is_committed(repo):
    note = note_on(repo, "int drain(void) { return 0; }\n")
    repo.write({"queue.c": QUEUE})
    with pytest.raises(Precondition, match="doesn't parse"):
        confirm(checkout_of(repo), [note.id])

    repo.commit({"queue.c": QUEUE})

    assert verdict_on(repo, *confirm(checkout_of(repo), [note.id])) == "fresh"
