"""`find` and `drilldown`."""

import pytest
from msgspec.structs import replace

from jouet.base.errors import NotFound, Usage
from jouet.notes import code_lookup, store
from jouet.notes.call_graph import MAX_CALLERS, MAX_FILES
from jouet.notes.record import Archival, Place
from tests.support.notes import CART, TAX, add_note, checkout_of, sample_project


@pytest.fixture
def shop(repo):
    return checkout_of(sample_project(repo))


def callers(found):
    return [(site.path, site.within) for site in found.callers]


def test_a_definition_comes_with_its_callers_callees_and_notes(repo, shop, jouet):
    note = add_note(repo)
    add_note(repo, "A cart can be full", "It then refuses.", ["shop/cart.py:Cart.add_item"])
    repo.write({"untracked.py": "def pay(cart):\n    return cart.total()  # total()\n"})

    found = jouet("notes", "find", "total", "--json", cwd=repo / "web").json

    (total,) = found["definitions"]
    assert (total["path"], total["symbol"]) == ("shop/cart.py", "Cart.total")
    assert total["lines"] == [[18, 20]]
    assert total["text"].startswith("    def total(self):")
    assert total["callees"] == ["sum", "round_cents", "tax_rate"]
    assert found["callers"] == [
        {"name": "total", "path": "untracked.py", "line": 2, "within": "pay"}
    ]
    assert [(one["id"], one["status"]) for one in found["notes"]] == [(note.id, "fresh")]
    jouet("notes", "find", "nowhere", code=3)


@pytest.mark.parametrize(
    "typed", ["Cart.total", "Cart::total", "Cart#total", "total()", "cart.py:Cart.total"]
)
def test_a_symbol_is_spelled_as_any_language_would(shop, typed):
    assert [one.symbol for one in code_lookup.find(shop, typed).definitions] == ["Cart.total"]


@pytest.mark.parametrize("typed", ["tot.*", "--help", "-Otouch", "[", "..", "../x.py:total", ":"])
def test_a_name_is_never_a_pattern_or_an_option(shop, typed):
    with pytest.raises(NotFound):
        code_lookup.find(shop, typed)


@pytest.mark.parametrize("typed", ["", "a\nb", "a\0", "x" * 501])
def test_what_cannot_be_a_name_is_refused(shop, typed):
    with pytest.raises(Usage):
        code_lookup.find(shop, typed)


def test_an_ignored_file_is_read_only_if_it_is_tracked(repo, shop):
    repo.write({".gitignore": "shop/\n", "shop/copy.py": TAX})
    assert [one.path for one in code_lookup.find(shop, "tax_rate").definitions] == ["shop/tax.py"]


def test_other_languages_are_read_too(shop):
    assert callers(code_lookup.find(shop, "retryRequest")) == [
        ("web/client.ts", "Client.fetchOrders")
    ]


def test_a_common_name_is_found_and_the_rest_is_counted(repo, shop):
    repo.write({f"a{n}.py": "tax_rate(1)\n" for n in range(MAX_FILES + 10)})

    found = code_lookup.find(shop, "tax_rate")

    assert [one.path for one in found.definitions] == ["shop/tax.py"]
    assert len(found.callers) == MAX_CALLERS
    assert "Left out: 51 more files that may call tax_rate." in code_lookup.render(found)


def test_long_code_is_cut_at_a_line_and_cannot_drive_the_terminal(repo, shop):
    repo.write({"long.py": "def long():\n    # \x1b[2J\n" + "    step()\n" * 2000})

    found = code_lookup.find(shop, "long")

    (long,) = found.definitions
    assert len(long.text.split("\n")) + long.lines_left_out == 2002
    assert f"({long.lines_left_out} lines left out)" in code_lookup.render(found)
    assert "\x1b" not in code_lookup.render(found)


def test_a_note_follows_its_code_to_another_file(repo, shop):
    note = add_note(repo, deps=["shop/tax.py:tax_rate"])
    repo.git("mv", "shop/tax.py", "shop/vat.py")

    for found in (code_lookup.find(shop, "tax_rate"), code_lookup.drilldown(shop, note.id)):
        assert [(one.path, one.notes) for one in found.definitions] == [("shop/vat.py", (note.id,))]


def test_an_archived_note_shows_what_is_left_of_its_code(repo, shop, jouet):
    note = add_note(repo, deps=["shop/cart.py:round_cents", "shop/tax.py:is_exempt", "Makefile"])
    archived = replace(note, archived=Archival(shop.now(), "unused"))
    store.change(shop, lambda _: {note.id: archived}, "archive")
    repo.write({"shop/tax.py": TAX.split("def is_exempt")[0]})
    repo.write({"shop/cart.py": CART.replace("amount, 2", "amount, 3")})

    found = code_lookup.drilldown(shop, note.id[:6])

    assert {one.symbol or one.path for one in found.definitions} == {"round_cents", "Makefile"}
    assert found.missing == (Place("shop/tax.py", "is_exempt"),)
    assert callers(found) == [("shop/cart.py", "Cart.total")]
    text = jouet("notes", "drilldown", note.id).out
    for expected in ("ARCHIVED", "STALE", "round(amount, 3)", "pytest -x", "no longer there"):
        assert expected in text
