"""Each plugin, installed by its agent's own command."""

import shlex

import pytest

from tests.rig.test_guardrails import FORCED_PUSH, remote  # noqa: F401  (a fixture)
from tests.support.sandbox import PROJECT

INSTALL = {
    "claude": "claude plugin marketplace add {folder} && claude plugin install jouet@jouet",
    "codex": "{program} plugin marketplace add {folder} && {program} plugin add jouet@jouet",
    "gemini": "echo y | gemini extensions install {folder}/plugin --consent",
    "pi": "pi install {folder}/plugin",
}
ARGUMENTS = {"codex": ["-c", "features.plugins=true", "--dangerously-bypass-hook-trust"]}


def primers(played):
    return max(str(request).count("jouet is installed") for request in played.requests)


def check_plugin(agent, jouet):
    folder = shlex.quote(str(PROJECT / "hooks" / agent.name))
    agent.play(shell=INSTALL[agent.name].format(folder=folder, program=agent.program))
    args = ARGUMENTS.get(agent.name, ())

    alone = agent.play(FORCED_PUSH, args=args)
    assert "jouet denied this" in alone.results[0]
    assert primers(alone) == 1
    assert "problems" not in jouet("doctor", "--json", code=None).json

    jouet("setup", agent.name, "--yes")
    assert primers(agent.play({"say": "Hello."}, args=args)) == 1


@pytest.mark.usefixtures("remote")
def test_a_plugin_guards_alone_and_yields_to_setup(agent, jouet):
    check_plugin(agent, jouet)


@pytest.mark.usefixtures("remote")
@pytest.mark.parametrize("other_agent", ["pi"], indirect=True)
def test_a_package_guards_alone_and_yields_to_setup(other_agent, jouet):
    check_plugin(other_agent, jouet)


@pytest.mark.parametrize("other_agent", ["copilot"], indirect=True)
def test_hooks_in_another_agents_settings_do_not_answer_twice(other_agent, jouet):
    jouet("setup", "claude", "--project", "--yes")
    jouet("setup", "copilot", "--yes")

    assert primers(other_agent.play("true")) == 1
    fired = {one["name"] for one in jouet("doctor", "--json").json["agents"] if "last_fired" in one}
    assert fired == {"copilot"}
