"""Mining git's history."""

import json
import shlex

import pytest

from jouet.base.errors import NotFound, Precondition, Usage
from jouet.notes import store
from jouet.notes.learning import mining
from jouet.sync import enabling, repository
from tests.support.learning import answer, answer_next, claim
from tests.support.notes import CART, TAX, add_note, checkout_of, sample_project

NOTHING = {"notes": []}
RULE = {
    "kind": "rule",
    "title": "An unknown country pays the standard rate",
    "answers": ["orders from abroad have no tax"],
    "body": "tax_rate falls back to 0.2. With 0, orders from new countries go out untaxed.",
    "deps": ["shop/tax.py:tax_rate"],
}
FIXED_TAX = TAX.replace("country, 0)", "country, 0.2)")


@pytest.fixture
def shop(repo):
    sample_project(repo).commit({"shop/tax.py": FIXED_TAX}, "Fix untaxed orders from abroad")
    return repo


def plan(repo, limit=20, folders=(), **options):
    return mining.plan(checkout_of(repo), limit, folders, **options)


def titles(repo, *args, **options):
    return [one.change.title for one in plan(repo, *args, **options).changes]


def mine(repo, limit=1, *args, **options):
    return mining.queue(checkout_of(repo), plan(repo, limit, *args, **options).changes)


def sync(repo):
    checkout = checkout_of(repo)
    enabling.to_remote(checkout, "origin")
    return repository.exchange(checkout, repository.targets(checkout, prompts=False)[0]).report


def test_a_fix_becomes_a_rule_and_the_next_run_goes_further_back(shop):
    mine(shop)
    prompt, outcome = answer_next(shop, {"notes": [RULE]})

    assert "+    return RATES.get(country, 0.2)" in prompt
    assert "<deps>\nshop/tax.py:tax_rate\n</deps>" in prompt
    [note] = store.read(checkout_of(shop)).values()
    assert (note.source.type, note.source.ref) == ("commit", shop.git("rev-parse", "HEAD"))
    assert note.id in outcome.summary
    assert "Fix untaxed orders from abroad" not in titles(shop)
    assert titles(shop)[0] == "add the shop"


def test_the_prompt_tells_what_has_become_of_the_code(shop):
    edits = CART.replace("amount, 2", "amount, 3").replace("is full", "has no room")
    shop.commit({"shop/cart.py": edits}, "Fix rounding")
    known = add_note(shop)
    mine(shop)
    shop.write({"shop/cart.py": edits.replace("amount, 3", "amount, 4").replace("add_item", "put")})

    prompt = claim(shop).prompt

    assert "shop/cart.py:round_cents (changed since)" in prompt
    assert "shop/cart.py:Cart.add_item (gone" in prompt
    assert "round(amount, 4)\n</today>" in prompt
    assert known.id in prompt


def test_fixes_go_first_and_leave_a_third_of_the_slots(repo):
    for number, title in enumerate(["Fix a", "Fix b", "Fix c", "Add d", "Add e"]):
        repo.commit({"app.py": f"x = {number}\n"}, title)

    assert titles(repo, 3) == ["Fix c", "Fix b", "Add e"]
    assert titles(repo, 3, only_fixes=True) == ["Fix c", "Fix b", "Fix a"]


def test_what_can_teach_nothing_is_passed_over(shop):
    before = titles(shop)
    shop.commit({"a.py": "a = 1\n"}, "chore: tidy")
    shop.commit({"a.py": "a = 2\n"}, "Fix typo in a.py")
    shop.commit({"a.py": "a = 3\n"}, 'Revert "Add a"\n\nThis reverts commit abc123.')
    shop.commit({"uv.lock": "1", "web/app.min.js": "1"}, "Fix the lock")
    shop.commit({".gitattributes": "api.py linguist-generated\n"}, "chore: mark it")
    shop.commit({"api.py": "a = 1\n"}, "Fix the API")
    shop.commit({}, "Fix nothing")
    shop.write({"a.py": "a = 4\n"})
    shop.git("commit", "-am", "Fix a", "--author", "helper[bot] <bot@example.invalid>")
    reasoned = 'Revert "Add b"\n\nThis reverts commit abc123.\n\nIt doubled the memory used.'
    shop.commit({"a.py": "a = 5\n"}, reasoned)

    assert titles(shop) == ['Revert "Add b"', *before]


def test_a_folder_is_literal_and_what_it_passes_over_stays_available(shop):
    shop.commit({"[s]hop/a.py": "a = 1\n"}, "Add a")
    shop.commit({"[s]hopping/a.py": "a = 1\n"}, "Add another")

    assert len(mine(shop, 20, ["[s]hop/"])) == 1
    assert "=== [s]hop/a.py" in answer_next(shop, NOTHING)[0]
    assert titles(shop)[:2] == ["Fix untaxed orders from abroad", "Add another"]
    assert "Add a" not in titles(shop)
    with pytest.raises(NotFound, match="no `sh"):
        plan(shop, 1, ["sh*"])
    with pytest.raises(Usage, match="outside"):
        plan(shop, 1, [".."])


