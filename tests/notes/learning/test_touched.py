import json

import pytest

from jouet.base.errors import NotFound, Usage
from jouet.notes.learning.behaviors import writing
from jouet.notes.learning.touched import touched_notes
from tests.support.notes import CART, TAX, add_notes, checkout_of, sample_project, typed_note

HIGHER_TOTAL = {"shop/cart.py": CART.replace("(1 + ", "(2 + ")}
HIGHER_TAX = {"shop/tax.py": TAX.replace("country, 0)", "country, 1)")}


@pytest.fixture
def shop(repo):
    notes = [
        typed_note("total"),
        typed_note("make", "Tests stop early.", ["Makefile"]),
        typed_note("map", kind="map"),
    ]
    add_notes(sample_project(repo), notes)
    tax = {"title": "tax", "body": "shop/tax.py:tax_rate is 0 for an unknown country."}
    writing.add(checkout_of(repo), json.dumps(tax), fixed=True)
    return repo


def touches(repo, range=None):
    found = touched_notes(checkout_of(repo), range).notes
    return {note.title: [str(each) for each in note.changed] for note in found}


def test_each_form_of_range_has_its_two_sides(shop):
    feature = shop.add_worktree("feature")
    feature.commit(HIGHER_TOTAL)
    shop.commit(HIGHER_TAX)
    feature.write({"Makefile": "test:\n\tpytest\n"})

    assert touches(feature).keys() == {"total", "make"}
    assert touches(feature, "HEAD").keys() == {"make"}
    assert touches(feature, "main...").keys() == {"total"}
    assert list(touches(shop, "main..feature")) == ["tax", "total"]


def test_formatting_and_other_definitions_do_not_count(shop):
    edited = CART.replace("amount, 2", "amount, 3").replace("net = ", "# Net.\n        net  =  ")
    shop.write({"shop/cart.py": edited, "Makefile": "test:\n\tpytest -x\n"})

    assert touches(shop) == {}


def test_renames_and_deletions_count_and_so_do_later_changes_at_the_new_path(shop):
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    (shop / "Makefile").unlink()
    assert touches(shop) == {
        "total": ["shop/cart.py:Cart.total (removed)", "shop/basket.py:Cart.total (added)"],
        "make": ["Makefile (removed)"],
    }

    shop.commit()
    shop.write({"shop/basket.py": HIGHER_TOTAL["shop/cart.py"]})
    assert touches(shop) == {"total": ["shop/basket.py:Cart.total (changed)"]}


def test_a_range_is_never_an_option(shop):
    for range in ("--output=leak", "HEAD..--output=leak", "^HEAD", "nowhere...HEAD", "HEAD:shop"):
        with pytest.raises((Usage, NotFound)):
            touches(shop, range)
    assert shop.git("status", "--porcelain") == ""


def test_ci_fetches_the_notes_and_fails_on_a_fixed_behavior(shop, jouet):
    ci = shop.clone("ci")
    ci.commit(HIGHER_TOTAL)
    assert jouet("notes", "touched", "--strict", "--json", cwd=ci).json["notes"] == []
    ci.git("fetch", "origin", "+refs/jouet/notes:refs/jouet/notes")
    assert "## total (rule" in jouet("notes", "touched", "--strict", cwd=ci).out

    ci.commit(HIGHER_TAX)
    said = jouet("notes", "touched", "origin/main...HEAD", "--strict", cwd=ci, code=1).out
    assert said.startswith("## tax (FIXED behavior") and "is 0 for an unknown country" in said
