import subprocess

import pytest

from tests.support.notes import CART, PROJECT, TAX, add_note, sample_project
from tests.support.verdicts import settle, verdict_on

CLASS = CART[CART.index("class Cart") : CART.index("def round_cents")]
WITHOUT_CLASS = CART.replace(CLASS, "from shop.basket import Cart\n")
ROUND = CART[CART.index("def round_cents") :]
GONE = "stale: shop/cart.py:Cart.total (symbol not found)"


@pytest.fixture
def note(repo):
    return add_note(sample_project(repo))


def test_a_renamed_file_is_followed_before_and_after_git_hears_of_it(repo):
    note = add_note(sample_project(repo), deps=["shop/cart.py:Cart.total", "Makefile"])
    (repo / "shop/cart.py").rename(repo / "shop/basket.py")
    (repo / "Makefile").rename(repo / "GNUmakefile")
    followed = "fresh -> shop/basket.py -> GNUmakefile"

    assert verdict_on(repo, note) == followed
    repo.git("add", "--all")
    assert verdict_on(repo, note) == followed
    repo.commit()
    assert verdict_on(repo, note) == followed

    repo.git("mv", "shop", "store")
    repo.commit({"GNUmakefile": PROJECT["Makefile"] + "lint:\n"})
    assert (
        verdict_on(repo, note) == "stale: GNUmakefile (changed) -> store/basket.py -> GNUmakefile"
    )


def test_a_file_both_renamed_and_changed_is_reported_at_its_new_path(repo, note):
    (repo / "shop/cart.py").unlink()
    repo.write({"shop/basket.py": CART.replace("1 + tax", "1 - tax")})

    expected = "stale: shop/basket.py:Cart.total (changed) -> shop/basket.py"
    assert verdict_on(repo, note) == expected


def test_a_definition_that_moved_unchanged_is_followed(repo, note):
    repo.write({"shop/cart.py": WITHOUT_CLASS, "shop/tax.py": TAX + CLASS})
    assert verdict_on(repo, note, follow=False) == GONE
    assert verdict_on(repo, note) == "fresh -> shop/tax.py"

    repo.commit()
    repo.commit({"shop/cart.py": WITHOUT_CLASS + "total = 0\n"})
    assert verdict_on(repo, note, follow=False) == "fresh -> shop/tax.py"
    assert verdict_on(repo, note) == "fresh -> shop/tax.py"
    assert verdict_on(repo.clone("shallow", "--depth=1"), note) == "fresh -> shop/tax.py"

    repo.write({"shop/tax.py": TAX + CLASS.replace("1 + tax", "1 - tax")})
    assert verdict_on(repo, note, follow=False).startswith("stale")
    assert verdict_on(repo, note).startswith("stale")


def test_a_copy_that_was_there_before_does_not_stand_in_for_the_original(repo, note):
    repo.commit({"vendor/cart.py": CART})

    repo.write({"shop/cart.py": WITHOUT_CLASS, "vendor/cart.py": CART + "EDITED = 1\n"})
    assert verdict_on(repo, note) == GONE
    repo.commit()
    assert verdict_on(repo, note) == GONE


def test_something_trivial_is_followed_only_if_it_came_as_the_original_went(repo):
    note = add_note(sample_project(repo), deps=["shop/cart.py:round_cents"])
    other = repo.add_worktree("other")
    removal, arrival = {"shop/cart.py": CART.replace(ROUND, "")}, {"shop/money.py": ROUND}

    repo.commit(removal | arrival)
    other.commit(removal)
    other.commit(arrival)

    assert verdict_on(repo, note) == "fresh -> shop/money.py"
    assert verdict_on(other, note) == "stale: shop/cart.py:round_cents (symbol not found)"


def test_a_method_does_not_stand_in_for_a_function_of_its_name(repo):
    note = add_note(sample_project(repo), deps=["shop/cart.py:round_cents"])
    repo.write({"shop/cart.py": "class Money:\n " + ROUND})

    assert verdict_on(repo, note) == "stale: shop/cart.py:round_cents (symbol not found)"


@pytest.mark.parametrize("home_to_be", ["shop/tax.py", "new/empty/basket.py"])
def test_a_search_is_repeated_only_when_the_worktree_changes(repo, note, monkeypatch, home_to_be):
    def without_git():
        settle()
        verdict_on(repo, note)
        with monkeypatch.context() as patch:
            patch.delattr(subprocess, "run")
            return verdict_on(repo, note)

    (repo / "new/empty").mkdir(parents=True)
    repo.write({"shop/cart.py": WITHOUT_CLASS})
    assert without_git() == GONE

    repo.write({home_to_be: CLASS})
    assert without_git() == f"fresh -> {home_to_be}"


def test_without_git_a_move_is_stale_until_git_is_back(repo, note, monkeypatch):
    repo.git("mv", "shop/cart.py", "shop/basket.py")
    settle()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert verdict_on(repo, note) == "stale: shop/cart.py:Cart.total (file removed)"

    assert verdict_on(repo, note) == "fresh -> shop/basket.py"
