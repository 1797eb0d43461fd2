"""The Savings tab shows the rows of `jouet context`, and cuts only what it has previewed."""

import re

import pytest

from jouet.base import text
from jouet.base.settings import COMPRESS
from jouet.context import decisions
from jouet.ui.tabs.savings import PER_PAGE
from tests.support.context import Claude
from tests.support.learning import answer_next
from tests.support.notes import caller_in
from tests.ui.conftest import words
from tests.ui.costs import KEPT, SHORTER, follow, guide, press, table, work

PARTS = "Parts of the context"


@pytest.fixture
def savings(page, repo, home):
    work(repo, home)
    return page.get("savings?fresh=1")


def test_the_figures_are_the_commands_with_suggestions_first(savings, jouet):
    rows = jouet("context", "--json").json["rows"]
    rows.sort(key=lambda row: not row.get("suggested"))

    assert {"weather", "knitting"} <= {row["name"] for row in rows if row.get("suggested")}
    for row, (part, *cells, _) in zip(rows, table(savings, PARTS)[1:], strict=True):
        known = row.get("needed") is not None
        assert part.startswith(row["name"] + " suggested" * row.get("suggested", 0))
        assert cells == [
            "~" * row.get("estimated", 0) + text.tokens(row["per_prompt"]),
            text.share(row["needed"]) if known else "unknown",
            text.tokens(row["window"]),
            text.dollars(row["cost"]),
            text.tokens(row.get("wasted", 0)) if known else "",
        ]
    wasted = text.tokens(sum(row.get("wasted", 0) for row in rows if row.get("suggested")))
    assert f"Worth cutting {wasted} tokens" in words(savings)
    assert f"suggested parts: {wasted} tokens" in jouet("context").out
    assert "No price is known for claude-test, unheard-of" in words(savings)


def test_with_too_few_sessions_the_waste_is_unknown_and_not_zero(page, repo, home):
    work(repo, home, sessions=1)

    said = words(page.get("savings?fresh=1"))

    assert "Worth cutting Unknown" in said and "needs 4 more sessions" in said


def test_rows_are_filtered_by_kind_and_come_in_pages(page, repo, savings):
    servers = table(page.get("savings?kind=server"), PARTS)[1:]
    assert [row[0].split()[0] for row in servers] == ["weather", "db"]

    repo.write({"AGENTS.md": "".join(f"# Part {n}\n\nText.\n" for n in range(PER_PAGE + 3))})
    last = page.get("savings?fresh=1&kind=section&page=9")
    assert len(table(last, PARTS)[1:]) == 3 and "Page 2 of 2" in words(last)


def test_a_server_goes_off_only_after_its_preview(page, repo, savings):
    settings = repo / ".claude/settings.local.json"

    preview = follow(page, savings, "Switch off weather")
    assert "deniedMcpServers" in words(preview) and not settings.exists()
    done = press(page, preview, "Apply")

    assert "Done: switch off server weather" in words(done) and "weather decided" in words(done)
    assert "weather" in settings.read_text()
    assert "Done: switch off server weather" in words(press(page, preview, "Apply"))
    assert [one.via for one in decisions.load(caller_in(repo))] == ["page"]


def test_a_kind_of_output_is_compressed_at_the_level_that_was_chosen(page, repo, home):
    Claude(home, cwd=repo.path).shell("pytest", "1 passed\n" * 99).work().write()

    preview = follow(page, page.get("savings?fresh=1"), "Compress strongly build_test_lint")
    done = press(page, preview, "Apply")

    assert "Done: strongly compress output build_test_lint" in words(done)
    assert caller_in(repo).settings[COMPRESS["build_test_lint"]] == "strong"


def test_a_file_that_changed_since_its_preview_is_left_alone(page, repo, savings):
    preview = follow(page, savings, "Remove Deploys")
    edited = guide() + "And tell the team.\n"
    repo.write({"AGENTS.md": edited})

    refused = press(page, preview, "Apply")

    assert refused.status_code == 409
    assert "AGENTS.md has changed since the preview, so nothing was done" in words(refused)
    assert (repo / "AGENTS.md").read_text() == edited and not decisions.load(caller_in(repo))


def test_a_section_is_shortened_by_way_of_the_queue(page, repo, savings):
    assert "queued to shorten" in words(press(page, savings, "Shorten Deploys"))
    answer_next(repo, {"section": f"## Deploys\n\n{SHORTER}"})

    ready = page.get("savings")
    assert "shorter text ready" in words(ready) and (repo / "AGENTS.md").read_text() == guide()
    press(page, follow(page, ready, "Review Deploys"), "Apply")

    assert (repo / "AGENTS.md").read_text().strip() == f"{KEPT}## Deploys\n\n{SHORTER}"


def test_a_dismissed_row_is_no_longer_suggested(page, savings):
    assert "knitting suggested" in words(savings)
    assert "knitting decided" in words(press(page, savings, "Dismiss knitting"))


def test_a_row_that_does_not_exist(page, savings):
    assert page.get("savings/nothing").status_code == 404


def test_the_command_shown_for_a_shortening_takes_that_item(page, repo, jouet, savings):
    press(page, savings, "Shorten Guide")
    said = words(press(page, savings, "Shorten Deploys"))

    command = re.search(r"jouet (work next \w+) \|", said)[1]

    assert command in words(page.get("activity"))
    assert command in jouet("context", "apply", "Deploys", "--shorten").out
    assert "make deploy" in jouet(*command.split()).out
    assert "no item gone is queued" in jouet("work", "next", "gone", code=3).err


def test_no_pull_request_is_offered_without_a_github_remote(page, savings):
    assert "pull request" not in words(follow(page, savings, "Remove Deploys"))


def test_a_section_with_a_secret_is_not_offered_for_shortening(page, repo, savings):
    repo.write({"AGENTS.md": guide() + "ghp_" + "a1B2c3" * 6})

    shown = page.get("savings?fresh=1").text

    assert "Shorten Guide" in shown and "Shorten Deploys" not in shown
