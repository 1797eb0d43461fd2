"""Code notes on the page."""

import re

from jouet.notes import listing, serving
from jouet.ui.tabs import notes
from tests.support.notes import CART, add_notes, caller_in, sample_project, typed_note
from tests.ui.conftest import words
from tests.ui.scenes import fresh_and_stale_notes


def listed(response):
    return re.findall(r'class="title" href="[^"]*/notes/(\w+)"', response.text)


def test_a_search_finds_what_lookup_finds(page, repo):
    fresh, _ = fresh_and_stale_notes(repo)

    for query in ("tax", "rounded totals", fresh.id[:6], 'NEAR("', "zebra"):
        found = serving.lookup(caller_in(repo), query)
        assert listed(page.get("notes", params={"q": query})) == [note.id for note in found.notes]


def test_stale_notes_come_first_and_say_what_changed(page, repo):
    fresh, stale = fresh_and_stale_notes(repo)

    assert listed(page.get("notes")) == [stale.id, fresh.id]
    assert "shop/cart.py:Cart.total changed" in words(page.get("notes?status=stale"))
    assert "+ return round_cents(net * (2 +" in words(page.get(f"notes/{stale.id}"))


def test_no_note_is_lost_between_pages(page, repo):
    sample_project(repo)
    stored = add_notes(
        repo, [typed_note(f"Fact {n}", f"{n} is") for n in range(notes.PER_PAGE + 1)]
    )

    both = listed(page.get("notes")) + listed(page.get("notes?page=2"))

    assert sorted(both) == sorted(note.id for note in stored)


def test_a_note_on_code_that_is_gone_cannot_be_confirmed(page, repo):
    _, stale = fresh_and_stale_notes(repo)
    (repo / "shop/cart.py").unlink()

    assert ">Confirm<" not in page.get(f"notes/{stale.id}").text
    refused = page.post(f"notes/{stale.id}/confirm", data=form(page, stale))
    assert "rests on code that is gone" in words(refused)


def form(page, note):
    hidden = r'type="hidden" name="(\w+)" value="(\w+)"'
    return dict(re.findall(hidden, page.get(f"notes/{note.id}").text))


def test_code_that_changed_after_its_diff_was_shown_is_not_confirmed(page, repo):
    _, stale = fresh_and_stale_notes(repo)
    shown = form(page, stale)
    repo.write({"shop/cart.py": CART.replace("net * (1 +", "net * (3 +")})

    said = words(page.post(f"notes/{stale.id}/confirm", data=shown))

    assert "Nothing was confirmed" in said and "net * (3 +" in said
    assert listing.shown(caller_in(repo), stale.id).verdict.status == "stale"


def test_a_form_acts_once_and_its_result_is_shown_once(page, repo):
    fresh, _ = fresh_and_stale_notes(repo)
    shown = form(page, fresh)

    answers = [page.post(f"notes/{fresh.id}/archive", data=shown) for _ in range(2)]
    page.post(f"notes/{fresh.id}/restore", data=form(page, fresh))
    page.post(f"notes/{fresh.id}/archive", data=shown)

    assert all("It is kept, and no longer served" in words(answer) for answer in answers)
    assert "It is kept" not in words(page.get(str(answers[1].url)))
    assert not listing.shown(caller_in(repo), fresh.id).note.archived


def test_an_unknown_status_is_named(page):
    refused = page.get("notes?status=mouldy")

    assert refused.status_code == 400
    assert "mouldy" in words(refused)
