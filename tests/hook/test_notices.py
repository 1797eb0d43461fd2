"""What the person is told, once a session, and what goes on working meanwhile."""

import json
import os
import time

import pytest

from jouet.base.caller import Caller
from jouet.base.places import PRIVATE_STORE
from jouet.handoff import store
from jouet.handoff.write import Request, hand_off
from jouet.hook.respond import respond
from jouet.store import private_store
from jouet.store.checkout import Checkout
from tests.setup.homes import save
from tests.support.hooks import PATIENT, eventually

PUSH = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}}
CONFIG = "home/.config/jouet/config.toml"
RULE = '[[rule]]\nname = "no-ls"\nwhy = "b"\nmessage = "c"\nmatch = { command = "ls" }\n'


@pytest.fixture
def hook(repo):
    def hook(kind, session="one", agent="claude", **fields):
        payload = {"session_id": session, "conversation_id": session, "cwd": str(repo.path)}
        env = dict(os.environ | PATIENT)
        request = [agent, kind], json.dumps(payload | fields).encode(), str(repo.path), env, 1
        return json.loads(respond(request)[0] or "{}")

    return hook


@pytest.fixture
def told(hook):
    return lambda kind="session-start", session="one": hook(kind, session).get("systemMessage", "")


def checkout(repo, days_ago=0):
    clock = lambda: time.time() - days_ago * 86400  # noqa: E731
    return Checkout.of(Caller(repo.path, dict(os.environ), os.getpid(), clock))


def handoffs(repo):
    return store.newest_first(checkout(repo))[0]


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (CONFIG, b"[hooks]\nenabled=True\n"),
        (CONFIG, b'[handoff]\nkeep_days = "a year"\n'),
        (CONFIG, b"[handoff]\nkeepdays = 365\n"),
        (CONFIG, "[handoff]\nkeep_days = 365\n".encode("utf-16")),
        ("home/.config/jouet/config.local.toml", b"[handoff\nkeep_days = 365\n"),
        ("repo/.jouet/config.toml", b"<<<<<<< HEAD\n"),
        (CONFIG, None),
    ],
    ids=["true", "type", "typo", "utf-16", "local", "conflict", "dead-link"],
)
def test_broken_settings_cost_no_guard_and_no_handoff(tmp_path, repo, hook, told, file, content):
    hand_off(checkout(repo, days_ago=100), Request(note="old", pr=False))
    path = tmp_path / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to("gone") if content is None else path.write_bytes(content)

    assert told().endswith(f"`$EDITOR {path}`")
    assert "force-push" in str(hook("pre-tool", **PUSH))
    repo.write({"new.txt": "work"})
    assert told("stop") == ""
    hook("session-end")

    assert [one.automatic for one in handoffs(repo)] == [True, False]
    assert str(path) in told(session="two")


def test_a_wrong_variable_is_named_without_its_secret(told):
    os.environ["JOUET_HANDOFF_KEEP_DAYS"] = "ghp_" + "a1B2" * 9

    notice = told()

    assert notice.endswith("`unset JOUET_HANDOFF_KEEP_DAYS`") and "a1B2" not in notice


def test_what_breaks_during_a_session_is_told_as_the_turn_ends(tmp_path, hook, told):
    assert told() == ""
    save(tmp_path / CONFIG, "[hooks")

    assert hook("pre-tool", tool_name="Bash", tool_input={"command": "ls"}) == {}
    assert "config.toml" in told("stop")
    assert told("stop") == told() == ""


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor"])
def test_only_cursor_needs_the_model_to_pass_it_on(tmp_path, hook, agent):
    save(tmp_path / CONFIG, "[hooks")

    answer = hook("session-start", agent=agent)

    assert "config.toml" in answer.pop(
        "additional_context" if agent == "cursor" else "systemMessage"
    )
    assert "config.toml" not in str(answer)


def test_many_problems_are_counted(tmp_path, told):
    save(tmp_path / CONFIG, "".join(f"key{number} = 1\n" for number in range(8)))

    assert told().splitlines()[5:] == ["jouet: 3 more problems: `jouet doctor`"]


def test_a_broken_rule_is_told_in_each_session(home, told):
    path = save(home / ".config/jouet/rules/mine.toml", RULE)
    assert told() == ""
    save(path, RULE.replace("message", "mesage"))

    assert "last good version of no-ls stays in force" in told("stop")
    assert told("stop") == ""
    assert told(session="two").endswith(f"`$EDITOR {path}`")


def test_a_repositorys_rules_are_offered_once_and_a_change_in_each_session(repo, jouet, told):
    repo.commit({".jouet/rules/team.toml": RULE})
    assert told().endswith("`jouet rule trust`")
    assert told(session="two") == ""

    jouet("rule", "trust", "--yes")
    repo.commit({".jouet/rules/team.toml": RULE.replace('"ls"', '"cat"')})

    for session in ("three", "four"):
        assert "changed since you trusted it" in told(session=session)


def test_a_broken_gitleaks_config_is_told(repo, told):
    repo.write({".gitleaks.toml": "[[rules"})

    assert ".gitleaks.toml is not valid TOML" in told()


def test_a_call_that_no_rule_judged_is_told(repo, told):
    respond((["claude", "pre-tool"], b"{", str(repo.path), dict(os.environ), 1))

    assert "was not checked by every rule" in told("stop")


def test_state_that_came_back_is_told_each_time(repo, told, jouet):
    hand_off(checkout(repo), Request(note="the plan", pr=False))

    repo.git("update-ref", "-d", "refs/jouet/handoffs")
    assert "brought back its spare copy" in told()
    assert told("stop") == ""

    repo.git("update-ref", "-d", "refs/jouet/handoffs")
    assert "brought back its spare copy" in jouet("doctor").err


def test_a_damaged_store_is_told_until_it_is_repaired(repo, hook, told, jouet):
    hand_off(checkout(repo), Request(note="the plan", pr=False))
    (repo.git_dir / PRIVATE_STORE / "HEAD").write_text("damaged")

    (problem,) = jouet("doctor", "--json", code=1).json["problems"]
    assert (problem["code"], problem["fix"]) == ("damaged_store", "jouet state repair")
    notices = told()
    eventually(lambda: private_store.last_findings(checkout(repo).caller))
    assert (notices + told("stop")).count("`jouet state repair`") == 1
    assert "force-push" in str(hook("pre-tool", **PUSH))

    jouet("state", "repair")
    assert "`jouet state repair`" not in told(session="two")


def test_a_restore_that_was_killed_is_named(repo, told, jouet):
    hand_off(checkout(repo), Request(pr=False))

    checkout(repo).private_store.record("interrupted", "abc")
    assert told("stop").endswith("`jouet snapshots restore abc`")

    checkout(repo).private_store.record("interrupted", "abc")
    assert "`jouet snapshots restore abc`" in jouet("doctor", code=1).out
