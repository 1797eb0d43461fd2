import json

import msgspec
import pytest

import gitstate
from jouet.base.errors import Precondition
from jouet.notes import answer as block
from jouet.notes import editing, feedback, merging, serving, store
from jouet.notes.learning import stale_notes, untold_counts
from jouet.notes.learning.behaviors import listing, writing
from jouet.notes.record import Objection
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import CART, add_note, add_notes, caller_in, checkout_of, sample_project

TITLE = "A cart never holds more than its limit of items"
BODY = "shop/cart.py:Cart.add_item refuses an item once the cart is full."
GUARD = """\
        if len(self.items) >= MAX_ITEMS:
            raise ValueError("the cart is full")
"""
UNGUARDED = {"shop/cart.py": CART.replace(GUARD, "")}
LIMITS = "def check_room(items):\n    if len(items) >= 100:\n        raise ValueError('full')\n"
EXTRACTED = {
    "shop/cart.py": CART.replace(GUARD, "        check_room(self.items)\n"),
    "shop/limits.py": LIMITS,
}
BROKEN = {"verdict": "broken", "reason": "Nothing limits the items."}
REVISED = BROKEN | {"title": "A cart has no limit", "body": "Cart.add_item takes any item."}


@pytest.fixture
def behavior(repo):
    typed = json.dumps({"title": TITLE, "body": BODY})
    return writing.add(checkout_of(sample_project(repo)), typed, fixed=True)[0].note


def stored(repo, note):
    return store.get(checkout_of(repo), note.id)


def status(repo):
    return listing.behaviors(caller_in(repo))[0].status


def check(repo, reply):
    assert stale_notes.queue(checkout_of(repo)).items
    return answer_next(repo, reply, "behavior")


def test_a_violation_is_called_out_wherever_the_code_is_as_it_was_judged(repo, behavior):
    caller = caller_in(repo)

    def at_edit():
        return block.render(
            serving.at_edit(caller, serving.rules_on(caller, ["shop/cart.py"]), "s")
        )

    assert TITLE in at_edit()
    repo.write(UNGUARDED)
    prompt, _ = check(repo, BROKEN)

    assert "the cart is full" in prompt and "Don't rewrite the behavior" in prompt
    assert stored(repo, behavior).body == BODY
    assert f"violated (fixed behavior: {TITLE})" in untold_counts.take(caller)
    banner = "VIOLATED, the code here no longer upholds it: Nothing limits the items."
    assert banner in at_edit() and at_edit() == ""
    assert banner in block.render(serving.orient(caller, TITLE, session="t", via="prompt"))
    assert stale_notes.queue(checkout_of(repo)).items == []

    repo.write({"shop/cart.py": CART.replace(GUARD, "        print(price)\n")})
    assert status(repo) == "stale"
    repo.write({"shop/cart.py": CART})
    assert status(repo) == "fresh"
    repo.write(UNGUARDED)
    assert status(repo) == "violated"
    editing.confirm(checkout_of(repo), [behavior.id])
    assert status(repo) == "fresh"


def test_a_violation_is_revised_once_origin_has_it(repo, behavior):
    clone = repo.clone("clone")
    clone.git("fetch", "origin", "refs/jouet/notes:refs/jouet/notes")
    clone.commit(UNGUARDED)
    check(clone, BROKEN)
    assert status(clone) == "violated"

    repo.git("pull", clone.path, "HEAD")
    clone.git("fetch")
    prompt, _ = check(clone, REVISED)

    note = stored(clone, behavior)
    assert "This change is merged" in prompt
    assert (note.title, note.body, note.fixed) == (REVISED["title"], REVISED["body"], True)
    assert (note.history[-1].title, note.history[-1].body) == (TITLE, BODY)
    assert status(clone) == "fresh"


def test_code_older_than_a_behavior_never_revises_it(repo):
    sample_project(repo).commit(UNGUARDED)
    feature = repo.add_worktree("feature")
    feature.commit({"shop/cart.py": CART})
    add_note(feature, TITLE, BODY, [], "behavior")

    with pytest.raises(Precondition, match="title: can change only when merged"):
        check(repo, REVISED)


def test_a_behavior_whose_files_were_deleted_and_merged_is_kept(repo, behavior):
    (repo / "shop/cart.py").unlink()
    repo.commit()
    check(repo, BROKEN)

    assert status(repo) == "violated" and stale_notes.queue(checkout_of(repo)).items == []


