"""Maintenance: archiving, phrasing, merging duplicates, and taking any of it back."""

import os
import time

import pytest
from msgspec.structs import replace

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.locks import locked
from jouet.llm.queue import Queue
from jouet.notes import archive, editing, serving, store, usage
from jouet.notes.learning import background, maintenance, skills, untold_counts
from jouet.notes.learning.maintenance import run_state
from jouet.store.checkout import Checkout
from tests.notes.test_semantic import MODEL, needs_model
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import (
    CART,
    add_note,
    add_notes,
    caller_in,
    checkout_of,
    sample_project,
    typed_note,
)

DAY = 86_400
TWIN = ("A total is rounded only once", "Tax is added to the net sum before the result is rounded.")
MERGED = {"verdict": "same", "title": "Rounding happens once", "body": "Tax first, then rounding."}
CARD = {"title": "Deploying", "body": "Use it to deploy.", "answers": ["how do I deploy?"]}
VALID = {"verdict": "still_valid", "reason": "It is still rounded once."}
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def shop(repo):
    return sample_project(repo)


def on_day(repo, day, **env):
    moment = time.time() + day * DAY
    return Checkout.of(Caller(repo.path, os.environ | env, os.getpid(), lambda: moment))


def step(repo, name, day=0, dry_run=False, **env):
    done = maintenance.run(on_day(repo, day, **env), dry_run=dry_run).steps[name]
    assert done.fault is None
    return done


def ask(repo, days, served=("another",), **fields):
    for day in days:
        at = time.time() + day * DAY
        entry = usage.Serving(at=at, via="prompt", served={id: {} for id in served}, **fields)
        usage.record(caller_in(repo), entry)


def learned(repo, *args, **fields):
    return add_note(repo, *args, source="agent", **fields)


def stored(repo, note):
    return store.get(checkout_of(repo), note.id)


def twins(repo, older="agent", newer="agent"):
    return (
        add_note(repo, source=older, answers=["when is it rounded?"]),
        add_note(repo, *TWIN, ["shop/cart.py:round_cents"], source=newer, answers=["why once?"]),
    )


def test_only_a_learned_note_that_nobody_wanted_is_archived(shop):
    titles = ("idle", "served", "wanted", "edited", "confirmed")
    idle, served, wanted, edited, confirmed, *_, card = add_notes(
        shop,
        [
            *(typed_note(title, source="agent") for title in titles),
            typed_note("by hand"),
            typed_note("a behavior", kind="behavior", source="agent"),
            typed_note("a card", source="agent"),
        ],
    )
    store.change(checkout_of(shop), lambda _: {card.id: replace(card, kind="skill")}, "Card")
    editing.edit(checkout_of(shop), edited, {"title": "corrected"})
    step(shop, "archive")
    ask(shop, range(35))
    ask(shop, [8], [served.id], wanted=(wanted.id,))
    editing.confirm(on_day(shop, 20), [confirmed.id])

    assert [n.id for n in step(shop, "archive", 35, dry_run=True).archived] == [idle.id]
    assert not stored(shop, idle).archived
    assert [n.id for n in step(shop, "archive", 35).archived] == [idle.id]
    assert stored(shop, idle).archived.why == "nobody wanted it for 30 days"
    assert "1 archived" in untold_counts.take(caller_in(shop))

    archive.restore(on_day(shop, 35), [idle.id])
    assert not step(shop, "archive", 36).archived


@pytest.mark.parametrize(
    ("days", "served", "first_run", "env"),
    [
        pytest.param([], ["x"], 0, {}, id="no agent works here"),
        pytest.param([*range(12), *range(30, 35)] * 9, ["x"], 0, {}, id="a holiday"),
        pytest.param([*range(7, 35)], ["x"], 0, {}, id="a trimmed journal"),
        pytest.param(range(35), [], 0, {}, id="nothing is ever served"),
        pytest.param(range(35), ["x"], 20, {}, id="the note came late"),
        pytest.param(range(35), ["x"], 0, {"JOUET_NOTES": "false"}, id="notes are off"),
        pytest.param(range(35), ["x"], 0, {"JOUET_LEARN_ARCHIVE_DAYS": "99999999"}, id="for ever"),
    ],
)
def test_silence_archives_nothing_unless_this_clone_was_listening(
    shop, days, served, first_run, env
):
    learned(shop)
    step(shop, "archive", first_run)
    ask(shop, days, served)

    assert not step(shop, "archive", 35, **env).archived


