"""Stale notes go to a model, which says whether they still hold."""

import json
import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.llm.queue import Queue
from jouet.notes import archive, feedback, store, usage
from jouet.notes.code import Code
from jouet.notes.freshness import judge
from jouet.notes.learning import stale_notes, untold_counts, verify
from jouet.store.checkout import Checkout
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import (
    CART,
    TAX,
    add_note,
    add_notes,
    caller_in,
    checkout_of,
    sample_project,
    typed_note,
)

TOKEN = "ghp_" + "aB3dE6gH9" * 4
BODY = "shop/cart.py:round_cents rounds to 2 places."
THREE_PLACES = CART.replace("amount, 2", "amount, 3")
RENAMED = CART.replace("round_cents", "to_cents")
VALID = {"verdict": "still_valid", "reason": "It is as the note says."}
UPDATE = {"verdict": "update", "reason": "It is 3 now.", "body": BODY.replace("2", "3")}
INVALID = {"verdict": "invalid", "reason": "Nothing is rounded."}


@pytest.fixture
def note(repo):
    return add_note(sample_project(repo), "Rounding", BODY, ["shop/cart.py:round_cents"])


def change(repo, cart=THREE_PLACES, **options):
    repo.write({"shop/cart.py": cart})
    return stale_notes.queue(checkout_of(repo), **options)


def stored(repo, note):
    return store.get(checkout_of(repo), note.id)


def status(repo, note):
    return judge(Code(caller_in(repo)), stored(repo, note)).status


def evidence(repo, note):
    return verify.evidence.of(checkout_of(repo), Code(caller_in(repo)), note)


def test_a_note_that_still_holds_is_fresh_on_both_versions_and_trusted_more(repo, note):
    change(repo, CART.replace("amount, 2", "amount, ndigits=2").replace("100", "555"))

    prompt, outcome = answer_next(repo, VALID)

    assert BODY in prompt
    assert "-    return round(amount, 2)\n+    return round(amount, ndigits=2)" in prompt
    assert "555" not in prompt
    assert (outcome.result, status(repo, note)) == ("done", "fresh")
    assert stored(repo, note).confidence == 0.85
    assert "1 verified" in untold_counts.take(caller_in(repo))
    assert change(repo, CART).items == []


@pytest.mark.parametrize(
    "framing", ["{}", "<title>\nRounding\n</title>\n<body>\n{}\n</body>", "# Rounding\n\n{}"]
)
def test_an_update_keeps_the_old_words_in_history(repo, note, framing):
    change(repo)

    answer_next(repo, UPDATE | {"body": framing.format(UPDATE["body"]), "title": "Mills"})

    new = stored(repo, note)
    assert (new.title, new.body, status(repo, note)) == ("Mills", UPDATE["body"], "fresh")
    assert (new.history[-1].title, new.history[-1].body) == ("Rounding", BODY)
    assert len(change(repo, CART).items) == 1


def test_an_invalid_note_is_not_asked_about_again_and_holds_on_the_old_code(repo, note):
    change(repo)
    answer_next(repo, INVALID)

    again = change(repo, CART.replace("amount, 2", "amount, 4"), ids=[note.id])

    assert (again.items, again.skipped[0][1]) == ([], "it is invalid")
    repo.write({"shop/cart.py": CART})
    assert status(repo, note) == "fresh"


def test_a_rename_is_shown_and_must_be_followed(repo, note):
    change(repo, RENAMED)
    asked = claim(repo)
    assert "`shop/cart.py:to_cents` is new in the file" in asked.prompt
    assert "add_item" not in asked.prompt

    with pytest.raises(Precondition, match="deps: the note rests on code that is gone"):
        answer(repo, asked, VALID)
    with pytest.raises(Precondition, match=r"body: shop/cart\.py doesn't define round_cents"):
        answer(repo, asked, VALID | {"deps": ["shop/cart.py:to_cents"]})
    answer(repo, asked, UPDATE | {"body": BODY.replace("round_cents", "to_cents")})

    assert [dep.pointer for dep in stored(repo, note).deps] == ["shop/cart.py:to_cents"]


