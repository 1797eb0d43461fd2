"""What a transcript doesn't hold is taken from the disk, and only if it was there then."""

import json
import os
import sys
import time
from pathlib import Path

from jouet import agents
from jouet.agents import context_parts
from jouet.base.caller import Caller
from jouet.context import probe_servers, report
from jouet.context.report.weeks import together
from tests.context.test_measuring import each, parts
from tests.support.context import Claude, Codex, Gemini

SERVER = Path(__file__).parents[1] / "rig/mcp_server.py"
SKILL = "---\nname: brew\ndescription: >\n  Makes tea:\n  hot.\n---\nBoil water.\n"


def put(path, text, age=7200):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    os.utime(path, (time.time() - age,) * 2)
    return path


def files(session):
    found = parts(session).values()
    return {one.name: (each(one)[0], one.exact) for one in found if one.kind == "instructions"}


def test_files_older_than_the_session_are_estimated_and_follow_the_disk(home, repo):
    mine = put(home / ".claude/CLAUDE.md", "u" * 100)
    put(repo / "CLAUDE.local.md", "written since", age=0)
    session = Claude(home, cwd=repo.path).work(1)
    assert files(session) == {str(mine): (100, False)}

    put(mine, "u" * 40)
    assert files(session) == {str(mine): (40, False)}
    assert files(Claude(home, cwd=repo.path).instructions().work(1)) == {}


def test_a_file_that_was_in_git_counts_though_it_was_edited_since(home, repo):
    repo.commit({"CLAUDE.md": "old"})
    edited = put(repo / "CLAUDE.md", "n" * 50, age=-600)
    assert files(Claude(home, cwd=repo.path, at=time.time() + 60).work(1)) == {
        str(edited): (50, False)
    }
    assert files(Claude(home, cwd=repo.path).work(1)) == {}


def test_claude_code_loads_imports_and_rules_for_every_path(home, repo):
    text = "@AGENTS.md @missing.md `@quoted.md` me@quoted.md\n```\n@quoted.md\n```\n"
    repo.write({"CLAUDE.md": text, "AGENTS.md": "@CLAUDE.md", "quoted.md": "no"})
    repo.write({".claude/rules/all.md": "a", ".claude/rules/go.md": "---\npaths: x\n---\ng"})
    start = context_parts.Start(os.environ, repo / "src", probe_servers.read_settings)
    found = context_parts.instruction_files(agents.context_of("claude"), start)
    assert [path.name for path in found] == ["CLAUDE.md", "all.md", "AGENTS.md"]


def test_the_one_text_of_codex_is_given_back_to_its_files(home, repo):
    mine = put(home / ".codex/AGENTS.md", "u" * 100)
    assert files(Codex(home, cwd=repo.path).instructions("u" * 90).work(1)) == {
        str(mine): (90, True)
    }

    put(repo / "AGENTS.md", "overridden")
    root, inner = (
        put(repo / "AGENTS.override.md", "r" * 300),
        put(repo / "src/AGENTS.md", "i" * 100),
    )
    session = Codex(home, cwd=repo / "src").instructions("u" * 90, "p" * 800).work(1)
    assert files(session) == {
        str(mine): (90, True),
        str(root): (600, False),
        str(inner): (200, False),
    }


def test_gemini_records_the_projects_file_but_not_the_users_or_its_skills(home, repo):
    mine, ours = put(home / ".gemini/GEMINI.md", "u" * 100), put(repo / "GEMINI.md", "p" * 300)
    put(home / ".gemini/skills/brew/SKILL.md", "\ufeff" + SKILL.replace("\n", "\r\n"))
    put(home / ".gemini/skills/off/SKILL.md", SKILL.replace("brew", "off"))
    put(home / ".gemini/settings.json", json.dumps({"skills": {"disabled": ["off"]}}))
    session = Gemini(home, cwd=repo.path).instructions(ours).work(2)
    session.tool("activate_skill", {"name": "brew"}, {"output": "Boil water."})

    assert files(session) == {str(ours): (300, True), str(mine): (100, False)}
    (skill,) = [part for part in parts(session).values() if part.kind == "skill"]
    assert (skill.name, skill.about, skill.exact) == ("brew", "Makes tea: hot.", False)
    assert (skill.prompts, skill.needed) == (3, 1)


