"""A real agent compacts its context, and the model is told again what it has lost."""

import json
import os

import pytest

from jouet import agents

PRIMER = "jouet is installed"


def test_a_compaction_leaves_a_handoff_and_repeats_the_primer(agent, jouet):
    if agent.name == "gemini":
        pytest.skip("Gemini CLI takes /compress only in an interactive session")
    if agent.name == "codex":
        (agent.home / ".codex/config.toml").write_text("model_auto_compact_token_limit = 100\n")
    jouet("setup", agent.name, "--yes")
    # Without this hook, only a compaction can leave a handoff.
    file = agents.get(agent.name).settings(os.environ).file()
    settings = json.loads(file.read_text())
    del settings["hooks"]["SessionEnd"]
    file.write_text(json.dumps(settings))

    compact = "/compact" if agent.name == "claude" else "Go on."
    played = agent.play({"say": "One."}, {"prompt": compact}, {"prompt": "Go on."})

    last = json.dumps(played.requests[-1])
    assert "summary" in last and last.count(PRIMER) == 1
    assert "Nothing has drifted since." in last
    assert jouet("pickup", "--json").json["handoff"]["automatic"]