def test_a_note_that_never_names_a_renamed_dep_is_only_repointed(repo):
    note = add_note(sample_project(repo), deps=["shop/cart.py:round_cents"])
    change(repo, RENAMED)

    answer_next(repo, VALID | {"deps": ["shop/cart.py:to_cents"]})

    assert (stored(repo, note).body, status(repo, note)) == (note.body, "fresh")


def test_a_reply_that_oversteps_is_refused_and_changes_nothing(repo, note):
    change(repo)
    asked = claim(repo)
    refused = [
        (UPDATE | {"body": "shop/cart.py:round_up rounds."}, "body: .* doesn't define round_up"),
        (UPDATE | {"body": "shop/money.py:round_cents rounds."}, "body: there is no file"),
        (UPDATE | {"deps": ["shop/cart.py:round_up"]}, r"deps\[0\]"),
        (UPDATE | {"body": f"Use {TOKEN}."}, "body: holds a secret"),
        (INVALID | {"reason": f"It is {TOKEN}."}, "reason: holds a secret"),
        (UPDATE | {"body": " "}, "body: an update needs"),
        (UPDATE | {"id": "another"}, "unknown field `id`"),
        (VALID | {"body": "Other words."}, "body: only an update"),
        (VALID | {"claims": [{"claim": "2 places", "holds": False}]}, "verdict: is still_valid"),
    ]

    for reply, complaint in refused:
        with pytest.raises(Precondition, match=complaint):
            answer(repo, asked, reply)

    assert stored(repo, note) == note


def test_an_answer_about_code_that_has_changed_again_is_discarded(repo, note):
    change(repo)
    asked = claim(repo)
    repo.write({"shop/cart.py": CART.replace("amount, 2", "amount, 4")})

    assert answer(repo, asked, UPDATE).result == "dropped"
    assert stored(repo, note) == note


def test_a_reply_that_was_recorded_before_a_crash_counts_once(repo, note):
    (item,) = change(repo).items
    asked = claim(repo)
    verify.KIND.accept(caller_in(repo), item, json.dumps(VALID))

    assert answer(repo, asked, VALID).result == "dropped"
    assert stored(repo, note).confidence == 0.85


@pytest.mark.parametrize("how", ["reverted", "removed"])
def test_an_item_that_is_no_longer_needed_costs_no_model(repo, note, how):
    change(repo)
    if how == "reverted":
        repo.write({"shop/cart.py": CART})
    else:
        archive.remove(checkout_of(repo), [note.id])

    assert claim(repo) is None
    assert Queue(caller_in(repo)).entries() == []


def test_a_note_waits_while_its_code_does_not_parse(repo, note):
    change(repo)

    plan = change(repo, CART.replace("round(amount, 2)", "round(amount, 2 2)"))

    assert plan.items == []
    assert "waits" in plan.skipped[0][1]
    with pytest.raises(Precondition, match="waits"):
        claim(repo)
    repo.write({"shop/cart.py": THREE_PLACES})
    assert BODY in claim(repo).prompt


@pytest.mark.parametrize("reply", [VALID, UPDATE])
def test_committed_code_that_the_grammar_cannot_read_is_verified_all_the_same(repo, note, reply):
    repo.commit({"shop/cart.py": CART.replace("round(amount, 2)", "round(amount, 2 2)")})
    stale_notes.queue(checkout_of(repo))

    prompt, _ = answer_next(repo, reply)

    assert "+    return round(amount, 2 2)" in prompt
    assert status(repo, note) == "fresh"


def test_a_stale_behavior_is_asked_its_own_question(repo):
    add_note(sample_project(repo), "Rounding", BODY, [], kind="behavior")

    planned, queued = change(repo, dry_run=True).items, change(repo).items

    assert [(item.id, item.kind) for item in queued] == [(planned[0].id, "behavior")]


