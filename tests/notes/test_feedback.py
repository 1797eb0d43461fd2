"""What a reader says of a note."""

import pytest

from jouet.base.errors import NotFound, Precondition
from jouet.notes import feedback, freshness, store
from jouet.notes.code import Code
from tests.support.notes import add_note, checkout_of, sample_project


@pytest.fixture
def shop(repo):
    return checkout_of(sample_project(repo))


def test_corrections_wear_a_note_down_until_it_is_retired(repo, shop):
    id = add_note(repo, confidence=0.75).id
    assert "0.8." in feedback.give(shop, id[:5], helpful=True)
    for correction in ("Each line is rounded.", "It truncates."):
        feedback.give(shop, id, helpful=False, correction=correction)
    note = store.get(shop, id)
    assert (note.confidence, note.retired) == (0.3, None)

    assert "retired" in feedback.give(shop, id, helpful=False, correction="There is no tax.")

    note = store.get(shop, id)
    assert note.retired.everywhere
    assert freshness.judge(Code(shop.caller), note).status == "invalid"
    assert note.history[0].why == "correction: Each line is rounded."


def test_a_note_that_was_only_beside_the_point_loses_nothing(repo, shop):
    note = add_note(repo)
    assert "unchanged" in feedback.give(shop, note.id, helpful=False, correction=" ")
    assert store.get(shop, note.id) == note


def test_only_the_latest_corrections_are_kept(repo, shop):
    id = add_note(repo).id
    for number in range(feedback.CORRECTIONS_KEPT + 1):
        feedback.give(shop, id, helpful=True, correction=str(number))
    kept = [entry.why for entry in store.get(shop, id).history]
    assert kept == [f"correction: {n + 1}" for n in range(feedback.CORRECTIONS_KEPT)]


def test_bad_feedback_changes_nothing(repo, shop):
    note = add_note(repo)
    for correction in ("use ghp_" + "a1B2" * 9, "word " * 300):
        with pytest.raises(Precondition, match="correction"):
            feedback.give(shop, note.id, helpful=False, correction=correction)
    with pytest.raises(NotFound):
        feedback.give(shop, "no-such-note", helpful=True)
    assert store.get(shop, note.id) == note


def test_confidence_stays_between_nothing_and_certainty():
    assert (feedback.lowered(0.1), feedback.raised(0.98)) == (0, 1)
