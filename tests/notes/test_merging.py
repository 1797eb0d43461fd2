import sqlite3
from contextlib import closing

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from gitstate import Conflict
from jouet.notes import archive, draft, editing, index_update, merging, store
from jouet.notes.editing import confirm
from jouet.notes.record import Note
from jouet.sync import repository
from tests.support.notes import CART, add_note, sample_project
from tests.sync.machines import Machine

DAYS = [f"2026-01-0{day}T00:00:00Z" for day in (1, 2, 3)]
BASE = {
    "id": "a",
    "kind": "rule",
    "title": "Title",
    "body": "Body",
    "deps": [{"path": "a.py", "hashes": ["h0"]}],
    "source": {"type": "human"},
    "confidence": 0.8,
    **dict.fromkeys(("created_at", "updated_at", "verified_at"), DAYS[0]),
}
DEPS = st.lists(
    st.fixed_dictionaries(
        {
            "path": st.sampled_from(["a.py", "b.py"]),
            "hashes": st.lists(st.sampled_from(["h0", "h1", "h2"]), min_size=1, unique=True),
        }
    ),
    min_size=1,
    unique_by=lambda dep: dep["path"],
)
VERSIONS = st.fixed_dictionaries(
    {},
    optional={
        "title": st.sampled_from(["One", "Two"]),
        "body": st.sampled_from(["First", "Second"]),
        "deps": DEPS,
        "answers": st.lists(st.sampled_from("xyz"), min_size=1, unique=True),
        "updated_at": st.sampled_from(DAYS),
        "verified_at": st.sampled_from(DAYS),
        "archived": st.just({"at": DAYS[1], "why": "unused"}),
        "future": st.sampled_from([1, [], {"a": 2}]),
    },
).map(lambda changes: BASE | changes)


def settled(base, ours, theirs):
    return merging.resolve(Conflict("a", base, ours, theirs))["a"]


@settings(max_examples=120)
@given(st.sampled_from([BASE, None]), VERSIONS, VERSIONS)
def test_both_clones_reach_one_note_that_has_lost_no_words(base, ours, theirs):
    merged = settled(base, ours, theirs)

    assert merged == settled(base, theirs, ours)
    note = msgspec.convert(merged, Note)
    kept = {note.title, note.body, *(t for old in note.history for t in (old.title, old.body))}
    assert {side[f] for side in (ours, theirs) for f in ("title", "body")} - {
        "Title",
        "Body",
    } <= kept
    assert ("future" in merged) == ("future" in ours | theirs)
    vouched = {
        (dep["path"], hash)
        for side in (ours, theirs)
        if side["body"] == note.body
        for dep in side["deps"]
        for hash in dep["hashes"]
    }
    assert note.deps
    assert {(dep.path, hash) for dep in note.deps for hash in dep.hashes} <= vouched


def test_a_merged_note_is_within_the_limits_that_an_edit_checks():
    def filled(side):
        deps = [{"path": f"{side}{n}.py", "hashes": ["h"]} for n in range(draft.MAX_DEPS)]
        return BASE | {"deps": deps, "answers": [f"{side}{n}?" for n in range(draft.MAX_ANSWERS)]}

    ours, theirs = filled("ours"), filled("theirs") | {"verified_at": DAYS[1]}
    merged = settled(BASE, ours, theirs)
    note = msgspec.convert(merged, Note)

    draft.check(note)
    assert merged == settled(BASE, theirs, ours)
    assert merged["deps"] == theirs["deps"]
    kept = [*note.answers, *note.history[-1].why.removeprefix(merging.NO_ROOM).split("; ")]
    assert sorted(kept) == sorted(ours["answers"] + theirs["answers"])


def test_only_new_words_outweigh_a_removal():
    assert settled(BASE, None, BASE | {"links": ["b"]}) is None
    assert settled(BASE, BASE | {"body": "New"}, None)["body"] == "New"


def test_what_is_not_a_note_is_kept_both_ways():
    assert merging.resolve(Conflict("a", BASE, BASE | {"kind": "future"}, BASE)) is None


def sync(*machines):
    for machine in machines:
        (target,) = repository.targets(machine.checkout, prompts=False)
        repository.exchange(machine.checkout, target)


def test_two_clones_change_the_same_notes_and_sync(repo, tmp_path):
    origin = sample_project(repo).clone("origin.git", "--bare")
    laptop, desktop = machines = [Machine(tmp_path / name, origin) for name in ("one", "two")]
    confirmed, reworded = (add_note(laptop.repo, title) for title in ("Confirmed", "Reworded"))
    for machine in machines:
        machine.jouet("sync", "enable", "--remote", "origin")
    sync(laptop, desktop)
    with closing(sqlite3.connect(index_update.place(desktop.caller()))) as db:
        assert db.execute("SELECT count(*) FROM notes").fetchone() == (2,)

    for factor, machine in enumerate(machines, 2):
        machine.repo.write({"shop/cart.py": CART.replace("1 + tax", f"{factor} + tax")})
        confirm(machine.checkout, [confirmed.id])
        editing.edit(machine.checkout, reworded, {"body": f"The factor is {factor}."})
    archive.archive(laptop.checkout, [confirmed.id], "unused")
    future = desktop.stored("notes")[confirmed.id] | {"future": [1]}
    desktop.checkout.collection("notes", dict).update(lambda _: {confirmed.id: future}, "Newer")
    sync(laptop, desktop, laptop)

    assert laptop.stored("notes") == desktop.stored("notes")
    assert laptop.stored("notes")[confirmed.id]["future"] == [1]
    notes = store.read(laptop.checkout)
    assert len(notes) == 2
    assert notes[confirmed.id].archived
    assert len(notes[confirmed.id].deps[0].hashes) == 3
    bodies = {entry.body for entry in notes[reworded.id].history}
    assert bodies == {reworded.body, "The factor is 2."} and notes[reworded.id].body.endswith("3.")
    assert notes[reworded.id].deps[0].hashes == notes[confirmed.id].deps[0].hashes[-1:]
