"""Promotion, effect and unwinding, over a ledger that the real rules have judged."""

import os
import time

import pytest

from jouet import ledger, shell
from jouet.agents.events import Call
from jouet.background import runner
from jouet.base.caller import Caller
from jouet.rules import catalog, change_log, library
from jouet.rules.judge import judge
from jouet.rules.verdict import Case
from jouet.store.checkout import Checkout
from jouet.wind import before_and_after, rule_statistics, tasks
from jouet.wind.before_and_after import Rate
from jouet.wind.retiring import unwind
from jouet.wind.winding import promote_clean_rules
from tests.support.hooks import eventually
from tests.support.mise import mise_environment
from tests.support.transcripts import Claude


def rule(name, mode="warn", more="", match=""):
    return (
        f'[[rule]]\nname = "{name}"\nmode = "{mode}"\nmessage = "No."\n{more}\n'
        f'[rule.match]\ncommand = "{name}"\n{match}\n'
        f'[rule.examples]\nfires = ["{name} prod"]\nquiet = ["ls"]\n'
    )


class User:
    def __init__(self, repo):
        self.repo, self.now, self.sessions = repo, 1_700_000_000, 0
        self.env = {"JOUET_WIND_AUTO_PROMOTE": "1", "JOUET_WIND_PROMOTE_AFTER": "3"}
        self.rules = self.caller.places.config / "rules"

    @property
    def caller(self):
        self.now += 1
        return Caller(self.repo.path, os.environ | self.env, os.getpid(), lambda: self.now)

    def writes(self, file, text):
        (self.rules / file).parent.mkdir(parents=True, exist_ok=True)
        (self.rules / file).write_bytes(text.encode())
        change_log.log(self.caller)

    def runs(self, *commands, sessions=1):
        caller = self.caller
        rules, calls = library.load(caller).rules, []
        for command in commands:
            line = shell.parse(command)
            verdict = judge(Case(caller, Call("shell", command=command), line), rules)
            fired = [ledger.Fired(f.name, f.mode, f.overridden) for f in verdict.firings]
            calls.append(ledger.call("", caller.worktree, "shell", line, fired))
        for _ in range(sessions):
            self.sessions += 1
            who = {"at": self.now, "agent": "claude", "session": f"s{self.sessions}"}
            path, data = ledger.journal(caller.places).prepare(call | who for call in calls)
            with open(path, "ab") as file:
                file.write(data)

    def unwinds(self, **options):
        return {proposal.name: proposal for proposal in unwind(self.caller, **options)}

    def has(self):
        listed = catalog.everything(self.caller)
        return {s.name: s.mode for s, _ in listed if s.source == "user"}


@pytest.fixture
def user(repo):
    return User(repo)


def test_a_record_counts_both_kinds_of_override(user):
    user.writes("mine.toml", rule("aa") + rule("bb", "deny"))
    user.runs("aa x", "ls", "aa y", "bb", "bb", "JOUET_ALLOW=bb bb")
    user.runs("aa x", "aa --other")

    records = rule_statistics.tally(rule_statistics.window(user.caller), {"aa": 0, "bb": 0})

    assert str(records["aa"]) == "fired 4 times in 2 sessions, with 1 override"
    assert str(records["bb"]) == "fired 3 times in 1 session, with 1 override"
    assert records["aa"].shell_calls == 8


def test_a_clean_rule_is_promoted_until_the_user_sets_it_back(user):
    user.writes("aa.toml", rule("aa"))
    user.runs("aa", sessions=2)
    assert promote_clean_rules(user.caller) == []
    user.runs("aa")
    assert promote_clean_rules(user.caller) == ["aa"]
    assert user.has() == {"aa": "deny"}
    latest = change_log.log(user.caller).changes[0]
    assert (latest.action, latest.who) == ("promoted", "jouet wind")
    assert latest.why == "It fired 3 times in 3 sessions, with 0 overrides."

    user.writes("aa.toml", rule("aa"))
    user.runs("aa", sessions=9)
    assert promote_clean_rules(user.caller) == []