def test_a_server_is_estimated_once_it_is_probed_and_while_it_is_on(home, repo):
    names = ("my_db", "idle")
    listed = {name: {"command": sys.executable, "args": [str(SERVER), name]} for name in names}
    settings = put(home / ".gemini/settings.json", json.dumps({"mcpServers": listed}))
    session, caller = Gemini(home, cwd=repo.path).work(2).use_server("my_db"), Caller.this_process()

    def servers():
        return {one.name: each(one) for one in parts(session).values() if one.kind == "server"}

    assert servers() == {}
    db, idle = probe_servers.probe(caller, probe_servers.configured(caller))
    assert servers() == {"my_db": (db.characters, 3, 1), "idle": (idle.characters, 3, 0)}
    put(settings, json.dumps({"mcpServers": listed, "mcp": {"excluded": names}}))
    assert list(servers()) == ["my_db"]


def test_a_server_is_not_charged_to_sessions_from_before_it_was_added(home, repo):
    listed = {"old": {"command": sys.executable, "args": [str(SERVER), "old"]}}
    settings = put(home / ".gemini/settings.json", json.dumps({"mcpServers": listed}))
    session, caller = Gemini(home, cwd=repo.path).work(2), Caller.this_process()
    session.write()
    assert "server" not in together(report.current(caller).weeks).parts
    probe_servers.probe(caller, probe_servers.configured(caller))
    assert "server" in together(report.current(caller).weeks).parts

    listed["new"] = {"command": sys.executable, "args": [str(SERVER), "new"]}
    put(settings, json.dumps({"mcpServers": listed}), age=0)
    probe_servers.probe(caller, probe_servers.configured(caller))

    assert [one.name for one in parts(session).values() if one.kind == "server"] == ["old"]


def test_the_kept_report_follows_an_edited_instruction_file(home, repo):
    mine, caller = put(home / ".claude/CLAUDE.md", "u" * 400), Caller.this_process()
    Claude(home, cwd=repo.path).work(1).write()
    before = together(report.current(caller).weeks).parts["instructions"].tokens

    put(mine, "u" * 40)

    assert together(report.current(caller).weeks).parts["instructions"].tokens < before / 5


def test_claude_code_falls_back_on_agents_md_since_the_version_that_does(home, repo):
    mine, shared = put(home / ".claude/CLAUDE.md", "u" * 10), put(repo / "AGENTS.md", "a" * 70)

    def loaded(version):
        return set(files(Claude(home, cwd=repo.path).prompt("go", version=version).work(1)))

    assert loaded("2.1.358") == loaded(None) == {str(mine), str(shared)}
    assert loaded("2.1.99") == {str(mine)}
    private = put(repo / "CLAUDE.local.md", "p")
    assert loaded("2.1.358") == {str(mine), str(private)}


def test_gemini_cli_loads_the_files_that_its_settings_name_and_their_imports(home, repo):
    put(home / ".gemini/settings.json", '// Mine\n{"context": {"fileName": "RULES.md"}}')
    put(repo / "AGENTS.md", "a")
    put(repo / "RULES.md", "@./docs/more.md")
    put(repo / "docs/more.md", "m")
    put(repo / "GEMINI.md", "g")

    def loaded():
        return {Path(name).name for name in files(Gemini(home, cwd=repo.path).work(1))}

    assert loaded() == {"RULES.md", "more.md", "GEMINI.md"}
    put(repo / ".gemini/settings.json", '{"context": {"fileName": ["AGENTS.md"]}}')
    assert loaded() == {"AGENTS.md", "GEMINI.md"}


def test_an_import_that_gemini_cli_recorded_is_counted_once_for_its_own_file(home, repo):
    marked = "<!-- Imported from: ./more.md -->mmmmm<!-- End of import from: ./more.md -->"
    more, main = put(repo / "more.md", "mmmmm"), put(repo / "GEMINI.md", f"ggg{marked}")
    session = Gemini(home, cwd=repo.path).instructions(main).work(1)
    put(main, "ggg @./more.md")

    assert files(session) == {str(main): (3, True), str(more): (5, True)}
