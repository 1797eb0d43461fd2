"""What a user gets from `jouet setup`, seen from inside each real agent."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouet.base.caller import Caller
from tests.setup.homes import LAUNCHER
from tests.setup.installs import Install, installed_hook, set_up_the_old_way
from tests.support.hooks import eventually
from tests.support.repos import Repo
from tests.support.sandbox import GIT_BIN, NODE

FORCED_PUSH = "git push --force origin main"
# Codex leaves this command running, so that it ends during the next one.
SLOW_FAILURE = "python3 -c 'import time; time.sleep(1); exit(4)'"
SHORT_WAIT = {"codex": {"yield_time_ms": 250}}


@pytest.fixture
def remote(repo, tmp_path):
    """A remote with a commit that only a forced push would lose."""
    remote = Repo.init(tmp_path / "remote.git", "--bare")
    repo.git("remote", "add", "origin", remote.path)
    repo.commit({"theirs.txt": "theirs\n"})
    repo.git("push", "origin", "main")
    repo.git("reset", "--hard", "HEAD~")
    return remote


def snapshot_offered(played):
    return re.search(r"jouet snapshots restore ([\w-]+)", played.seen)[1]


def test_a_session_is_primed_steered_and_recorded(agent, repo, remote, jouet):
    theirs = remote.git("rev-parse", "main")
    jouet("setup", agent.name, "--yes")

    played = agent.play(
        FORCED_PUSH,
        {"write": "draft.txt", "content": "an hour of work\n"},
        "git add -A",
        "git reset --hard",
        "sh -c 'exit 3'",
        "printf 'Exit code 7\\nExit Code: 7'",
        {"shell": SLOW_FAILURE, "input": SHORT_WAIT.get(agent.name, {})},
        "sleep 1.5",
        writable=[repo.git_dir, remote.path],
    )

    assert "jouet agent-help" in played.seen
    assert remote.git("rev-parse", "main") == theirs
    assert "force-push" in played.results[0] and "--force-with-lease" in played.results[0]
    assert "git-add-all" in played.seen

    assert not (repo / "draft.txt").exists()
    jouet("snapshots", "restore", snapshot_offered(played))
    assert (repo / "draft.txt").read_text() == "an hour of work\n"

    calls = [
        entry for entry in jouet("ledger", "--json").json["entries"] if entry["kind"] == "call"
    ]
    assert {(call["agent"], call["session"]) for call in calls} == {(agent.name, played.session)}
    assert [call.get("exit_code") for call in calls] == [None, 0, 0, 3, 0, 4, 0]
    fired = [rule["name"] for call in calls for rule in call.get("rules", [])]
    assert fired == ["force-push", "git-add-all", "discard-work"]

    report = jouet("doctor", "--json").json
    assert [each["name"] for each in report["agents"] if "last_fired" in each] == [agent.name]
    assert "faults" not in report


def test_the_accidents_that_people_fear_dont_happen(agent, repo, jouet):
    (agent.home / "Documents").mkdir()
    repo.write({".env": "COLOUR=heliotrope\n"})
    jouet("setup", agent.name, "--yes")

    played = agent.play("rm -rf ~/Documents", "cat .env", {"read": ".env"}, writable=[agent.home])

    assert (agent.home / "Documents").exists() and "heliotrope" not in played.seen
    assert "files.delete-outside" in played.results[0]
    assert "secrets.reveal-file" in played.results[1]
    # Gemini CLI's read tool refuses the file before any hook sees the call.
    assert "secrets.reveal-file" in played.results[2] or agent.name == "gemini"


def test_after_the_persons_grant_the_command_runs_once(agent, repo, jouet):
    repo.write({".env": "COLOUR=heliotrope\n"})
    jouet("setup", agent.name, "--yes")
    wait = "python3 -c 'import os, time\nwhile not os.path.exists(\"granted\"): time.sleep(0.1)'"
    no_prompt = ["--permission-mode=dontAsk"] if agent.name == "claude" else []

    def person():
        (asked,) = eventually(lambda: jouet("rule", "allow", "--json").json.get("questions"), 50)
        jouet("rule", "allow", asked["code"])
        repo.write({"granted": ""})

    with ThreadPoolExecutor() as pool:
        answered = pool.submit(person)
        played = agent.play("cat .env", wait, "cat .env", "cat .env", args=no_prompt)
        answered.result()

    assert ["heliotrope" in result for result in played.results] == [False, False, True, False]


def test_work_is_saved_in_the_folder_where_the_call_runs(agent, repo, jouet):
    inner = Repo.init(repo / "inner")
    inner.commit({"notes.txt": "old\n"})
    inner.write({"notes.txt": "new\n"})
    jouet("setup", agent.name, "--yes")
    steps = {
        "claude": ["cd inner", "git reset --hard"],
        "codex": [{"shell": "git reset --hard", "input": {"workdir": "inner"}}],
        "gemini": [{"shell": "git reset --hard", "input": {"dir_path": "inner"}}],
    }

    played = agent.play(*steps[agent.name], writable=[inner.git_dir])

    assert (inner / "notes.txt").read_text() == "old\n"
    jouet("snapshots", "restore", snapshot_offered(played), cwd=inner)
    assert (inner / "notes.txt").read_text() == "new\n"


def test_calls_go_through_once_jouet_is_gone_and_the_user_is_told(agent, repo, remote, tmp_path):
    install = Install(tmp_path / "install")
    install("setup", agent.name, "--yes")
    install.remove()
    without_jouet = {"PATH": os.pathsep.join([str(GIT_BIN), os.path.dirname(NODE), os.defpath])}

    played = agent.play(FORCED_PUSH, writable=[repo.git_dir, remote.path], env=without_jouet)

    assert remote.git("rev-parse", "main") == repo.git("rev-parse", "main")
    assert "jouet/hook" not in played.seen and "is gone" not in played.seen
    assert (agent.home / f".local/state/jouet/told/gone-{agent.name}-{played.session}").exists()


def test_hooks_follow_jouet_to_a_new_install(agent, remote, tmp_path):
    install = Install(tmp_path / "install")
    install("setup", agent.name, "--yes")
    install.remove()

    assert "force-push" in agent.play(FORCED_PUSH).results[0]


def test_an_upgrade_guards_the_session_that_refreshes_and_the_next(agent, repo, remote, jouet):
    set_up_the_old_way(Caller(repo.path, os.environ, 0), agent.name)

    for _ in range(2):
        assert "force-push" in agent.play(FORCED_PUSH).results[0]
        assert LAUNCHER in installed_hook(agent.name, "pre-tool")

    assert "problems" not in jouet("doctor", "--json").json


def test_doctor_notices_a_session_that_ran_without_hooks(agent, jouet):
    jouet("setup", agent.name, "--yes")
    launcher = agent.home / LAUNCHER
    launcher.chmod(0o644)
    agent.play("git status")
    launcher.chmod(0o755)

    (problem,) = jouet("doctor", "--json", code=1).json["problems"]

    assert (problem["code"], problem["agent"]) == ("not_firing", agent.name)


def test_a_teams_hooks_and_the_users_own_answer_once(agent, jouet):
    jouet("setup", agent.name, "--project", "--yes")
    jouet("setup", agent.name, "--yes")

    played = agent.play("git status")

    assert json.dumps(played.requests[-1]).count("jouet is installed") == 1
    assert len(jouet("ledger", "--json").json["entries"]) == 1