def test_a_hook_leaves_promotion_to_another_process(user, monkeypatch):
    monkeypatch.setattr(rule_statistics, "tally", None)
    user.writes("aa.toml", rule("aa"))
    user.runs("aa", sessions=3)

    runner.start_if_due(user.caller, "wind")

    eventually(lambda: 'mode = "deny"' in (user.rules / "aa.toml").read_text())


def test_only_a_rule_with_proof_is_promoted(user):
    failing = rule("failing").replace('["ls"]', '["failing"]')
    one_sided = rule("sided").replace('quiet = ["ls"]', "")
    user.writes("mine.toml", rule("ok") + rule("once") + rule("ignored") + failing + one_sided)
    user.runs("ok", "ignored", "failing", "sided", sessions=3)
    user.runs("once", "once -a", "once -b", "ignored", "ignored")

    for switch in ("JOUET_WIND", "JOUET_WIND_AUTO_PROMOTE"):
        user.env[switch] = "0"
        assert promote_clean_rules(user.caller) == []
        user.env[switch] = "1"
    assert promote_clean_rules(user.caller) == ["ok"]


def test_a_new_matcher_starts_a_new_record_and_new_wording_does_not(user):
    user.writes("mine.toml", rule("aa") + rule("bb"))
    user.runs("aa", "bb", sessions=3)
    user.writes("mine.toml", rule("aa", more='why = "So."') + rule("bb", match='unless_flags="-n"'))

    assert promote_clean_rules(user.caller) == ["aa"]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ((30, 1000, 9), (0, 99, 9), "too early to say"),
        ((30, 1000, 9), (0, 1000, 1), "too early to say"),
        ((4, 1000, 9), (0, 1000, 9), "too early to say"),  # Four heads in a row: 6%.
        ((5, 1000, 9), (0, 1000, 9), "fell"),  # Five: 3%.
        ((12, 1000, 9), (10, 1000, 9), "too early to say"),
        ((30, 1000, 9), (29, 1000, 9), "no drop"),
        ((0, 0, 0), (29, 1000, 9), "can't tell"),
    ],
)
def test_a_verdict_needs_enough_counts(before, after, verdict):
    assert before_and_after.compare(Rate.of(*before), Rate.of(*after)) == verdict


def test_effect_tells_rules_apart_and_unwind_acts_on_it(user, jouet):
    quiet = ["ls"] * 16
    user.runs("helps", "idle", "blocks", "reads prod", *quiet, sessions=30)
    reads = rule("reads", match='args = "prod"')
    user.writes("mine.toml", rule("helps") + rule("idle") + rule("blocks", "deny") + reads)
    assert before_and_after.measure(user.caller)[0].verdict == "too early to say"
    user.runs("ls", "idle", "blocks", "reads prod", *quiet, sessions=30)

    rows = [line.split("\t") for line in jouet("wind", "effect").out.splitlines()[1:]]

    assert {row[1]: row[3:] for row in rows} == {
        "helps": ["5 (30 of 600)", "0 (0 of 600)", "fell"],
        "idle": ["5 (30 of 600)", "5 (30 of 600)", "no drop"],
        "blocks": ["5 (30 of 600)", "5 (30 of 600)", "no drop"],
        "reads": ["0 (0 of 600)", "0 (0 of 600)", "can't tell"],
    }
    assert list(user.unwinds()) == ["idle"]


def test_unwind_keeps_to_its_thresholds_and_spares_built_in_rules(user):
    user.writes("mine.toml", rule("ignored") + rule("noisy"))
    user.runs(*["ignored"] * 4, *["git add -A"] * 30, *["ls"] * 127)
    user.runs("noisy", "ls", sessions=19)
    assert user.unwinds() == {}

    user.runs("noisy")
    assert user.unwinds()["noisy"].reason == "fired on 20 of 200 shell calls (10%)"
    user.runs("ignored")
    assert {name: each.reason for name, each in user.unwinds().items()} == {
        "ignored": "fired 5 times in 2 sessions, with 3 overrides"
    }


