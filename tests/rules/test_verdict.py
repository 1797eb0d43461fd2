"""No rule's file can say `ask`, so these tests put such a verdict in the rules' place."""

import json
import os

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.hook.respond import respond
from jouet.routines import commands
from jouet.rules import in_force
from jouet.rules.verdict import Firing, Verdict

DENY, ASK, WARN = (Firing(f"{mode}-rule", mode, "Careful.") for mode in ("deny", "ask", "warn"))


def test_the_strictest_rule_that_is_not_overridden_decides():
    verdict = Verdict((WARN, ASK, DENY))

    assert verdict.decision == "deny"
    assert verdict.allowing(["deny-rule"]).decision == "ask"
    assert verdict.allowing(["deny-rule", "ask-rule", "warn-rule"]).decision == "warn"
    assert Verdict((DENY._replace(overridden=True),)).decision is None


@pytest.mark.parametrize(
    ("agent", "mode", "decision"),
    [("claude", "default", "ask"), ("claude", "auto", "deny"), ("codex", "default", "deny")],
)
def test_a_hook_asks_only_where_someone_can_be_asked(repo, monkeypatch, agent, mode, decision):
    monkeypatch.setattr(in_force, "judge_call", lambda case: Verdict((WARN, ASK)))
    call = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "permission_mode": mode}
    request = [agent, "pre-tool"], json.dumps(call).encode(), str(repo.path), dict(os.environ), 1

    answer = json.loads(respond(request)[0])["hookSpecificOutput"]

    assert answer["permissionDecision"] == decision
    assert "ask-rule" in answer["permissionDecisionReason"]
    assert "warn-rule" in answer["additionalContext"]


def test_a_routine_never_runs_a_command_that_needs_asking(repo, monkeypatch):
    monkeypatch.setattr(commands, "judge_call", lambda case: Verdict((ASK,)))

    with pytest.raises(Precondition, match="denied by ask-rule"):
        commands.vet(Caller(repo.path, os.environ, os.getpid()), ["ls"])
