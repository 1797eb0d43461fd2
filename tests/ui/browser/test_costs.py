"""Savings, Report and Activity in a browser, with names that are full of HTML."""

from playwright.sync_api import expect

from tests.context.test_pulls import host, hub  # noqa: F401
from tests.support.github import PROJECT, github  # noqa: F401
from tests.support.learning import answer_next
from tests.support.transcripts import Claude
from tests.ui.costs import HTML, KEPT, SHORTER, guide, work

TITLE, SKILL, MODEL = (f"{word}{HTML}" for word in ("Deploys", "knitting", "model"))
PATIENCE_MS = 20_000


def settled(tab):
    """Once the refresh has ended well, and no name has become an element."""
    expect(tab.locator(".refreshing")).to_have_count(0, timeout=PATIENCE_MS)
    assert tab.locator("main img, body script, [role=alert]").count() == 0
    return tab.get_by_role("main")


def click(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).click()
    return settled(tab)


def opened(browse, name, **options):
    tab = browse("--tab", name, **options)
    settled(tab)
    return tab


def test_switching_off_dismissing_and_reverting(browse, repo, home):
    work(repo, home, title=TITLE, skill=SKILL)
    tab, settings = opened(browse, "savings"), repo / ".claude/settings.local.json"

    expect(click(tab, f"Dismiss {SKILL}")).to_contain_text(f"Dismissed {SKILL}")
    expect(click(tab, "MCP servers 2", "link").locator("tbody tr")).to_have_count(2)
    expect(click(tab, "Switch off weather", "link").locator(".added").first).to_be_visible()
    expect(click(tab, "Apply").locator("tbody tr")).to_have_count(2)
    assert "weather" in settings.read_text()

    expect(click(tab, "Activity", "link")).to_contain_text(f"Dismiss skill {SKILL}")
    expect(click(tab, "Revert decision 2", "link").locator(".removed").first).to_be_visible()
    click(tab, "Revert")
    assert not settings.exists()
    click(tab, "Revert decision 1", "link")
    click(tab, "Revert")
    expect(click(tab, "Savings", "link").get_by_label(f"Dismiss {SKILL}")).to_be_visible()


def test_shortening_a_stale_preview_and_removing(browse, repo, home):
    work(repo, home, title=TITLE)
    tab, file = opened(browse, "savings"), repo / "AGENTS.md"

    click(tab, f"Shorten {TITLE}")
    expect(click(tab, "queued to shorten", "link")).to_contain_text("waiting")
    answer_next(repo, {"section": f"## {TITLE}\n\n{SHORTER}"})
    click(tab, "Savings", "link")
    click(tab, f"Review {TITLE}", "link")
    click(tab, "Apply")
    assert SHORTER in file.read_text()

    click(tab, f"Remove {TITLE}", "link")
    file.write_text(guide(TITLE))
    tab.get_by_role("button", name="Apply").click()
    expect(tab.get_by_role("alert")).to_contain_text("has changed since the preview")
    click(tab, "Back to Savings", "link")
    click(tab, f"Remove {TITLE}", "link")
    click(tab, "Apply")
    assert file.read_text().strip() == KEPT.strip()


def test_opening_checking_and_closing_a_pull_request(browse, repo, home, hub):  # noqa: F811
    work(repo, home, title=TITLE)
    host(repo, PROJECT)
    tab = opened(browse, "savings")

    click(tab, f"Remove {TITLE}", "link")
    click(tab, "Preview as a pull request")
    expect(click(tab, "Push and open the pull request")).to_contain_text("pull request #1")
    expect(click(tab, "Check the pull requests")).to_contain_text("pending")
    click(tab, "Revert decision 1", "link")

    expect(click(tab, "Close the pull request").locator("tbody .pill")).to_have_text("closed")
    assert hub.pulls[0]["state"] == "CLOSED"


def test_the_reports_toggles_add_up(browse, repo, home):
    work(repo, home, model=MODEL, sessions=10)  # Enough for a pool of processes to read them.
    tab = opened(browse, "report")
    expect(tab.get_by_role("main")).to_contain_text(f"{MODEL}, so the dollars leave out")

    for name in ("Total", "Tokens", "Share", "12 weeks", "This repository"):
        main = click(tab, name, "link")

    expect(main.get_by_role("img", name="Share of tokens in total")).to_have_count(3)
    expect(main.locator(".legend").nth(1)).to_contain_text(MODEL)
    expect(click(tab, "← Earlier", "link")).to_contain_text("Nothing to report")
    expect(click(tab, "Later →", "link")).to_contain_text("in 10 sessions")


def test_a_refresh_keeps_the_readers_place(browse, repo, home):
    work(repo, home)
    tab, held = opened(browse, "report"), []
    Claude(home, cwd=repo.path).say("done").write()
    tab.route("**/*fresh=1*", lambda route: held.append(route))

    with tab.expect_request("**/*fresh=1*"):
        tab.reload()
    expect(tab.get_by_role("main")).to_contain_text("in 5 sessions")
    last = tab.get_by_role("region", name="By token type")
    last.focus()
    scrolled = tab.evaluate("scrollY")
    held[0].continue_()

    expect(settled(tab)).to_contain_text("in 6 sessions")
    expect(last).to_be_focused()
    assert tab.evaluate("scrollY") == scrolled > 0


LINES_OF_EACH_NUMBER = r"""main => {
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT), lines = {};
  while (walker.nextNode()) {
    const node = walker.currentNode, box = node.parentElement.closest(".stat, td");
    for (const found of box ? node.data.matchAll(/\$?\d[\d.,]*[kMB%]?/g) : []) {
      const range = new Range();
      range.setStart(node, found.index);
      range.setEnd(node, found.index + found[0].length);
      const overflows = range.getBoundingClientRect().right > box.getBoundingClientRect().right + 1;
      lines[found[0]] = Math.max(lines[found[0]] ?? 0, range.getClientRects().length + overflows);
    }
  }
  return lines;
}"""


def test_numbers_stay_whole_on_a_phone(browse, repo, home):
    work(repo, home)
    for _ in range(5):
        session = Claude(home, cwd=repo.path).shell("cat log", "x" * 50_000)
        for _ in range(8):
            session.say("done", tokens=(99_000, 0, 0, 1))
        session.write()
    tab = opened(browse, "savings", viewport={"width": 360, "height": 740})

    lines = settled(tab).evaluate(LINES_OF_EACH_NUMBER)

    assert any(len(number) >= len("630.0k") for number in lines)
    assert set(lines.values()) == {1}, lines


def test_long_names_fit_a_phone(browse, repo, home):
    long = "unbroken" * 12
    work(repo, home, title=long, skill=long, model=long)
    tab = opened(browse, "savings", viewport={"width": 360, "height": 740})
    steps = [("Report", "link"), ("Tokens", "link"), ("Savings", "link")]
    steps += [(f"Remove {long}", "link"), ("Apply", "button"), ("Activity", "link")]

    for step in steps:
        click(tab, *step)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, step
        clipped = "cards => cards.filter(card => card.scrollWidth > card.clientWidth).length"
        assert tab.locator(".card").evaluate_all(clipped) == 0, step
