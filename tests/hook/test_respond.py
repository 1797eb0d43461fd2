import json
import os
import sys

import pytest

from jouet.base import hook_log
from jouet.base.places import Places
from jouet.hook import client
from tests.support.hooks import NO_WORKER, Session, installed_command
from tests.support.readonly import read_only
from tests.support.sandbox import run


@pytest.fixture
def session(repo):
    return Session(repo, env=dict(NO_WORKER))


def faults():
    return [fault.message for fault in hook_log.faults(Places.of(os.environ))]


def test_a_session_starts_with_a_short_primer(session):
    primer = session.hook("session-start", source="startup")["additionalContext"]

    assert "jouet agent-help" in primer
    assert len(primer) < 1500  # 500 tokens, at three characters each.
    assert faults() == []


def test_a_forced_push_is_denied_with_a_reason(session):
    answer = session.before("cd src && git push -fu origin main")

    assert answer["permissionDecision"] == "deny"
    assert "force-push" in answer["permissionDecisionReason"]


def test_a_warning_never_allows_the_call(session):
    answer = session.before("git add -A")

    assert "git-add-all" in answer["additionalContext"]
    assert "permissionDecision" not in answer
    assert session.before("git status") == {}


def test_an_override_lets_the_call_through_and_is_recorded(session, jouet):
    jouet("settings", "set", "rules.allowed", "force-push")

    assert "permissionDecision" not in session.before("JOUET_ALLOW=force-push git push --force")

    (entry,) = jouet("ledger", "--json").json["entries"]
    assert entry["rules"] == [{"name": "force-push", "mode": "deny", "overridden": True}]


def test_gemini_is_warned_once_after_the_call(session):
    call = session.payload(tool_name="run_shell_command", tool_input={"command": "git add -A"})

    assert "git-add-all" not in session.raw("pre-tool", call, agent="gemini")
    assert "git-add-all" in session.raw("post-tool", call, agent="gemini")
    assert "git-add-all" not in session.raw("post-tool", call, agent="gemini")


def test_the_plain_command_answers_alike(session, jouet):
    payload = session.payload(**session.call("git push --force"))

    answered = jouet("hook", "claude", "PreToolUse", stdin=payload, env=NO_WORKER)

    assert answered.out == session.raw("pre-tool", payload) != ""


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b'{"tool_name": "Ba',
        b"[]",
        b"\xff\xfe",
        b"[" * 100_000,
        b" " * (client.MAX_PAYLOAD + 9),
    ],
    ids=["empty", "truncated", "no object", "binary", "deep", "huge"],
)
def test_a_bad_payload_lets_the_call_through_and_is_logged(session, jouet, payload):
    done = jouet("hook", "claude", "pre-tool", stdin=payload, env=NO_WORKER)

    assert (done.out, done.err) == ("", "")
    assert len(faults()) == 1


@pytest.mark.parametrize("args", [[], ["claude"], ["nobody", "pre-tool"], ["claude", "new-event"]])
def test_wrong_arguments_never_deny(jouet, args):
    assert jouet("hook", *args, stdin="{}", env=NO_WORKER).out == ""


def test_a_missing_install_is_harmless(repo):
    command = installed_command("claude", "pre-tool").replace("/bin/jouet", "/gone/jouet")

    done = run("sh", "-c", command, cwd=repo, stdin="{}")

    assert (done.out, done.err) == ("", "")


def test_rules_still_hold_on_a_read_only_disk(session, home):
    payload = session.payload(**session.call("git push --force"))

    assert "force-push" in session.raw("pre-tool", payload, prefix=read_only(home))
    assert not (home / ".local").exists()


def test_rules_still_hold_on_a_full_disk(session):
    no_room = ["sh", "-c", 'ulimit -f 0; exec "$@"', "sh"]

    def answer(command):
        return session.raw("pre-tool", session.payload(**session.call(command)), prefix=no_room)

    assert answer("ls") == ""
    assert "force-push" in answer("git push --force")


def test_a_repositorys_broken_settings_switch_nothing_off(repo, session):
    for text in ("[hooks]\nenabled = false\n[rules]\ndisabled = ['force-push']", "[oops"):
        repo.write({".jouet/config.toml": text})

        assert session.before("git push --force")["permissionDecision"] == "deny"


def test_the_user_can_switch_hooks_or_the_ledger_off(session, jouet):
    session.env |= {"JOUET_HOOKS_LEDGER": "0"}
    assert session.before("git push --force")
    session.env |= {"JOUET_HOOKS_LEDGER": "1", "JOUET_HOOKS": "0"}
    assert not session.before("git push --force")

    assert jouet("ledger", "--json").json == {}


def test_a_hook_over_its_budget_records_that(session, jouet):
    session.env |= {"JOUET_HOOKS_BUDGET_MS": "1"}
    session.before("ls")

    slow = jouet("ledger", "--json").json["entries"][-1]
    assert (slow["kind"], slow["event"], slow["budget_ms"]) == ("slow-hook", "pre-tool", 1)


def test_a_tool_hook_loads_no_git_library_and_runs_no_process(repo, session):
    session.before("ls")  # Fills the cache of rules.
    payload = session.payload(**session.call("git status && git push --force"))
    argv = (sys.executable, "-X", "importtime", "-EPS", client.__file__, "claude", "pre-tool")

    done = run(*argv, cwd=repo, stdin=payload, env=NO_WORKER)

    assert json.loads(done.out)
    loaded = {line.split("|")[-1].strip() for line in done.err.splitlines()}
    assert not loaded & {"dulwich", "pygit2", "gitstate", "subprocess", "typer", "msgspec"}
    assert "jouet.setup" not in loaded
