"""The whole loop, from what keeps happening to a rule or a task, inside each real agent."""

import os
import re
import shlex

import pytest

from jouet.base.places import Places
from tests.rig.test_learning import IDLE
from tests.support.mise import mise_environment

MISSING = "frobnicate --all"
SEQUENCE = "python3 -m compileall -q src && python3 src/app.py"
ADOPT = "jouet rule new [a-z-]+ --from-note n[0-9a-z]+ --author [0-9a-f-]+"


@pytest.fixture
def session(agent, repo, jouet):
    """Plays a session that starts over a minute after the last, as far as winding can tell."""
    jouet("setup", agent.name, "--yes")
    places = Places.of(os.environ)
    writable = [repo.git_dir, places.config, places.data, places.state, places.cache]
    writable += [places.state.with_name("mise"), places.cache.with_name("mise")]
    for folder in writable:
        folder.mkdir(parents=True, exist_ok=True)

    def session(*steps):
        (places.state / "wind.turn").unlink(missing_ok=True)
        return agent.play(*steps, writable=writable, until=IDLE)

    return session


def test_a_missing_tool_becomes_a_rule_that_warns_and_then_denies(agent, session, repo, jouet):
    session(MISSING, MISSING)
    assert "jouet wind noticed" not in session(MISSING).seen

    # A script can't know its session's id, so it takes the command from its own transcript.
    third = session(f"grep -rhoE '{ADOPT}' ~/.{agent.name} | head -1 | sh")
    assert f"`{MISSING}` failed 3 times in 2 sessions" in third.seen
    adopt = re.search(ADOPT, third.seen)[0].split()
    name = adopt[3]
    assert adopt[-1] == third.session
    assert "in warn mode" in third.results[0]

    fourth = session(f"touch warned; {MISSING}")
    assert name in fourth.seen and "jouet wind noticed" not in fourth.seen
    assert (repo / "warned").exists()

    jouet("rule", "promote", name, "--why", "It is not installed here.")
    fifth = session(f"touch denied; {MISSING}")
    assert f"jouet denied this ({name})" in fifth.results[0]
    assert not (repo / "denied").exists()

    promoted, created = jouet("rule", "log", name, "--json").json["changes"]
    assert (created["action"], created["who"]) == ("created", third.session)
    assert "3 times in 2 sessions" in created["why"]
    assert (promoted["action"], promoted["why"]) == ("promoted", "It is not installed here.")

    (effect,) = jouet("wind", "effect", "--json").json["effects"]
    assert (effect["after"]["occurrences"], effect["verdict"]) == (2, "too early to say")


def test_a_repeated_sequence_becomes_a_task_that_mise_runs(agent, session, repo, jouet):
    # A task is suggested only where the hooks find mise.
    agent.on_path = mise_environment(os.environ)["PATH"].split(os.pathsep)[:1]
    with (agent.home / ".profile").open("a") as profile:
        profile.write(f'PATH="{agent.on_path[0]}:$PATH"\n')
    settings = shlex.join(f"{key}={value}" for key, value in mise_environment(os.environ).items())
    with_mise = f"env {settings} MISE_TRUSTED_CONFIG_PATHS={repo.path}"
    repo.commit({"src/app.py": "print(6 * 7, 'widgets')\n"})
    session(SEQUENCE, SEQUENCE)
    session(SEQUENCE)
    if agent.name == "codex":  # With Codex, the task is drafted only during the next session.
        session("true")

    third = session(f"{with_mise} jouet task propose")
    assert "run 3 times in 2 sessions in this repository" in third.seen
    id = re.search(r"jouet wind dismiss (t\w+)", third.seen)[1]
    assert id in third.results[0] and SEQUENCE in third.results[0]

    fourth = session(f"{with_mise} jouet task apply {id} --file local")
    assert f"jouet task apply {id} --file local|shared" in fourth.seen
    (task,) = jouet("wind", "effect", "--json").json["effects"]
    assert task["before"]["occurrences"] == 3

    fifth = session(f"{with_mise} mise run {task['name']}")
    assert "jouet wind noticed" not in fifth.seen
    assert "42 widgets" in fifth.results[0]
