import json
import shlex

import pytest
from msgspec.structs import replace

from jouet.base.errors import Failed, NotFound, Precondition
from jouet.notes import archive, editing, listing, store
from jouet.notes.record import Retirement
from tests.support.notes import CART, add_note, checkout_of, sample_project

CHANGED_CART = {"shop/cart.py": CART.replace("1 + tax", "2 + tax")}


@pytest.fixture
def checkout(repo):
    return checkout_of(sample_project(repo))


@pytest.fixture
def note(repo, checkout):
    return add_note(repo, answers=['Why "once"?'])


def status(checkout, note):
    return listing.shown(checkout.caller, note.id).verdict.status


def editor_that(repo, tmp_path, script):
    (tmp_path / "my editor").write_text(script)
    return checkout_of(repo, VISUAL=f"sh {shlex.quote(str(tmp_path / 'my editor'))}")


def test_a_new_body_is_true_of_todays_code_alone(repo, checkout, note):
    repo.write(CHANGED_CART)

    edited = editing.edit(checkout, note, {"body": "It doubles what tax.tax_rate gives."}).note

    assert [dep.symbol for dep in edited.deps] == ["Cart.total", "tax_rate"]
    assert [entry.body for entry in edited.history] == [note.body]
    assert status(checkout, note) == "fresh"
    repo.write({"shop/cart.py": CART})
    assert status(checkout, note) == "stale"


def test_a_new_title_does_not_make_a_stale_note_fresh(repo, checkout, note):
    repo.write(CHANGED_CART)
    edited = editing.edit(checkout, note, {"title": "Rounding", "kind": "overview"}).note
    assert (edited.title, edited.kind, edited.history[0].title) == ("Rounding", "map", note.title)
    assert status(checkout, note) == "stale"


def test_an_edit_follows_a_renamed_file_and_names_a_dep_that_is_gone(repo, checkout):
    note = add_note(repo, deps=["cart.py:total", "tax.py:tax_rate"])
    repo.git("mv", "shop/cart.py", "shop/basket.py")
    repo.write({"shop/tax.py": ""})

    edited = editing.edit(checkout, note, {"body": "There is no tax."})

    assert [dep.pointer for dep in edited.note.deps] == ["shop/basket.py:Cart.total"]
    assert "shop/tax.py:tax_rate" in edited.dropped
    assert "shop/tax.py:tax_rate" in edited.note.history[0].why


def test_the_editor_changes_what_was_typed_and_leaves_no_file(repo, tmp_path, checkout, note):
    assert editing.edit_by_hand(checkout_of(repo, EDITOR="true"), note).fields == []

    edited = editing.edit_by_hand(
        editor_that(repo, tmp_path, 'printf -- "---\\nMore." >>"$1"'), note
    )

    assert (edited.fields, edited.note.body) == (["body"], f"{note.body}\n---\nMore.")
    assert list(checkout.caller.places.state.glob("edits/*")) == []


def test_a_refused_edit_keeps_what_was_typed(repo, tmp_path, checkout, note, jouet):
    script = 'page=$(sed s/Cart.total/Cart.totl/ "$1"); echo "$page Much thought." >"$1"'
    with pytest.raises(Precondition, match=r"deps\[0\]") as refused:
        editing.edit_by_hand(editor_that(repo, tmp_path, script), note)
    assert store.get(checkout, note.id) == note

    (page,) = checkout.caller.places.state.glob("edits/*")
    page.write_text(page.read_text().replace("totl", "total"))
    jouet(*shlex.split(refused.value.hint.split("`")[1])[1:])

    assert store.get(checkout, note.id).body.endswith("Much thought.")


def test_an_editor_that_fails_changes_nothing(repo, tmp_path, checkout, note):
    with pytest.raises(Failed, match="exited with 1"):
        editing.edit_by_hand(editor_that(repo, tmp_path, 'echo more >>"$1"; exit 1'), note)
    assert store.get(checkout, note.id) == note


def test_restore_brings_back_the_archived_the_retired_and_the_removed(repo, checkout):
    archived, retired, removed = (add_note(repo, title) for title in "ABC")
    archive.archive(checkout, [archived.id], "unused")
    wrong = replace(retired, retired=Retirement(checkout.now(), "wrong", everywhere=True))
    store.change(checkout, lambda _: {retired.id: wrong}, "Retire")
    last = editing.edit(checkout, removed, {"title": "C, corrected"}).note
    archive.remove(checkout, [removed.id])

    def titles(**filters):
        return [note.title for note, _ in listing.listing(checkout.caller, **filters).notes]

    assert (titles(status="fresh"), titles(status="invalid")) == ([], ["B"])
    assert (titles(archived=True), titles(kind="howto")) == (["A"], [])
    with pytest.raises(NotFound):
        archive.restore(checkout, [archived.id, "no-such"])
    assert titles(archived=True) == ["A"]

    archive.restore(checkout, [note.id[:6] for note in (archived, retired, removed)])

    assert titles(status="fresh") == ["A", "B", "C, corrected"]
    assert store.get(checkout, removed.id) == last


def test_a_day_with_the_commands(repo, note, jouet):
    assert "terminal" in jouet("notes", "edit", note.id, code=2).err
    fields = json.dumps({"body": "Rounded \x1b[2J once."})
    jouet("notes", "edit", note.id, "--title", "Rounding", "--file", "-", stdin=fields)
    repo.write(CHANGED_CART)

    shown = jouet("notes", "show", note.id[:5]).out
    assert "shop/cart.py:Cart.total (changed)" in shown
    assert f"The body was: {note.body}" in shown
    assert "\x1b" not in shown

    undo = jouet("notes", "rm", note.id).out.split("`")[1].split()
    jouet(*undo[1:])
    assert jouet("notes", "list", "--status", "stale").out == f"{note.id}\trule\tstale\tRounding\n"
    assert jouet("notes", "archive", note.id, "--json").json["notes"][0]["archived"]


def test_a_list_of_no_notes_still_has_its_key(repo, jouet):
    assert jouet("notes", "list", "--json").json == {"notes": []}
