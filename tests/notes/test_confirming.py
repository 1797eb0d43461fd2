import pytest
from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.notes import editing, store
from jouet.notes.code import Code
from jouet.notes.record import Archival, Retirement
from tests.support.notes import CART, TAX, add_note, checkout_of, sample_project
from tests.support.readonly import read_only
from tests.support.sandbox import BIN, run
from tests.support.verdicts import settle, verdict_on

CHANGED = CART.replace("1 + tax", "1 - tax")


def confirm(repo, *notes):
    return editing.confirm(checkout_of(repo), [note.id for note in notes])[0]


def test_a_note_is_checked_and_confirmed_on_one_branch_and_holds_on_both(repo, jouet):
    assert jouet("notes", "check", "--json").json == {"notes": []}
    note = add_note(sample_project(repo))
    put_away = add_note(repo, "Rates by country", "A table.", ["shop/tax.py:RATES"])
    archived = replace(put_away, archived=Archival(note.created_at, "unused"))
    store.change(checkout_of(repo), lambda _: {archived.id: archived}, "Archive")
    feature = repo.add_worktree("feature")
    head = feature.commit({"shop/cart.py": CHANGED})

    change = {"path": "shop/cart.py", "symbol": "Cart.total", "how": "changed"}
    assert jouet("notes", "check", "--json", cwd=feature).json == {
        "notes": [{"id": note.id, "title": note.title, "status": "stale", "changed": [change]}]
    }
    strict = jouet("notes", "check", "--strict", cwd=feature, code=1)
    assert "shop/cart.py:Cart.total (changed)" in strict.out

    jouet("notes", "confirm", note.id[:6], cwd=feature)

    note = store.get(checkout_of(repo), note.id)
    assert (verdict_on(feature, note), verdict_on(repo, note)) == ("fresh", "fresh")
    assert note.verified_commit == head


def test_a_warm_check_loads_no_git_or_parser_and_needs_to_write_nothing(repo, jouet, home):
    add_note(sample_project(repo))
    settle()
    jouet("notes", "check")
    imports = jouet("notes", "check", env={"PYTHONPROFILEIMPORTTIME": "1"}).err
    heavy = ("dulwich", "tree_sitter", "jouet.store.checkout", "jouet.notes.search")
    assert [name for name in heavy if name in imports] == []

    repo.write({"shop/cart.py": CHANGED})
    checked = run(*read_only(home), BIN / "jouet", "notes", "check", cwd=repo)
    assert checked.out.endswith("1 note: 1 stale\n")


def test_confirming_takes_up_a_move_and_the_old_branch_still_follows(repo):
    body = "shop/cart.py:round_cents keeps two places."
    note = add_note(sample_project(repo), body=body, deps=[])
    old = repo.add_worktree("old")
    (repo / "shop/cart.py").unlink()
    repo.write({"shop/basket.py": CART.replace("amount, 2", "amount, ndigits=2")})

    note = confirm(repo, note)

    assert note.body == "shop/basket.py:round_cents keeps two places."
    assert note.history[-1].body == body
    assert verdict_on(repo, note) == "fresh"
    assert verdict_on(old, note, follow=False) == "fresh -> shop/cart.py"


@pytest.mark.parametrize(
    ("text", "problem", "hint"),
    [
        (TAX.replace("def is_exempt", "def exempt"), "is gone: shop/tax.py:is_exempt", "edit"),
        (TAX.replace("is not None", "is not = None"), "doesn't parse", "syntax error"),
    ],
)
def test_nothing_is_confirmed_if_one_dep_is_gone_or_half_edited(repo, text, problem, hint):
    total = add_note(sample_project(repo))
    exempt = add_note(repo, "Who pays no tax", "A VAT number exempts.", ["shop/tax.py:is_exempt"])
    repo.write({"shop/cart.py": CHANGED, "shop/tax.py": text})
    before = store.read(checkout_of(repo))

    with pytest.raises(Precondition, match=problem) as refusal:
        confirm(repo, total, exempt)

    assert hint in refusal.value.hint
    assert store.read(checkout_of(repo)) == before


def test_confirming_brings_back_a_retired_note_and_forgets_only_the_oldest_version(repo):
    note = add_note(sample_project(repo))
    versions = tuple(f"{n:016x}" for n in range(editing.MAX_VERSIONS))
    retired = Retirement(note.created_at, "wrong", everywhere=True)
    worn = replace(note, retired=retired, deps=(replace(note.deps[0], hashes=versions),))
    checkout = checkout_of(repo)

    back = editing.confirmed(checkout, Code(checkout.caller), worn)

    assert verdict_on(repo, back) == "fresh"
    assert back.deps[0].hashes == (*versions[1:], *note.deps[0].hashes)
