"""What becomes of a note, and of its rule, once it is settled or no longer true."""

import pytest

from jouet.wind import scan_ledger, session_start
from jouet.wind.notebook import Notebook
from jouet.wind.retiring import unwind
from jouet.wind.winding import wind
from tests.wind.ledgers import Ledger


@pytest.fixture
def past(home):
    past = Ledger(home)
    past.ran("rg foo src", 127, "aabb")
    wind(past.caller)
    return past


def state(past):
    wind(past.caller)
    return Notebook(past.caller).get("n1").state


def rules(home):
    return [path.stem for path in (home / ".config/jouet/rules").glob("*.toml")]


@pytest.mark.parametrize("worked", ["rg foo src", "rg -n foo"])
def test_a_note_is_withdrawn_once_its_command_works(past, jouet, worked):
    past.ran("grep foo src", 0, "b")
    assert state(past) == "pending"

    past.ran(worked, 0, "c")

    assert state(past) == "withdrawn"
    assert session_start.tell(past.caller, "d") == []
    assert "withdrawn" in jouet("rule", "new", "mine", "--from-note", "n1", code=4).err


def test_a_withdrawal_is_no_dismissal(past):
    past.ran("mytool --all", 2)
    wind(past.caller)
    past.now += 2 * 86400
    past.ran("mytool --all", 0, "c")
    past.ran("mytool --list", 2)

    assert [note.shapes for note in wind(past.caller).added] == [("mytool --list",)]
    assert Notebook(past.caller).get("n2").state == "pending"


def test_a_dismissal_outlasts_the_command_working(past, jouet, home):
    jouet("wind", "dismiss", "n1")
    past.ran("rg foo src", 0, "c")

    assert state(past) == "dismissed"
    assert "n1 was dismissed" in jouet("rule", "new", "mine", "--from-note", "n1", code=4).err
    assert rules(home) == []


def test_a_note_becomes_one_rule_at_a_time(past, jouet, home):
    jouet("rule", "new", "mine", "--from-note", "n1")

    assert "the rule mine" in jouet("rule", "new", "again", "--from-note", "n1", code=4).err
    assert rules(home) == ["mine"]

    (home / ".config/jouet/rules/mine.toml").unlink()
    jouet("rule", "new", "again", "--from-note", "n1")
    assert rules(home) == ["again"]


def test_unwind_retires_a_rule_whose_command_has_worked(past, jouet, home):
    jouet("rule", "new", "mine", "--from-note", "n1")
    assert unwind(past.caller) == []
    past.ran("rg foo src", 0, "c")

    (proposal,) = unwind(past.caller, apply=True)

    assert (proposal.name, rules(home)) == ("mine", [])
    assert "works now" in proposal.reason
    assert scan_ledger.has_news(past.caller)


def test_unwind_leaves_a_rule_that_was_rewritten_for_something_else(past, jouet, home):
    jouet("rule", "new", "mine", "--from-note", "n1")
    path = home / ".config/jouet/rules/mine.toml"
    path.write_text(path.read_text().replace("rg", "ag"))
    past.ran("rg foo src", 0, "c")

    assert unwind(past.caller) == []