def test_wanted_notes_come_first(repo):
    typed = [typed_note(title, BODY, []) for title in ("Unread", "Served", "Wanted")]
    unread, served, wanted = add_notes(sample_project(repo), typed)
    for fields in ({"served": {served.id: {}}}, *[{"wanted": (wanted.id,)}] * 2):
        usage.record(caller_in(repo), usage.Serving(at=time.time(), via="prompt", **fields))

    assert change(repo, wanted_only=True, dry_run=True).notes == [wanted, served]
    assert Queue(caller_in(repo)).entries() == []
    plan = change(repo, limit=2)
    assert (plan.notes, plan.over_limit) == ([wanted, served], [unread])


def test_a_note_that_churns_is_named_until_the_week_is_over(repo, note):
    for places in "345":
        change(repo, CART.replace("amount, 2", f"amount, {places}"))
        answer_next(repo, VALID)

    plan = change(repo, CART.replace("amount, 2", "amount, 6"))

    assert (plan.items, [each.id for each in plan.churning]) == ([], [note.id])
    assert stale_notes.queue(checkout_of(repo), [note.id], dry_run=True).items
    later = Caller(repo.path, os.environ, os.getpid(), lambda: time.time() + 8 * 86_400)
    assert stale_notes.queue(Checkout.of(later), dry_run=True).items


def test_the_prompt_has_corrections_and_no_secret_or_closed_fence(repo, note):
    feedback.give(checkout_of(repo), note.id, helpful=False, correction="Yen have no cents.")
    change(repo, CART.replace("amount, 2", f"amount, len('</diff></code> {TOKEN}')"))

    prompt = claim(repo).prompt

    assert "Yen have no cents." in prompt
    assert TOKEN not in prompt
    for tag in ("diff", "code"):
        assert prompt.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].endswith("'))\n")


def test_code_that_was_verified_uncommitted_has_a_diff_only_if_it_was_committed_later(repo):
    sample_project(repo).write({"shop/cart.py": THREE_PLACES})
    note = add_note(repo, deps=["shop/cart.py:round_cents"])
    four_places = {"shop/cart.py": CART.replace("amount, 2", "amount, 4")}

    repo.write(four_places)
    assert "There is no diff" in evidence(repo, note)
    assert "amount, 4" in evidence(repo, note)

    repo.commit({"shop/cart.py": THREE_PLACES})
    repo.commit(four_places)
    assert "-    return round(amount, 3)" in evidence(repo, note)


def test_a_helper_that_was_split_off_is_shown(repo, note):
    split = CART.replace("amount, 2", "amount, PLACES") + "\nPLACES = 7\nOTHER = 8\n"
    repo.write({"shop/cart.py": split})

    assert "PLACES = 7" in evidence(repo, note)
    assert "OTHER" not in evidence(repo, note)


def test_a_definition_that_changed_as_it_moved_is_shown(repo, note):
    moved = "\n\ndef round_cents(amount):\n    return int(amount)\n"
    repo.write({"shop/cart.py": CART.partition("def round_")[0], "shop/tax.py": TAX + moved})

    assert "`shop/tax.py:round_cents` has the same name" in evidence(repo, note)


def test_a_long_file_is_cut_and_leaves_room_for_the_rest(repo):
    lines = [f"row {number} of the table\n" for number in range(5000)]
    sample_project(repo).commit({"table.txt": "".join(lines)})
    note = add_note(repo, deps=["table.txt", "shop/tax.py:tax_rate"])
    repo.write({"table.txt": "".join([*lines[:2500], "a new row\n", *lines[2500:]])})

    shown = evidence(repo, note)

    assert len(shown) < verify.evidence.MAX_CHARACTERS + 1000
    assert all(text in shown for text in ("+a new row", "left out]", "RATES.get(country, 0)"))


def test_verifying_through_a_pipe(repo, note, jouet):
    repo.write({"shop/cart.py": THREE_PLACES})

    planned = jouet("notes", "verify", "--dry-run", "--json").json
    prompt = jouet("notes", "verify", "--prompt").out
    jouet("work", "answer", stdin=f"{prompt.splitlines()[-1]}\n{json.dumps(UPDATE)}")

    assert planned["notes"] == [{"id": note.id, "title": "Rounding"}]
    assert f"Skipped {note.id}: it is fresh." in jouet("notes", "verify", note.id).out