def test_rules_are_cut_out_of_their_file_and_logged(user, jouet):
    kept = "# Stays.\n" + rule("kept")
    texts = ["# Goes.\n" + rule("aa"), kept, '[[rule]]\nname = "torn"\nmode = \n', rule("bb")]
    user.writes("mine.toml", "\ufeff" + "".join(texts).replace("\n", "\r\n"))
    user.runs(*["aa", "bb"] * 5)
    assert "--apply" in jouet("unwind").out and len(user.has()) == 4

    jouet("unwind", "--apply")

    assert user.has() == {"kept": "warn"}
    assert (user.rules / "mine.toml").read_bytes() == kept.replace("\n", "\r\n").encode()
    assert (user.rules / "retired/aa.toml").read_text("utf-8-sig") == texts[0]
    retired = {c.rule: c.why for c in change_log.log(user.caller).changes if c.action == "retired"}
    assert retired.keys() == {"aa", "torn", "bb"}
    assert retired["aa"] == "It fired 5 times in 1 session, with 4 overrides."
    assert jouet("unwind").out == "Nothing to unwind.\n"


def test_a_script_goes_with_its_last_rule_and_nothing_is_overwritten(user):
    user.writes("always.lua", "return true\n")
    for name in ("aa", "bb"):
        user.writes(f"{name}.toml", rule(name, more='script = "always.lua"'))
    user.runs(*["aa"] * 5)
    assert user.unwinds(apply=True)["aa"].applied
    assert user.has() == {"bb": "warn"}

    user.runs(*["bb"] * 5)
    user.unwinds(apply=True)

    files = {str(f.relative_to(user.rules / "retired")) for f in user.rules.rglob("*.*")}
    assert files == {"aa.toml", "always.lua", "2/bb.toml", "2/always.lua"}


def test_rules_that_share_a_line_are_left_for_the_user(user, jouet):
    text = 'rule = [{name = "aa", match = {command = "aa"}}, {name = "bb", mode = 7}]\n'
    user.writes("mine.toml", text)

    assert "can't be told from" in jouet("unwind", "--apply", code=1).out
    assert (user.rules / "mine.toml").read_text() == text


def test_a_repositorys_rule_is_listed_and_left_alone(user, repo, jouet):
    repo.commit({".jouet/rules/aa.toml": rule("aa")})
    jouet("rule", "trust", "--yes")
    user.runs(*["aa"] * 5)

    assert "PR" in user.unwinds(apply=True)["aa"].left_alone
    assert repo.git("status", "--porcelain") == ""


def test_a_task_is_measured_and_goes_once_nobody_runs_it(user, repo, home):
    user.env |= mise_environment(os.environ) | {"MISE_TRUSTED_CONFIG_PATHS": str(repo.path)}
    user.now, typed = int(time.time()) - 30 * 86400, "cargo build && cargo test"
    for _ in range(3):
        Claude(home, cwd=repo.path, at=user.now).shell(typed).write()
    user.runs(f"cd . && {typed}", "cargo test", *["ls"] * 8, sessions=10)
    checkout = Checkout.of(user.caller)
    task = tasks.apply(checkout, tasks.propose(checkout).proposals[0].id, "local")
    user.runs(*["ls"] * 10, sessions=10)
    (measured,) = before_and_after.measure(user.caller)
    assert (str(measured.before), measured.verdict) == ("10 (10 of 100)", "fell")
    assert user.unwinds() == {}

    user.now += 22 * 86400
    Claude(home, cwd=repo.path, at=user.now).shell("ls").write()
    assert "21 days" in user.unwinds()[task.name].reason
    proposal = user.unwinds(apply=True)[task.name]

    # An older mise can't remove a task, and the user is then told to.
    assert proposal.applied or "by hand" in proposal.error
    assert proposal.applied == (tasks.applied(checkout) == [])
