"""Each action of the Overview, Rules and Notes tabs, by its button."""

import os

from playwright.sync_api import expect

from jouet.notes import listing
from jouet.wind.note import RuleDraft
from jouet.wind.notebook import Notebook
from tests.support.mise import mise_environment
from tests.support.notes import CART, caller_in
from tests.ui.scenes import RULE, fresh_and_stale_notes, settle_rules, wind_note
from tests.wind.ledgers import Ledger


def press(tab, name):
    tab.get_by_role("button", name=name).click()


def follow(tab, name):
    tab.get_by_role("link", name=name).click()


def says(tab, text):
    expect(tab.get_by_role("main")).to_contain_text(text)


def test_wind_notes_are_adopted_after_a_preview_or_dismissed(browse, repo, home):
    for kind in ("rule", "memory", "review"):
        wind_note(repo, kind)
    rule = home / ".config/jouet/rules/use-uv.toml"
    tab = browse()

    press(tab, "Dismiss r1")
    says(tab, "Dismissed r1.")
    follow(tab, "Adopt m1")
    says(tab, "changes no file")
    press(tab, "Adopt")
    follow(tab, "Adopt n1")
    says(tab, 'message = "Use uv."')
    assert not rule.parent.exists()
    tab.get_by_label("Name").fill("use-uv")
    press(tab, "Adopt")
    says(tab, "in warn mode")

    assert [n.state for n in Notebook(caller_in(repo)).all()] == ["adopted", "adopted", "dismissed"]

    rule.write_text(rule.read_text().replace("Use uv.", "Use uv, please."))
    follow(tab, "Rules")
    press(tab, "Record the edits")
    says(tab, "Recorded the edits.")
    settle_rules(repo)
    tab.reload()
    expect(tab.get_by_role("region", name="Effect")).to_contain_text("too early to say")
    follow(tab, "use-uv")
    says(tab, "Use uv, please.")


def test_a_rule_with_a_regular_expression_is_checked_and_measured(browse, repo, home):
    ledger = Ledger(home)
    ledger.now = 1.0
    ledger.ran("pip install x", sessions="aab")
    wind_note(repo, draft=RuleDraft("no-pip", RULE.replace('command = "pip"', 'text = "^pip"')))
    tab = browse()

    follow(tab, "Adopt n1")
    press(tab, "Adopt")
    expect(tab.get_by_role("status").first).to_contain_text("in warn mode.")
    settle_rules(repo)
    follow(tab, "Rules")

    says(tab, "3 of 3")


def test_a_task_goes_to_the_file_that_is_chosen(browse, repo):
    os.environ.update(mise_environment(os.environ), MISE_TRUSTED_CONFIG_PATHS=str(repo.path))
    wind_note(repo, "task")
    tab = browse()

    follow(tab, "Adopt t1")
    says(tab, 'run = "make test"')
    tab.get_by_label("File").select_option("shared")
    press(tab, "Adopt")

    says(tab, "Added to mise.toml.")
    assert "make test" in (repo / "mise.toml").read_text()


def test_a_note_is_found_confirmed_archived_and_restored(browse, repo):
    fresh, stale = fresh_and_stale_notes(repo)
    tab = browse("--tab", "notes")
    titles = tab.locator(".rows .title")

    follow(tab, "Stale 1")
    expect(titles).to_have_text([stale.title])
    follow(tab, stale.title)
    expect(tab.locator(".diff .added")).to_contain_text("net * (2 +")
    press(tab, "Confirm")
    says(tab, "Confirmed")
    assert listing.shown(caller_in(repo), stale.id).verdict.status == "fresh"

    follow(tab, "← Notes")
    tab.get_by_label("Search the notes").fill("unknown")
    tab.keyboard.press("Enter")
    expect(titles).to_have_text([fresh.title])
    press(tab, "Archive")
    says(tab, "No note matches")
    follow(tab, "Archived 1")
    press(tab, "Restore")
    follow(tab, "In use 1")
    follow(tab, fresh.title)
    says(tab, "Restored, after being archived: by hand.")


def test_a_double_click_acts_once_and_back_shows_no_old_banner(browse, repo):
    fresh_and_stale_notes(repo)
    tab = browse("--tab", "notes")

    spot = tab.get_by_role("button", name="Archive").first.bounding_box()
    tab.mouse.click(spot["x"] + 5, spot["y"] + 5)
    says(tab, "Archived “")
    spot = tab.get_by_role("button", name="Archive").first.bounding_box()
    tab.mouse.move(spot["x"] + 5, spot["y"] + 5)
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)
    follow(tab, "Archived 1")
    press(tab, "Restore")
    says(tab, "Restored “")
    tab.go_back()
    tab.go_back()

    says(tab, "In use 2")
    expect(tab.get_by_role("main")).not_to_contain_text("Archived “")


def test_confirming_code_that_has_changed_again_shows_the_new_diff(browse, repo):
    _, stale = fresh_and_stale_notes(repo)
    tab = browse("--tab", "notes")
    follow(tab, stale.title)
    repo.write({"shop/cart.py": CART.replace("net * (1 +", "net * (3 +")})

    press(tab, "Confirm")

    says(tab, "Nothing was confirmed")
    expect(tab.locator(".diff .added")).to_contain_text("net * (3 +")