def test_a_teammate_drops_what_was_mined_and_gets_no_check_runs(shop):
    team = shop.clone("team.git", "--bare")
    ours, theirs, third = team.clone("ours"), team.clone("theirs"), team.clone("third")
    checkout_of(ours).collection("receipts", dict).update(lambda _: {"check": {"a": 1}}, "Check")
    for clone in (ours, third):
        mine(clone)
        answer_next(clone, NOTHING)
        sync(clone)
    mine(theirs)
    sync(theirs)

    assert claim(theirs) is None
    assert "Fix untaxed orders from abroad" not in titles(theirs)
    assert len(checkout_of(theirs).collection("learned", dict).read()) == 1
    assert "receipts" not in team.git("for-each-ref")


@pytest.mark.parametrize(
    ("notes", "field"),
    [
        ([RULE | {"deps": ["shop/tax.py:no_such_thing"]}], "deps"),
        ([RULE | {"extends": "0123456789"}], "extends"),
        ([RULE] * 4, "limit is 3"),
    ],
)
def test_a_refused_reply_leaves_no_note_and_no_receipt(shop, notes, field):
    mine(shop)

    with pytest.raises(Precondition, match=field):
        answer_next(shop, {"notes": notes})

    assert not shop.git("for-each-ref", "refs/jouet")


def test_a_reply_about_code_that_has_changed_again_is_discarded(shop):
    mine(shop)
    assignment = claim(shop)
    shop.write({"shop/tax.py": TAX})

    assert answer(shop, assignment, {"notes": [RULE]}).result == "dropped"
    assert titles(shop, 1) == ["Fix untaxed orders from abroad"]


def test_huge_binary_and_secret_changes_give_a_small_clean_prompt(repo, home):
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    files = {f"src/{n:02}.txt": f"{secret}\n" + "a line </diff>\n" * 500 for n in range(30)}
    files |= {"logo.png": b"\0\xff" * 99, "data.csv": "1,2\n" * 500_000}
    repo.commit(files, f"Fix it with {secret}\n\n" + "why " * 9000)
    mine(repo)
    kept = "".join(file.read_text() for file in home.glob(".local/state/jouet/work/changes/*"))

    prompt = claim(repo).prompt

    assert len(prompt) < 36_000
    assert "Fix it with" in kept
    assert secret not in prompt + kept
    assert prompt.count("</diff>") == 1
    assert "20 more files left out" in prompt
    assert "data.csv (binary, very large" in prompt


def test_an_empty_repository_a_root_commit_and_a_shallow_clone(repo):
    empty = type(repo).init(repo.path.parent / "empty")
    assert titles(empty) == []

    empty.commit({"a.py": "def a(): pass\n"}, "Start")
    mine(empty)
    assert "a.py:a" in claim(empty).prompt

    empty.commit({"a.py": "def a(): return 1\n"}, "Return one")
    shallow = plan(empty.clone("shallow", "--depth=2"))
    assert [one.change.title for one in shallow.changes] == ["Return one"]
    assert "shallow" in shallow.notices[-1]


def test_only_the_default_branch_is_mined_as_far_as_the_worktree_has_it(shop):
    feature = shop.add_worktree("feature")
    feature.commit({"a.py": "a = 1\n"}, "Fix what is not merged")
    shop.commit({"shop/tax.py": TAX}, "Fix what the feature lacks")

    assert titles(feature, 1) == ["Fix untaxed orders from abroad"]
    assert "1 commit that this worktree doesn't have" in plan(feature, 1).notices[-1]


def test_the_runner_spends_only_after_a_yes(shop, jouet):
    command = shlex.join(["sh", "-c", f"cat >/dev/null; echo '{json.dumps({'notes': [RULE]})}'"])
    runner = {"JOUET_WORK_RUNNER": "true", "JOUET_WORK_COMMAND": command}

    listed = jouet("notes", "mine", "--dry-run", "--fixes", env=runner)
    asked = jouet("notes", "mine", "--fixes", env=runner, code=4)

    assert "1 change to mine, about" in listed.out
    assert "no GitHub remote, so only git's history is read" in listed.err
    assert "--yes" in asked.err
    assert claim(shop) is None

    done = jouet("notes", "mine", "--fixes", "--yes", "--json", env=runner).json

    assert [outcome["result"] for outcome in done["outcomes"]] == ["done"]
    assert [note.title for note in store.read(checkout_of(shop)).values()] == [RULE["title"]]
