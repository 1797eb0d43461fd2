"""What sessions cost, as `jouet sessions` and `jouet report --by` show it."""

import pytest

from tests.support.transcripts import Claude

NOON = 1736164800  # On Monday 6 January 2025.
DOLLAR = {"tokens": (1_000_000, 0, 0, 0), "model": "flat"}


@pytest.fixture(autouse=True)
def history(home):
    settings = home / ".config/jouet/config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("[prices.flat]\ninput = 1\noutput = 1\n")
    first = Claude(home, "s1", at=NOON).prompt("Fix the\ntotal", gitBranch="main")
    first.say("One.", **DOLLAR).wait(86400).prompt("Go on", gitBranch="cents")
    first.say("Two.", **DOLLAR).write()
    Claude(home, "a1", parent="s1", at=first.at).prompt("Look", gitBranch="cents").say(
        "Seen.", **DOLLAR
    ).write()
    second = Claude(home, "s2", at=NOON).prompt("Hello").say("Hi.", **DOLLAR).say("No price.")
    second.raw({"type": "ai-title", "aiTitle": "A greeting", "sessionId": "s2"}).write()


def test_sessions_have_a_title_a_branch_and_a_cost_with_their_subagents(jouet):
    rows = {row["id"]: row for row in jouet("sessions", "--json").json["sessions"]}

    assert [rows["s1"][key] for key in ("title", "branch", "dollars")] == [
        "Fix the total",
        "cents",
        3,
    ]
    assert "$1.00+\tA greeting" in jouet("sessions").out


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("day", [("2025-01-06", 2), ("2025-01-07", 2)]),
        ("session", [("s1", 3), ("s2", 1)]),
        ("branch", [("cents", 2), (None, 1), ("main", 1)]),
    ],
)
def test_the_report_splits_the_same_total(jouet, by, expected):
    split = jouet("report", "--by", by, "--until", "2025-01-12", "--json").json

    assert [(row.get("key"), row["dollars"]) for row in split["rows"]] == expected
    assert (split["total"]["dollars"], split["total"]["unpriced_calls"]) == (4, 1)
