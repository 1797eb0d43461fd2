"""`make reference` writes these from the agents' descriptions: the plugins, and their table."""

import json
import re
from pathlib import Path

from jouet import agents
from jouet.setup import companion_files, launcher
from tests.support.sandbox import PROJECT

PAGE = PROJECT / "docs/reference/agents.md"
TABLE = re.compile(r"(?m)^\| Agent \| Name \|.*\n(?:\|.*\n)+")
MANIFEST = {
    "name": "jouet",
    "version": "1.0.0",  # Of the plugin, which only calls whichever jouet is installed.
    "description": "Memory and guardrails, kept in git. Needs the jouet command.",
}
OWNER = {"name": "jouet"}


def hooks(name):
    agent = agents.get(name)
    settings = agent.settings({"HOME": "/"})
    events = {
        hook.event: [settings.entry(hook, launcher.for_plugin(name, hook.kind))]
        for hook in agent.hooks
    }
    return {**agent.required_fields, "hooks": events}


def servers(name):
    server = agents.get(name).settings({"HOME": "/"}).server("jouet", "mcp")
    return {"mcpServers": {"jouet": server}}


def marketplace(source):
    plugin = {"name": "jouet", "source": source, "description": MANIFEST["description"]}
    return {"name": "jouet", "owner": OWNER, "plugins": [plugin]}


def plugins():
    documents = {
        "claude/.claude-plugin/marketplace.json": marketplace("./plugin"),
        "claude/plugin/.claude-plugin/plugin.json": MANIFEST,
        "claude/plugin/.mcp.json": servers("claude"),
        "codex/.agents/plugins/marketplace.json": marketplace(
            {"source": "local", "path": "./plugin"}
        ),
        "codex/plugin/.codex-plugin/plugin.json": MANIFEST,
        "codex/plugin/.mcp.json": servers("codex"),
        "cursor/.cursor-plugin/marketplace.json": marketplace("./plugin"),
        "cursor/plugin/.cursor-plugin/plugin.json": MANIFEST,
        "cursor/plugin/mcp.json": servers("cursor"),
        "gemini/plugin/gemini-extension.json": MANIFEST | servers("gemini"),
        "pi/plugin/package.json": MANIFEST
        | {"type": "module", "keywords": ["pi-package"], "pi": {"extensions": ["./jouet.js"]}},
        "pi/plugin/jouet.json": hooks("pi"),
    }
    for name in ("claude", "codex", "cursor", "gemini"):
        documents[f"{name}/plugin/hooks/hooks.json"] = hooks(name)
    texts = {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}
    pi = agents.get("pi").settings({"HOME": "/"})
    (texts["pi/plugin/jouet.js"],) = companion_files.wanted(pi, Path("/")).values()
    return {PROJECT / "hooks" / name: text for name, text in texts.items()}


def row(agent):
    def tells(kind):
        return agent.hook(kind) and agent.format.takes_context(kind)

    def listed(**things):
        return ", ".join(name.replace("_", " ") for name, has in things.items() if has)

    return {
        "Agent": agent.title,
        "Name": f"`{agent.name}`",
        "Rules stop calls": agent.hook("pre-tool"),
        "Warnings": tells("post-tool"),
        "Primer and last handoff": tells("session-start"),
        "Notes at": listed(prompt=tells("prompt"), edit=tells("post-tool")),
        "Leaves a handoff at": listed(
            end=agent.hook("session-end"), compaction=agent.hook("pre-compact")
        ),
        "Checkpoints": all(map(agent.hook, ("prompt", "pre-tool", "stop"))),
        "MCP": listed(user=True, project=agent.has_project_servers),
        "Transcripts": agent.transcripts,
        "Plugin": any(path.is_relative_to(PROJECT / "hooks" / agent.name) for path in plugins()),
        "Tried": f"live, {agent.tried_with}" if agent.tried_with else "docs only",
    }


def table():
    def cell(value):
        return "no" if not value else value if isinstance(value, str) else "yes"

    rows = [row(agent) for agent in agents.every()]
    lines = [rows[0], ["---"] * len(rows[0]), *(map(cell, each.values()) for each in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def files():
    return plugins() | {PAGE: TABLE.sub(table(), PAGE.read_text())}


if __name__ == "__main__":
    for path, text in files().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