def test_a_note_that_only_a_teammate_uses_is_kept(shop):
    used, idle = learned(shop, "used"), learned(shop, "idle")
    step(shop, "archive")
    ask(shop, range(35))
    teammate = shop.clone("teammate")
    teammate.git("fetch", "origin", "refs/jouet/notes:refs/jouet/notes")
    ask(teammate, [15], [used.id])

    assert [n.id for n in step(teammate, "renew", 16).renewed] == [used.id]
    assert not step(teammate, "renew", 29).renewed
    shop.git("fetch", teammate.path, "refs/jouet/notes:refs/jouet/notes")
    assert [n.id for n in step(shop, "archive", 35).archived] == [idle.id]


def test_phrasings_find_a_note_and_one_that_changed_meanwhile_is_passed_over(shop):
    note, changing = learned(shop), learned(shop, "Retries", "Once.", ["web/client.ts"])
    assert not serving.lookup(caller_in(shop), "invoice penny short").notes
    step(shop, "phrase")
    assignment = claim(shop, "phrase")
    editing.edit(checkout_of(shop), changing, {"body": "Twice."})
    good = {"id": note.id, "phrasings": ["the invoice is a penny short"]}

    for bad, field in [
        ({"id": "another", "phrasings": ["x"]}, "id"),
        ({"id": changing.id, "phrasings": [f"use {TOKEN}"]}, "secret"),
        ({"id": changing.id, "phrasings": ["shop/cart.py:nothing fails"]}, "doesn't define"),
        ({"id": changing.id, "phrasings": list("abcdefghi")}, "limit"),
    ]:
        with pytest.raises(Precondition, match=field):
            answer(shop, assignment, {"notes": [good, bad]})
    assert stored(shop, note) == note
    outcome = answer(shop, assignment, {"notes": [good, {"id": changing.id, "phrasings": ["x"]}]})

    assert outcome.summary == "phrased 1 note, passed over 1"
    assert [n.id for n in serving.lookup(caller_in(shop), "invoice penny short").notes] == [note.id]
    assert [list(item.subject["notes"]) for item in step(shop, "phrase").items] == [[changing.id]]


def test_the_queue_does_not_fill_up(shop):
    add_notes(shop, [typed_note(f"Rounding {n}", source="agent") for n in range(30)])
    queue = Queue(caller_in(shop))
    for where in (shop, shop, shop.add_worktree("feature")):
        step(where, "phrase")
    assert sorted(item.kind for item in queue.waiting()) == ["dedupe", "phrase"]

    step(shop, "phrase", JOUET_WORK_RUNNER="true")
    for kind, notes in (("phrase", 24), ("dedupe", 6)):
        assert len(queue.waiting(kind)) == 3
        assert len({id for item in queue.waiting(kind) for id in item.subject["notes"]}) == notes


def test_what_got_no_answer_is_asked_again_only_after_a_week(shop):
    learned(shop)
    step(shop, "phrase")
    answer_next(shop, {"notes": []}, "phrase")

    assert not step(shop, "phrase", 1).items
    assert step(shop, "phrase", 8).items


def test_an_item_that_lapsed_unanswered_is_asked_again(shop):
    learned(shop)
    first = step(shop, "phrase").items

    assert not step(shop, "phrase", 29).items
    assert step(shop, "phrase", 31).items == first != ()


def test_a_step_that_fails_in_the_background_is_logged_for_the_doctor(shop):
    learned(shop)
    caller = caller_in(shop)
    (caller.places.state / "work/queue.json").mkdir(parents=True)

    background.maintain_if_due(caller)

    assert any(fault.message.startswith("phrase: ") for fault in hook_log.faults(caller.places))


def test_a_teammate_who_has_the_notes_is_not_asked_about_a_distinct_pair(shop):
    twins(shop)
    step(shop, "dedupe")
    answer_next(shop, {"verdict": "distinct"}, "dedupe")
    clone = shop.clone("clone")
    clone.git("fetch", "origin", "refs/jouet/notes:refs/jouet/notes")
    assert step(clone, "dedupe", dry_run=True).items

    clone.git("fetch", "origin", "refs/jouet/learned:refs/jouet/learned")

    assert not step(clone, "dedupe").items


