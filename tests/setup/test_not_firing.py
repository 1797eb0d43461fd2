"""`doctor` notices a session that made calls while no hook ran, and gives the likely cause."""

import os
import time

import pytest

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.setup.doctor import examine
from jouet.setup.hooks import plan_install
from tests.setup.homes import LAUNCHER, load, save
from tests.setup.installs import fire
from tests.support.other_transcripts import Cursor, Gemini
from tests.support.transcripts import Claude, Codex

TRANSCRIPTS = {"claude": Claude, "codex": Codex, "gemini": Gemini, "cursor": Cursor}
HOUR = 3600


def set_up(repo, agent):
    plan = plan_install(at(repo, -HOUR), [agent], project=False)
    plan.apply(plan.changes)


def at(repo, seconds=0, **env):
    return Caller(repo.path, os.environ | env, os.getpid(), lambda: time.time() + seconds)


def session(home, repo, agent="claude", ago=600, calls=True):
    played = TRANSCRIPTS[agent](home, cwd=repo.path, at=time.time() - ago)
    if agent == "cursor":
        played.prompt("Go.", time.strftime("%A, %b %d, %Y, %I:%M %p (UTC)", time.gmtime(played.at)))
    else:
        played.prompt("Go.")
    played.shell("ls") if calls else played.say("Hello.")
    played.write()
    return played


def found(caller):
    return {problem.code: problem for problem in examine(caller).problems}


@pytest.mark.parametrize("agent", TRANSCRIPTS)
def test_calls_without_a_hook_are_a_problem_until_one_fires(home, repo, jouet, agent):
    set_up(repo, agent)
    played = session(home, repo, agent)

    (problem,) = jouet("doctor", "--json", code=1).json["problems"]

    assert (problem["code"], problem["agent"]) == ("not_firing", agent)
    fire("stop", repo.path, agent, session=played.id)
    assert found(at(repo)) == {}


def test_hooks_that_fire_elsewhere_do_not_hide_it(home, repo):
    set_up(repo, "claude")
    session(home, repo)
    hook_log.fired(at(repo).places, "claude")
    hook_log.heard_from(at(repo).places, "claude", "another-session", str(home))

    assert str(repo.path) in found(at(repo))["not_firing"].message


def test_sessions_before_setup_or_without_calls_are_no_problem(home, repo):
    set_up(repo, "claude")
    session(home, repo, ago=2 * HOUR)
    session(home, repo, calls=False)

    assert found(at(repo)) == {}


def test_a_session_that_began_before_setup_is_to_be_restarted(home, repo):
    set_up(repo, "claude")
    played = session(home, repo, ago=2 * HOUR)
    played.wait(1.5 * HOUR).shell("ls")
    played.write()

    assert "restart it" in found(at(repo))["not_firing"].message


@pytest.mark.parametrize(
    ("agent", "file", "content", "cause"),
    [
        ("claude", "repo/.claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude", f"home/{LAUNCHER}", "", "emptied or overwritten"),
        ("codex", "home/.codex/config.toml", "", "trust"),
        ("gemini", "repo/.gemini/settings.json", {"hooksConfig": {"enabled": False}}, "enabled"),
    ],
)
def test_the_cause_is_looked_for_where_the_session_ran(home, repo, agent, file, content, cause):
    set_up(repo, agent)
    save(home.parent / file, content)
    session(home, repo, agent)

    assert cause in found(at(repo).at(home))["not_firing"].message


@pytest.mark.parametrize(
    ("levels", "trusted"),
    [
        ({"repo": "DO_NOT_TRUST"}, False),
        ({"other": "TRUST_FOLDER"}, False),
        ({".": "TRUST_FOLDER", "repo": "DO_NOT_TRUST"}, False),
        ({".": "DO_NOT_TRUST", "repo": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
    ],
)
def test_a_folder_that_gemini_does_not_trust(home, repo, levels, trusted):
    set_up(repo, "gemini")
    record = {str(home.parent / name): level for name, level in levels.items()}
    save(home / ".gemini/trustedFolders.json", record)

    assert list(found(at(repo))) == ([] if trusted else ["untrusted_project"])
    assert found(at(repo, GEMINI_CLI_TRUST_WORKSPACE="true")) == {}
    settings = home / ".gemini/settings.json"
    save(settings, load(settings) | {"security": {"folderTrust": {"enabled": False}}})
    assert found(at(repo)) == {}


def test_variables_and_managed_files_that_switch_hooks_off(home, repo):
    set_up(repo, "claude")
    set_up(repo, "gemini")
    system = save(home / "system.json", {"hooksConfig": {"enabled": False}})

    simple = found(at(repo, CLAUDE_CODE_SIMPLE="1"))
    managed = found(at(repo, GEMINI_CLI_SYSTEM_SETTINGS_PATH=str(system)))

    assert simple["switched_off"].fix == "unset CLAUDE_CODE_SIMPLE"
    assert managed["switched_off"].fix == f"$EDITOR {system}"