def test_a_behavior_follows_a_refactoring(repo, behavior):
    repo.write({"shop/cart.py": CART.replace("is full", "has no room")})
    check(repo, {"verdict": "holds", "reason": "Only the message changed."})
    assert status(repo) == "fresh"

    repo.write(EXTRACTED)
    deps = ["shop/cart.py:Cart.add_item", "shop/limits.py:check_room"]
    prompt, _ = check(repo, {"verdict": "moved", "reason": "It was extracted.", "deps": deps})

    note = stored(repo, behavior)
    assert LIMITS in prompt
    assert [dep.pointer for dep in note.deps] == deps and note.body == BODY
    assert "It was extracted." in note.history[-1].why and status(repo) == "fresh"


def test_a_bad_or_late_reply_changes_nothing(repo, behavior):
    repo.commit(UNGUARDED)
    stale_notes.queue(checkout_of(repo))
    assignment = claim(repo)
    refused = {
        "verdict": BROKEN | {"verdict": "invalid"},
        "body: must say": BROKEN,
        "doesn't define nowhere": BROKEN | {"body": "See shop/cart.py:nowhere."},
        r"deps\[0\]": BROKEN | {"verdict": "moved", "deps": ["shop/cart.py:nowhere"]},
        "reason: holds a secret": REVISED | {"reason": "ghp_" + "a1B2c3D4e5F6" * 3},
        "unknown field `fixed`": REVISED | {"fixed": False},
    }
    for complaint, reply in refused.items():
        with pytest.raises(Precondition, match=complaint):
            answer(repo, assignment, reply)

    repo.write(EXTRACTED)
    assert answer(repo, assignment, REVISED).result == "dropped"
    assert stored(repo, behavior) == behavior


def test_feedback_never_retires_a_behavior(repo, behavior):
    for _ in range(3):
        feedback.give(checkout_of(repo), behavior.id, helpful=False, correction="It doesn't.")

    assert status(repo) == "fresh"
    assert stored(repo, behavior).history[-1].why == "correction: It doesn't."


def test_a_broken_card_is_never_served_and_none_can_be_typed(repo):
    note = add_note(sample_project(repo))
    with pytest.raises(Precondition, match="can't be written by hand"):
        add_note(repo, kind="skill")
    with pytest.raises(Precondition, match="can't be written by hand"):
        editing.edit(checkout_of(repo), note, {"kind": "skill"})
    objections = (Objection(note.created_at, "Its script is gone.", "other code"),)
    card = msgspec.structs.replace(note, kind="skill", objections=objections)
    store.change(checkout_of(repo), lambda _: {card.id: card}, "Break it")

    assert serving.orient(caller_in(repo), card.title, via="cli").notes == ()
    assert serving.lookup(caller_in(repo), "", kind="skill").notes == ()
    assert "BROKEN" in block.render(serving.lookup(caller_in(repo), card.id))


def test_a_merge_keeps_objections_and_phrasings_only_with_their_text(repo, behavior):
    def side(**fields):
        return msgspec.json.decode(msgspec.json.encode(msgspec.structs.replace(behavior, **fields)))

    def merged(ours, theirs):
        conflict = gitstate.Conflict(id="n", base=side(), ours=ours, theirs=theirs)
        return merging.resolve(conflict)["n"]

    one, two = (Objection(behavior.created_at, "No.", code) for code in "12")
    objected = side(objections=(one,), phrasings=("how many items",))

    both = merged(objected, side(objections=(two,)))
    assert [each["code"] for each in both["objections"]] == ["1", "2"] and both["phrasings"]
    rewritten = merged(objected, side(body="There is no limit."))
    assert rewritten["fixed"] and not {"objections", "phrasings"} & rewritten.keys()


def test_behaviors_from_the_command_line(repo, jouet):
    rule = add_note(sample_project(repo))
    add_notes(repo, [{"kind": "behavior", "title": f"B{n}", "body": BODY} for n in range(8)])
    typed = json.dumps({"title": TITLE, "body": f"{BODY}\n```\n# no heading"})

    jouet("notes", "behavior", "add", "-", "--fixed", stdin=typed)
    assert "is a mutable behavior" in jouet("notes", "behavior", "promote", rule.id).out

    found = jouet("lookup", "--kind", "behavior", "--json").json["notes"]
    assert len(found) == 10 and (found[0]["title"], found[0]["fixed"]) == (TITLE, True)
    jouet("notes", "behavior", "md", "--output", "SYSTEM.md")
    page = (repo / "SYSTEM.md").read_text()
    assert page.index(TITLE) < page.index("> # no heading") < page.index("## Mutable behaviors")
