"""What jouet cuts from the context no longer reaches each real agent's model."""

import json
import sys
from pathlib import Path

import pytest
import tomlkit

from jouet.base.settings import CALIBRATION
from jouet.context import actions
from jouet.context.measuring.measured import tokens_per_character
from jouet.context.rows import Row
from jouet.context.waste import FEWEST_SESSIONS
from jouet.context.weekly import offer, session_start
from tests.context.test_weekly import work
from tests.support.notes import caller_in

SERVER = Path(__file__).with_name("mcp_server.py")
SKILLS = {"claude": ".claude/skills", "codex": ".codex/skills", "gemini": ".gemini/skills"}
SPARE_TOOLS = {"claude": "CronList", "gemini": "google_web_search"}
GUIDES = {"claude": "CLAUDE.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}
GUIDE = (
    "# Working here\n\n"
    + "Keep each change small, and say in a line why it was made.\n" * 40
    + "\n## Releases\n\n"
    + "Run `make zeppelin` from a clean tree, and wait for the upload to finish.\n" * 60
)
TOLERANCE = 0.15


def add_servers(agent, *names):
    servers = {name: {"command": sys.executable, "args": [str(SERVER), name]} for name in names}
    if agent.name == "codex":
        (agent.home / ".codex/config.toml").write_text(tomlkit.dumps({"mcp_servers": servers}))
    else:
        file = ".claude.json" if agent.name == "claude" else ".gemini/settings.json"
        (agent.home / file).write_text(json.dumps({"mcpServers": servers}))


def add_skill(agent, name):
    folder = agent.home / SKILLS[agent.name] / name
    folder.mkdir(parents=True)
    (folder / "SKILL.md").write_text(
        f"---\nname: {name}\ndescription: All about {name}.\n---\nGo.\n"
    )


def ask(server):
    return {"mcp": server, "tool": "find", "input": {"query": "late"}}


def test_each_switch_takes_its_part_out_of_the_request(agent, repo):
    add_servers(agent, "tickets", "weather")
    add_skill(agent, "knitting")
    add_skill(agent, "baking")
    parts = {"server": "weather", "skill": "knitting", "tool": SPARE_TOOLS.get(agent.name)}
    rows = [
        Row(name, kind, name, agent.name, str(repo.path)) for kind, name in parts.items() if name
    ]
    caller = caller_in(repo)
    before = json.dumps(agent.play(ask("tickets")).requests[-1])
    actions.apply(caller, actions.preview(caller, rows, "off"), via="command")

    after = json.dumps(agent.play(ask("tickets")).requests[-1])
    for row in rows:
        assert row.name in before and row.name not in after
    assert "tickets" in after and "baking" in after


def test_what_is_unused_is_suggested_measured_cut_and_restored(agent, repo, jouet):
    add_servers(agent, "tickets", "weather")
    repo.commit({GUIDES[agent.name]: GUIDE})
    for _ in range(FEWEST_SESSIONS):
        request = agent.play(ask("tickets")).requests[-1]
    jouet("context", "probe", "--yes")  # Gemini CLI's transcripts hold no tool definitions.
    rows = {row["name"]: row for row in jouet("context", "--json").json["rows"]}
    assert rows["weather"].get("suggested") and not rows["tickets"].get("suggested")

    kept = []
    for name, flags, word in (("weather", [], "weather"), ("Releases", ["--remove"], "zeppelin")):
        path = Path(jouet("context", "apply", name, *flags, "--dry-run", "--json").json["files"][0])
        kept.append((path, path.exists() and path.read_bytes()))
        jouet("context", "apply", name, *flags, "--yes")
        before, request = json.dumps(request), agent.play(ask("tickets")).requests[-1]
        after = json.dumps(request)

        assert word in before and word not in after and "tickets" in after
        factors = {who: percent.default / 100 for who, percent in CALIBRATION.items()}
        rate = tokens_per_character(request.get("model", ""), factors)
        received = (len(before) - len(after)) * rate
        assert rows[name]["per_prompt"] == pytest.approx(received, rel=TOLERANCE)

    latest = jouet("context", "--history", "--json").json["decisions"][0]
    assert latest["after"]["tokens_per_prompt"] < latest["before"]["tokens_per_prompt"]
    for number, (path, content) in enumerate(kept, 1):
        jouet("context", "revert", number, "--yes")
        assert (path.exists() and path.read_bytes()) == content
    assert not repo.git("status", "--porcelain")


def test_a_headless_session_leaves_the_weekly_suggestion(agent, repo, home, jouet):
    work(home, repo)
    jouet("setup", agent.name, "--yes")
    offer.prepare(caller_in(repo))

    seen = agent.play({"say": "Done."}, env={"JOUET_CONTEXT_SUGGEST": "1"}).seen

    assert "jouet is installed" in seen and "ask the user which" not in seen
    assert "ask the user which" in session_start.tell(caller_in(repo))


def test_a_default_model_is_reported_and_each_loaded_file_is_counted(agent, repo, jouet):
    repo.commit({"AGENTS.md": GUIDE})
    if agent.name == "gemini":
        repo.commit({"RULES.md": "# Rules\n\n@./AGENTS.md\n"})
        settings = {"context": {"fileName": "RULES.md"}}
        (agent.home / ".gemini/settings.json").write_text(json.dumps(settings))
    request = json.dumps(agent.play({"say": "Done."}).requests[-1])

    rows = [row for row in jouet("context", "--json").json["rows"] if row["name"] == "Releases"]
    total = jouet("report", "--json").json["view"]["tables"][0]["total"]

    assert "zeppelin" in request
    assert [(row["path"], row["prompts"]) for row in rows] == [(str(repo / "AGENTS.md"), 1)]
    assert total["cells"][-1]["value"] > 0
    assert "no price" not in jouet("report").out + jouet("context").out