def test_duplicates_merge_into_the_older_and_it_can_all_be_undone(shop, jouet):
    older, newer = twins(shop)
    step(shop, "dedupe")
    assignment = claim(shop, "dedupe")
    assert all(text in assignment.prompt for text in (older.body, newer.body, "def round_cents"))
    for body, fault in [("", "empty"), (TOKEN, "secret"), ("shop/cart.py:gone", "doesn't define")]:
        with pytest.raises(Precondition, match=fault):
            answer(shop, assignment, MERGED | {"body": body})
    answer(shop, assignment, MERGED)

    merged = stored(shop, older)
    assert (merged.body, merged.answers) == (MERGED["body"], older.answers + newer.answers)
    assert merged.deps == older.deps + newer.deps
    assert stored(shop, newer).archived.why == f"a duplicate of {older.id}"

    assert "- 1. " in jouet("notes", "show", older.id).out
    jouet("notes", "restore", older.id, "--revision", "1")
    archive.restore(checkout_of(shop), [newer.id])
    back = stored(shop, older)
    assert (back.title, back.body) == (older.title, older.body)
    assert back.history[-1].body == MERGED["body"]
    assert not step(shop, "dedupe", 8).items


def test_a_revision_brings_back_the_whole_text_of_its_time(shop):
    checkout, first = checkout_of(shop), add_note(shop)
    second = editing.edit(checkout, first, {"body": "Second."}).note
    third = editing.edit(checkout, second, {"title": "Third"}).note
    editing.edit(checkout, third, {"confidence": 0.5})

    for number in (0, 3, 4):
        with pytest.raises(NotFound) as refused:
            archive.restore_text(checkout, first.id, number)
        assert refused.value.hint == "choose from 1, 2"
    for number, was in ((2, second), (1, first)):
        note = archive.restore_text(checkout, first.id, number)
        assert (note.title, note.body) == (was.title, was.body)


def test_a_persons_note_survives_with_its_text(shop):
    older, persons = twins(shop, newer="human")
    step(shop, "dedupe")
    answer_next(shop, MERGED | {"verdict": "conflict"}, "dedupe")

    assert (stored(shop, persons).title, stored(shop, persons).body) == TWIN
    assert stored(shop, older).archived
    assert "contradicted" in untold_counts.take(caller_in(shop))


def test_two_persons_notes_are_only_named_and_only_once(shop):
    older, newer = twins(shop, "human", "human")

    assert not step(shop, "dedupe").items
    assert f"{older.id}, {newer.id}" in untold_counts.take(caller_in(shop))
    assert step(shop, "dedupe").alike
    assert untold_counts.take(caller_in(shop)) is None


def test_distinct_is_remembered_until_a_text_changes(shop):
    older, _ = twins(shop)
    step(shop, "dedupe")
    answer_next(shop, {"verdict": "distinct"}, "dedupe")
    assert not step(shop, "dedupe", 8).items

    editing.edit(checkout_of(shop), older, {"title": "Totals are rounded just once"})
    assert step(shop, "dedupe", 8).items


@pytest.mark.parametrize("changes", ["the code", "a note"])
def test_a_verdict_on_what_has_changed_is_discarded(shop, changes):
    older, newer = twins(shop)
    step(shop, "dedupe")
    assignment = claim(shop, "dedupe")
    if changes == "the code":
        shop.write({"shop/cart.py": CART.replace("amount, 2", "amount, 3")})
    else:
        store.change(checkout_of(shop), lambda _: {newer.id: replace(newer, body="New.")}, "Edit")

    assert answer(shop, assignment, MERGED).result == "dropped"
    assert stored(shop, older).body == older.body
    assert not stored(shop, newer).archived


