"""What holds on every page: text stays text, and it works by keyboard, in the dark, on a phone."""

from playwright.sync_api import expect

from jouet.rules import authoring
from jouet.ui.tabs import TABS
from jouet.wind.note import RuleDraft
from tests.support.notes import CART, add_note, caller_in, sample_project
from tests.ui.scenes import handoff, wind_note

HTML = '"></title></pre><img/src=x/onerror=alert(1)/id=planted><script>alert(2)</script>'
LONG = "unbroken" * 12


def pages_that_hold(text, repo):
    """Puts `text` wherever users' text goes, and returns the pages that show it."""
    sample_project(repo).git("switch", "-c", text)
    handoff(repo, text)
    repo.commit(message=text)
    wind_note(repo, noticed=f"`{text}` failed", draft=RuleDraft(text, text))
    note = add_note(repo, text, text, answers=[text])
    repo.write({"shop/cart.py": CART.replace("net = ", f"print('{text}'); net = ")})
    rule = authoring.draft({"message": text, "match": {"command": "pip", "args": [text]}})
    authoring.create(caller_in(repo), "name", rule, beside=repo.path, why=text)
    return ["overview", "overview/n1", "rules", "rules/name", "notes", f"notes/{note.id}"]


def test_html_in_a_note_a_command_or_a_branch_stays_text(browse, repo):
    paths = pages_that_hold(HTML, repo)
    tab = browse()

    for path in (*paths, f"notes?status={HTML}", f"notes?q={HTML}"):
        tab.goto(path)
        expect(tab.get_by_role("main")).to_contain_text(HTML)
        assert tab.locator("main img, body script").count() == 0

    expect(tab.get_by_label("Search the notes")).to_have_value(HTML)
    tab.get_by_role("button", name="Archive").click()
    expect(tab.get_by_role("status")).to_contain_text(HTML)


def test_nothing_scrolls_sideways_on_a_phone(browse, repo):
    paths = pages_that_hold(LONG, repo)
    tab = browse(viewport={"width": 360, "height": 740})

    for path in {*paths, *TABS}:
        assert tab.goto(path).ok
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path
        # A card would hide what overflows it.
        clipped = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
        assert tab.locator(".card").evaluate_all(clipped) == 0, path


def test_the_keyboard_reaches_every_tab_without_scripts(browse):
    tab = browse(java_script_enabled=False)
    focused = tab.locator(":focus")

    for place, label in enumerate(TABS.values()):
        tab.keyboard.press("Tab")
        expect(focused).to_have_text("Skip to the content")
        expect(focused).to_be_in_viewport()
        for _ in range(place + 2):
            tab.keyboard.press("Tab")
        expect(focused).to_have_css("outline-style", "solid")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        expect(tab.locator("header [aria-current=page]")).to_have_text(label)

    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("main")).to_be_focused()


def test_it_follows_the_systems_light_or_dark(browse):
    tab = browse()

    def brightness(scheme):
        tab.emulate_media(color_scheme=scheme)
        colour = tab.evaluate("getComputedStyle(document.documentElement).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    assert brightness("dark") < 40
    assert brightness("light") > 215
