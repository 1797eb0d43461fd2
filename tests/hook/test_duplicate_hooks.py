"""A team commits jouet's hooks to a project, and one member has hooks of their own too."""

import json
import os

import pytest

from jouet import agents
from jouet.hook.respond import PORTABLE, respond
from tests.agents.test_hook_formats import SHELL_TOOLS


def denies(repo, agent, *how, **fields):
    call = {"tool_name": SHELL_TOOLS[agent], "tool_input": {"command": "git push --force"}}
    payload = json.dumps(call | fields).encode()
    request = [agent, "pre-tool", *how], payload, str(repo.path), dict(os.environ), os.getpid()
    return "deny" in respond(request)[0]


@pytest.mark.parametrize("agent", ["codex", "gemini", "cursor"])
def test_only_the_members_own_hook_answers(repo, jouet, agent):
    jouet("setup", agent, "--project", "--yes")
    assert denies(repo, agent, PORTABLE)

    jouet("setup", agent, "--yes")
    assert denies(repo, agent) and not denies(repo, agent, PORTABLE)
    assert not denies(repo, agent, PORTABLE, cwd=str(repo.path.parent))

    settings = agents.get(agent).settings(os.environ)
    if settings.trust:
        settings.trust.path.unlink()
    else:
        settings.file().write_text(settings.file().read_text().replace("/jouet/bin/", "/gone/"))
    assert denies(repo, agent, PORTABLE)