@needs_model
def test_the_model_pairs_notes_that_share_a_file_and_few_words(shop):
    other = (
        "Rounding comes after tax",
        "The net amount plus taxes gives a figure, whose decimals we round off at the very end.",
    )
    older, newer = learned(shop), learned(shop, *other)
    learned(shop, *TWIN, ["web/client.ts"])
    assert not step(shop, "dedupe").items

    (item,) = step(shop, "dedupe", JOUET_NOTES_MODEL_FOLDER=str(MODEL)).items
    assert item.subject["notes"] == [older.id, newer.id]


def test_a_dry_run_only_tells_and_a_real_one_queues(shop, jouet):
    wanted, _ = learned(shop), learned(shop, "Unread", "Nobody asks.")
    ask(shop, [0], wanted=(wanted.id,))
    shop.write({"shop/cart.py": CART.replace("1 + tax", "2 + tax")})
    refs, queue = shop.git("for-each-ref"), Queue(caller_in(shop))

    told = jouet("notes", "maintain", "--dry-run").out
    assert "verify\twould queue 1 item, about" in told
    assert (shop.git("for-each-ref"), queue.entries()) == (refs, [])
    assert not run_state.place(checkout_of(shop)).exists()

    assert len(jouet("notes", "maintain", "--json").json["queued"]) == 2
    assert [item.subject for item in queue.waiting("verify")] == [{"note": wanted.id}]


def test_a_changed_skill_is_queued_only_if_it_has_a_card(shop):
    carded, new = (f".claude/skills/{name}/SKILL.md" for name in ("deploy", "release"))
    shop.commit({carded: "Run make.\n"})
    skills.scan(checkout_of(shop))
    answer_next(shop, CARD, "card")
    assert not step(shop, "skills").items

    shop.commit({carded: "Run make deploy.\n", new: "Tag it.\n"})
    done = step(shop, "skills", JOUET_WORK_RUNNER="true")
    assert [item.subject for item in done.items] == [{"path": carded}]
    assert answer_next(shop, CARD, "card")[1].result == "done"


def test_new_changes_documents_and_skills_are_learned_from_only_on_request(shop):
    skill = ".claude/skills/release/SKILL.md"
    shop.commit({"docs/design.md": "A full `Cart` takes nothing more.\n", skill: "Tag it.\n"})
    shop.commit({"shop/cart.py": CART.replace("1 + tax", "1.0 + tax")}, "Fix the rounding")

    def kinds(unasked, day=0, dry_run=False):
        report = maintenance.run(on_day(shop, day, JOUET_LEARN_UNASKED=unasked), dry_run=dry_run)
        return report.faults or [item.kind for item in report.items]

    assert kinds("") == kinds("mine", day=15, dry_run=True) == []
    assert "not `mining`" in kinds("mining")[0]
    assert kinds("mine draft card", dry_run=True) == ["card", "mine", "draft"]
    assert not Queue(caller_in(shop)).entries()
    assert kinds("mine draft card") == ["card", "mine", "draft"]
    assert kinds("mine draft card") == []
    for kind, reply in {"mine": {"notes": []}, "draft": {"behaviors": []}, "card": CARD}.items():
        assert answer_next(shop, reply, kind)[1].result == "done"


def test_a_churning_note_is_named_once(shop):
    note = learned(shop)
    ask(shop, [0], wanted=(note.id,))
    for number in range(4):
        shop.write({"shop/cart.py": CART.replace("1 + tax", f"1.{number} + tax")})
        if step(shop, "verify").items:
            answer_next(shop, VALID, "verify")

    assert note.id in untold_counts.take(caller_in(shop))
    assert [named.id for named in step(shop, "verify").churning] == [note.id]
    assert untold_counts.take(caller_in(shop)) is None


def test_a_fault_stops_only_its_own_step(shop, jouet):
    twins(shop)
    shop.git("update-ref", "refs/jouet/learned", "HEAD")
    run_state.place(checkout_of(shop)).parent.mkdir(exist_ok=True)
    run_state.place(checkout_of(shop)).write_text("{")

    told = jouet("notes", "maintain", code=1).out
    assert "dedupe\tfailed" in told
    assert "phrase\tqueued 1 item" in told


def test_one_run_goes_at_a_time(shop):
    learned(shop)
    checkout = checkout_of(shop)
    with locked(run_state.place(checkout).with_suffix(".lock"), 0):
        assert maintenance.run(checkout).busy
    assert maintenance.run(checkout).items
