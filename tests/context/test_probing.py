"""Servers are started only after a yes, and their secrets are neither shown nor kept."""

import json
import sys

import psutil
import tomlkit

from jouet.agents.gemini.settings import ADDED
from jouet.context import probe_servers
from tests.rig import mcp_server
from tests.support.notes import caller_in

SECRET = "plum-harbour-lantern"  # No pattern would know it for one.
WEATHER = {"command": sys.executable, "args": [mcp_server.__file__, "weather"]}


def behind(script, **fields):
    """The weather server, started once a shell script has run."""
    args = ["-c", f'{script}; exec "$@"', "sh", WEATHER["command"], *WEATHER["args"]]
    return {"command": "sh", "args": args, **fields}


def configure(home, codex=None, gemini=None):
    for name, text in {
        ".codex/config.toml": tomlkit.dumps({"mcp_servers": codex or {}}),
        ".gemini/settings.json": "// Mine.\n" + json.dumps({"mcpServers": gemini or {}}),
    }.items():
        (home / name).parent.mkdir(exist_ok=True)
        (home / name).write_text(text)


def probe(caller, **options):
    return {
        one.name: one
        for one in probe_servers.probe(caller, probe_servers.configured(caller), **options)
    }


def sizes(caller):
    return {server: known.characters for server, known in probe_servers.known(caller).items()}


def test_the_command_lists_what_it_would_run_and_needs_a_yes(repo, home, jouet):
    chatty = behind('touch started; echo "$MOOD"; echo "$MOOD" >&2', env={"MOOD": SECRET})
    chatty["args"].append(SECRET)
    configure(home, codex={"weather": chatty, "far": {"url": "https://example.invalid"}})

    refused = jouet("context", "probe", code=4)
    assert "touch started" in refused.err and not (repo / "started").exists()

    done = jouet("context", "probe", "--yes", "--json")
    weather, far = done.json["servers"]
    assert (repo / "started").exists() and "command" in far["problem"]
    assert sizes(caller_in(repo)) == {("codex", "weather"): weather["characters"]}
    stored = [path for path in home.glob(".[cl][ao]c*/**/*") if path.is_file()]
    assert stored and SECRET not in refused.err + done.out + done.err
    assert not any(SECRET.encode() in path.read_bytes() for path in stored)


def test_a_size_is_of_the_tools_that_the_agent_takes_and_goes_with_the_settings(repo, home):
    picky = behind('[ "$PLACE" = Oslo ] || exit', env={"PLACE": "$CITY"}, includeTools=["find"])
    configure(home, codex={"all": WEATHER}, gemini={"one": picky})
    caller = caller_in(repo, CITY="Oslo")

    found = probe(caller)

    assert (found["all"].tools, found["one"].tools) == (len(mcp_server.TOOLS), 1)
    described = len(mcp_server.tool("weather", "find")["description"])
    assert described < found["one"].characters - ADDED < described + 200
    configure(home, codex={"all": WEATHER | {"disabled_tools": ["find"]}}, gemini={"one": picky})
    assert sizes(caller) == {("gemini", "one"): found["one"].characters}


def test_a_server_that_fails_is_named_and_none_is_left_running(repo, home):
    broken = {
        "missing": {"command": "no-such-program"},
        "silent": behind("echo $$ >pid; while read -r _; do :; done; exit"),
        "quitter": behind("exit 1"),
        "wrong": {"command": "sh", "args": SECRET},
    }
    configure(home, codex=broken)
    repo.write({".gemini/settings.json": "{" + SECRET})
    caller = caller_in(repo)

    problems = [one.problem for one in probe(caller, seconds=0.5).values()]

    causes = ("can't be started", "in 0.5 s", "it ended", "$.args", "can't be read")
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))
    assert not psutil.pid_exists(int((repo / "pid").read_text()))
    assert SECRET not in str(problems) and probe_servers.known(caller) == {}
