import pytest

from jouet.base.errors import Precondition
from jouet.notes import checking, index, serving, store, usage
from jouet.notes.learning.behaviors import drafting, listing, writing
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import CART, add_note, caller_in, checkout_of, sample_project

DESIGN = "# Design\n\nA full `Cart` takes nothing more.\nOnly the result goes to round_cents.\n"
DRAFT = {
    "title": "A full cart takes no more items",
    "body": "Adding to a full cart raises an error.",
    "deps": ["shop/cart.py:Cart.add_item"],
}


@pytest.fixture
def designed(repo):
    sample_project(repo).commit({"docs/design.md": DESIGN, "docs/adr/1.md": "Be kind.\n"})
    return repo


def draft(repo, *drafts):
    assert drafting.queue(checkout_of(repo)).items
    prompt, _ = answer_next(repo, {"behaviors": drafts}, "draft")
    return prompt, listing.candidates(caller_in(repo)).drafts


def test_a_draft_counts_only_once_it_is_accepted(designed):
    caller = caller_in(designed)
    prompt, [drafted] = draft(designed, DRAFT)
    rule = add_note(designed, "Prices are in euros", "Not in cents.", DRAFT["deps"])

    assert "shop/cart.py:Cart.add_item\n" in prompt and "def round_cents" in prompt
    assert "is_exempt" not in prompt and drafted.source.startswith("doc docs/design.md@")
    assert rule.links == () and listing.behaviors(caller) == []
    assert drafted.id not in [note.id for note in serving.lookup(caller, DRAFT["title"]).notes]
    assert [note.id for note in serving.rules_on(caller, ["shop/cart.py"])] == [rule.id]
    assert [note.id for note in index.using(caller, checking.check_notes)] == [rule.id]

    designed.write({"docs/design.md": "\ufeff" + DESIGN.replace("\n", "\r\n")})
    plan = drafting.queue(checkout_of(designed))
    assert plan.items == [] and list(plan.skipped) == ["docs/adr/1.md"]
    assert writing.accept(checkout_of(designed), drafted.id, fixed=True).links == (rule.id,)
    assert serving.orient(caller, DRAFT["title"], via="cli").notes[0].fixed


def test_a_teammate_who_has_the_notes_does_not_read_the_document_again(designed):
    draft(designed, DRAFT)
    clone = designed.clone("clone")
    clone.git("fetch", "origin", "refs/jouet/learned:refs/jouet/learned")

    assert drafting.queue(checkout_of(clone)).items == []


def test_a_draft_is_refused_once_its_code_or_document_has_changed(designed):
    _, [drafted] = draft(designed, DRAFT)

    designed.write({"shop/cart.py": CART.replace(">= MAX", "> MAX")})
    with pytest.raises(Precondition, match=r"Cart\.add_item \(changed\)"):
        writing.accept(checkout_of(designed), drafted.id, fixed=False)
    designed.write({"shop/cart.py": CART, "docs/design.md": DESIGN + "Or so we thought.\n"})
    with pytest.raises(Precondition, match=r"docs/design\.md has changed"):
        writing.accept(checkout_of(designed), drafted.id, fixed=False)

    _, drafts = draft(designed, DRAFT | {"title": "A cart has a limit"})
    assert [each.title for each in drafts] == ["A cart has a limit"]


def test_a_reply_that_oversteps_is_refused_whole(designed):
    drafting.queue(checkout_of(designed))
    assignment = claim(designed)
    refused = {
        r"behaviors\[1\].deps\[0\]": [DRAFT, DRAFT | {"deps": ["shop/tax.py:is_exempt"]}],
        "doesn't define nowhere": [DRAFT | {"body": "See shop/cart.py:nowhere."}],
        "the limit is 8": [DRAFT] * 9,
        "unknown field `fixed`": [DRAFT | {"fixed": True}],
    }
    for complaint, drafts in refused.items():
        with pytest.raises(Precondition, match=complaint):
            answer(designed, assignment, {"behaviors": drafts})

    assert store.read(checkout_of(designed)) == {}


def test_propose_lists_first_the_rules_that_sessions_acted_on(designed, jouet):
    idle, used = add_note(designed), add_note(designed, "Tax comes last")
    usage.assessed(caller_in(designed), "session", used.id, "confirmed")

    said = jouet("notes", "behavior", "propose", "design.md", cwd=designed / "docs").out

    assert said.index("Tax comes last (acted on in 1 session)") < said.index(idle.title)
    assert "1 item queued for a model" in said


def test_only_a_rule_that_is_true_today_is_promoted(designed):
    guide, rule = add_note(designed, kind="howto"), add_note(designed)
    designed.write({"shop/cart.py": CART.replace("(1 + ", "(2 + ")})

    with pytest.raises(Precondition, match="only a rule"):
        writing.promote(checkout_of(designed), guide.id, fixed=False)
    with pytest.raises(Precondition, match="has changed"):
        writing.promote(checkout_of(designed), rule.id, fixed=False)
