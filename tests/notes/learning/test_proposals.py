import pytest
from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.notes import index, store
from jouet.notes.learning import proposals
from jouet.notes.learning.proposals import Proposed
from jouet.notes.record import Source
from tests.support.notes import add_note, checkout_of, sample_project

TOKEN = "ghp_" + "aB3dE6gH9" * 4


@pytest.fixture
def shop(repo):
    return sample_project(repo)


def proposed(**fields):
    usual = {
        "kind": "rule",
        "title": "Totals are rounded once",
        "body": "Round only the sum, or cents are lost.",
        "deps": ("shop/cart.py:Cart.total",),
    }
    return Proposed(**usual | fields)


def keep(repo, *notes, offered=()):
    checkout = checkout_of(repo)
    prepared = proposals.prepare(checkout, notes, Source("pr", "7"), offered)
    return proposals.save(checkout, prepared, "Learn")


def stored(repo):
    return store.read(checkout_of(repo))


@pytest.mark.parametrize("pointer", ["shop/gone.py:total", "shop/cart.py:amount"])
def test_a_body_that_points_at_no_definition_is_refused(shop, pointer):
    with pytest.raises(Precondition, match=r"notes\[0\].body"):
        keep(shop, proposed(body=f"Round only in {pointer}."))

    assert keep(shop, proposed(body="Run `npm run test:unit` on localhost:http.")).added


def test_a_new_note_is_linked_both_ways_and_stored_once(shop):
    other = add_note(shop, "Tax comes from the country")

    [id] = keep(shop, proposed()).added
    notes = stored(shop)

    assert (notes[id].links, notes[other.id].links) == ((other.id,), (id,))
    assert str(keep(shop, proposed())) == "no new note"
    assert stored(shop) == notes


def test_a_near_duplicate_of_the_same_kind_is_merged_with_history(shop):
    old = add_note(shop, source="agent", answers=["total is off"])
    store.change_one(
        checkout_of(shop), old.id, lambda n: replace(n, phrasings=("pennies",)), "Phrase"
    )
    again = proposed(answers=("total is off by a cent",))

    saved = keep(shop, again, proposed(kind="map"))
    note = stored(shop)[old.id]

    assert (saved.merged, len(saved.added)) == ((old.id,), 1)
    assert (note.body, note.history[-1].body) == (again.body, old.body)
    assert note.answers == ("total is off", "total is off by a cent")
    assert not note.phrasings
    keep(shop, again)
    assert stored(shop)[old.id] == note


def test_a_near_duplicate_leaves_a_persons_words_in_place(shop):
    old = add_note(shop)

    keep(shop, proposed())
    keep(shop, proposed())
    [note] = stored(shop).values()

    assert note.body == old.body
    assert [entry.body for entry in note.history] == [proposed().body]


def test_extending_keeps_the_source_the_deps_and_the_old_text(shop):
    old = add_note(shop, "Tax is by country", deps=["shop/tax.py:tax_rate"])

    keep(shop, proposed(extends=old.id), offered=[old.id])
    [note] = stored(shop).values()

    assert (note.id, note.source.type, note.body) == (old.id, "human", proposed().body)
    assert {dep.symbol for dep in note.deps} == {"Cart.total", "tax_rate"}
    assert (note.history[-1].title, note.history[-1].body) == (old.title, old.body)


def test_a_bad_note_is_refused_by_its_field_along_with_the_good_one(shop):
    unseen, behavior = add_note(shop), add_note(shop, "Carts are limited", kind="behavior")
    before = stored(shop)

    for bad, complaint in [
        (proposed(deps=("shop/cart.py:Cart.subtotal",)), r"deps\[0\]: .* doesn't define"),
        (proposed(body="See shop/tax.py:vat_for."), "body: shop/tax.py doesn't define vat_for"),
        (proposed(body=f"Use {TOKEN}"), "body: holds a secret"),
        (proposed(extends=unseen.id), "extends: must be null or"),
        (proposed(extends=behavior.id), "extends: a behavior can't"),
    ]:
        with pytest.raises(Precondition, match=rf"^notes\[1\]\.{complaint}"):
            keep(shop, proposed(title="Fine"), bad, offered=[behavior.id])
    with pytest.raises(Precondition, match="notes: has 4 entries"):
        keep(shop, *[proposed()] * 4)
    assert stored(shop) == before


def test_related_notes_rest_on_the_files_or_share_the_topic(shop):
    on_file = add_note(shop)
    on_topic = add_note(shop, "Requests are retried", "Twice.", ["web/client.ts:retryRequest"])
    add_note(shop, "Run make", "It stops early.", ["Makefile"])

    found = index.using(
        checkout_of(shop).caller,
        lambda notes: proposals.related(notes, ["shop/cart.py"], "retried requests"),
    )

    assert [note.id for note in found] == [on_file.id, on_topic.id]
