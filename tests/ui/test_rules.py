"""Rules on the page."""

from jouet.ledger import Fired
from jouet.rules import authoring, catalog
from jouet.wind import before_and_after
from tests.support.notes import caller_in
from tests.ui.conftest import words
from tests.ui.scenes import RULE, settle_rules
from tests.wind.ledgers import Ledger


def test_a_rule_shows_its_firings_overrides_and_effect(page, repo, home):
    ledger = Ledger(home)
    ledger.ran("pip install x", sessions="ab" * 20)
    ledger.now += 10
    authoring.create(ledger.caller, "no-pip", RULE, beside=home, why="It is slow.")
    ledger.now += 10
    ledger.ran("pip install x", sessions="ccd", rules=[Fired("no-pip", "warn")])
    ledger.ran("ls", sessions="cd" * 60)
    settle_rules(repo)

    seen = words(page.get("rules"))

    assert [each.verdict for each in before_and_after.measure(caller_in(repo))] == ["fell"]
    assert "no-pip It is slow. warn user 3 2 1 fell" in seen
    assert "100.00 40 of 40 2.44 3 of 123 fell" in seen


def test_a_broken_rule_says_where(page, home):
    rules = home / ".config/jouet/rules"
    rules.mkdir(parents=True)
    (rules / "mine.toml").write_text("[[rule]\n")

    assert "~/.config/jouet/rules/mine.toml:1" in words(page.get("rules"))


def test_every_built_in_rule_has_a_page(page, repo):
    for summary, rule in catalog.everything(caller_in(repo)):
        assert rule.message.replace("`", "") in words(page.get(f"rules/{summary.name}"))
