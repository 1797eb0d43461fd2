"""Rules about what an edit writes or a tool is given, and rules that could never fire."""

import json

import pytest

from jouet import agents
from jouet.rules import library
from tests.rules.asking import caller, fired, write_rule
from tests.support.hooks import NO_WORKER, Session
from tests.support.other_transcripts import Cursor, Gemini
from tests.support.transcripts import Claude, Codex


def rule(match, more=""):
    return f'[[rule]]\nname = "mine"\nmessage = "No."\nmatch = {{ {match} }}\n{more}'


def call(agent, name, given):
    payload = {"tool_name": name, "tool_input": given}
    return agents.get(agent).format.read("pre-tool", payload).call


def patch(old, new, path="a.js"):
    return f"*** Begin Patch\n*** Update File: {path}\n@@\n {old}\n-{old}\n+{new}\n*** End Patch"


def edits(old, new):
    """Each agent's ways to put `new` in the place of `old` in a.js."""
    file, change = {"file_path": "a.js"}, {"old_string": old, "new_string": new}
    return [
        ("claude", "Write", file | {"content": f"first\r\n{new}\r\n"}),
        ("claude", "Edit", file | change),
        ("claude", "MultiEdit", file | {"edits": [{"new_string": "x"}, change]}),
        ("claude", "NotebookEdit", {"notebook_path": "a.js", "new_source": new}),
        ("codex", "apply_patch", {"command": patch(old, new)}),
        ("codex", "apply_patch", {"command": f"*** Begin Patch\n*** Add File: a.js\n+{new}\n"}),
        ("codex", "apply_patch", {"command": patch(old, new, "a.txt\n*** Move to: a.js")}),
        ("gemini", "write_file", file | {"content": new}),
        ("gemini", "replace", file | change | {"instruction": f"Remove {old}"}),
        ("cursor", "Write", {"path": "a.js", "contents": new}),
        ("cursor", "StrReplace", {"path": "a.js"} | change),
        ("cursor", "EditNotebook", {"target_notebook": "a.js"} | change),
        ("cursor", "ApplyPatch", patch(old, new)),
    ]


@pytest.mark.parametrize(
    "how",
    [
        rule('tool = "edit", text = "console"'),
        rule("tool = 'write', text = '^console$'"),
        rule('paths = "*.{js,ts}", text = "console"'),
        rule(
            'tool = "edit"',
            "script = '''for _, each in ipairs(jouet.texts()) do\n"
            "if each.path == 'a.js' and each.text:find('console') then return true end end'''",
        ),
    ],
    ids=["tool", "line", "paths", "script"],
)
def test_text_matches_what_is_written_and_not_what_is_removed(repo, how):
    write_rule(how)

    assert [each for each in edits("x", "console") if not fired(repo, call(*each))] == []
    assert [each for each in edits("console", "x") if fired(repo, call(*each))] == []
    assert fired(repo, "echo console") == {}


def test_text_and_paths_must_hold_for_the_same_file_of_a_patch(repo):
    write_rule(rule('tool = "edit", paths = "*.js", text = "console"'))
    both = patch("x", "y") + "\n" + patch("x", "console", "README.md")

    assert fired(repo, call("codex", "apply_patch", {"command": both})) == {}


def test_text_alone_is_about_command_lines(repo):
    write_rule(rule('text = "console"'))

    assert fired(repo, "echo console")
    assert not any(fired(repo, call(*each)) for each in edits("x", "console"))


def test_all_of_a_large_file_is_searched(repo):
    write_rule(rule("tool = 'edit', text = '^console$'"))
    filler = "console.log(1)\n" * 100_000

    def writing(content):
        return fired(repo, call("claude", "Write", {"file_path": "a.js", "content": content}))

    assert writing(filler + "console") and not writing(filler)


@pytest.mark.parametrize(
    ("match", "name", "fires", "quiet"),
    [
        ("tool = 'mcp', text = 'DROP'", "mcp__db__run", {"a": [{"sql": "DROP t"}]}, {"DROP": 1}),
        ("tool = 'WebFetch', text = 'corp'", "WebFetch", {"url": "x.corp"}, {"url": "x.org"}),
        ("tool = 'read', text = 'id_rsa'", "Read", {"file_path": "id_rsa"}, {"file_path": "a"}),
        ("tool = 'Grep', paths = '.env'", "Grep", {"path": "api/.env"}, {"pattern": ".env"}),
        ("paths = 'secrets/'", "Read", {"file_path": "secrets/a/b"}, {"file_path": "secrets.md"}),
        ("paths = '$HOME/.ssh/*'", "Read", {"file_path": "~/.ssh/id"}, {"file_path": ".ssh/id"}),
        ("tool = 'bash', command = 'ls'", "Bash", {"command": "ls"}, {"command": "pwd"}),
        ("command = 'a', args = '--all'", "Bash", {"command": "a --all"}, {"command": "a all"}),
    ],
)
def test_other_rules_that_people_write_fire_as_they_expect(repo, match, name, fires, quiet):
    write_rule(rule(match))

    assert fired(repo, call("claude", name, fires))["mine"] == "warn"
    assert fired(repo, call("claude", name, quiet)) == {}


@pytest.mark.parametrize(
    ("match", "cause"),
    [
        (r'text = "\bfoo\b"', r"TOML reads \b as a control character; use single quotes"),
        (r'text = "C:\foo"', r"TOML reads \f as a control"),
        (r'paths = "src\new"', r"TOML reads \n as a control"),
        (r'command = "\bgit"', r"`command` can't match"),
        (r'args = "a\u0000"', r"TOML reads \u0000"),
        ("text = '[[:space:]]x'", "lacks [[:space:]]"),
        ("tool = 'Wirte'", "did you mean `Write`?"),
        ("tool = 'multiedit'", "did you mean `MultiEdit`?"),
        ("tool = 'MCP'", "did you mean `mcp`?"),
        ("tool = 'terminal'", "use one of shell, read, edit, mcp, other"),
        ("tool = 'Edit|Write'", "or a list"),
        ("tool = 'Bash(git push:*)'", "or a list"),
        ("tool = 'mcp__db__.*'", "one name or glob"),
        ("tool = 'mcp__db'", "write `mcp__db__*`"),
        ("tool = 'edit', command = 'rm'", "`command` is about shell commands"),
        ("tool = 'Write', flags = '-f'", "`flags` is about shell commands"),
        ("tool = 'mcp__db__*', args = 'x'", "`args` is about shell commands"),
        ("command = 'git push*'", "plain words"),
        ("command = 'curl | sh'", "one program"),
        ("command = 'npm, yarn'", "one program"),
        ("command = 'CI=1 make'", "one program"),
        (r"paths = '.*\.env$'", "it takes globs"),
        ("paths = '../other/*'", "it takes globs"),
        ("flags = '--force*'", "whole flags"),
        ("command = 'git push', unless_command = 'git'", "rules out everything"),
        ("flags = '-f', unless_flags = ['-f', '-n']", "rules out everything"),
        ("flags = '-f', exact_flags = []", "rules out everything"),
        ("args = 'prod', unless_args = '*'", "rules out everything"),
    ],
)
@pytest.mark.filterwarnings("ignore:Possible nested set")
def test_a_rule_that_could_never_fire_is_refused_with_the_cause(repo, match, cause):
    write_rule(rule(match))

    found = library.load(caller(repo))

    assert "mine" not in [each.name for each in found.rules]
    assert [(each.line, cause in each.message) for each in found.problems] == [(4, True)]


@pytest.mark.parametrize(
    "text",
    [
        rule("tool = ['NotebookRead', 'TodoWrite', 'Task', 'glob', 'write_todos', 'MCP:run']"),
        rule("tool = ['edit', 'Monitor'], command = 'g++'"),
        rule(r'text = "a\tb\n"'),
        rule("command = 'git add *'", "examples.fires = 'git add *'"),
    ],
)
def test_an_odd_rule_that_can_fire_loads(repo, text):
    write_rule(text)

    assert library.load(caller(repo)).problems == ()


def test_a_rule_about_written_text_from_new_to_the_hook(jouet, repo, tmp_path):
    jouet(
        *("rule", "new", "no-console", "--tool", "edit", "--paths", "src/*.js"),
        *("--text", r"\bconsole\.", "--message", "Use the logger."),
        *("--fires", "console.log(1)", "--quiet", "logger.info(1)"),
    )
    assert jouet("rule", "test").out == "ok    no-console: 2 examples\n"
    jouet("rule", "promote", "no-console")
    asked = jouet("explain", "--path", "src/a.js", "console.log(2)").out
    batch = json.dumps({"tool": "Write", "paths": ["a.md"], "text": "console.log(2)"})

    given = {"file_path": "src/a.js", "content": "console.log('zq1-written')"}
    said = Session(repo, env=NO_WORKER).hook("pre-tool", tool_name="Write", tool_input=given)

    assert asked == "deny no-console: Use the logger.\n"
    assert jouet("explain", "--batch", "-", stdin=batch).out == "{}\n"
    assert said["permissionDecision"] == "deny"
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"zq1-written" in content for content in stored)


def test_new_and_test_refuse_a_backspace(jouet):
    mistaken = rule(r'text = "\bfoo\b"')
    assert (
        "single quotes" in jouet("rule", "new", "mine", "--file", "-", stdin=mistaken, code=2).err
    )

    write_rule(mistaken)

    assert "single quotes" in jouet("rule", "test", code=1).out


def test_past_edits_are_judged_by_what_they_wrote(home, jouet):
    write_rule(rule('tool = ["edit", "mcp"], text = "console"'))
    claude, codex = Claude(home).prompt("go"), Codex(home).prompt("go")
    gemini, cursor = Gemini(home).prompt("go"), Cursor(home).prompt("go")
    for old, new in (("x", "console"), ("console", "x")):
        change = {"file_path": "a.js", "old_string": old, "new_string": new}
        claude.tool("Edit", change)
        gemini.tool("replace", change, {"output": "done"})
        cursor.tool("StrReplace", change)
        codex.tool("apply_patch", patch(old, new)).tool("mcp__db__run", {"sql": new})
        changes = {"a.js": {"type": "update", "unified_diff": f"@@ -1 +1 @@\n-{old}\n+{new}\n"}}
        codex.event("patch_apply_end", call_id=f"cell-{old}", changes=changes)
    for transcript in (claude, codex, gemini, cursor):
        transcript.write()

    past = jouet("rule", "test", "mine", "--transcripts", "--json").json["rules"][0]["transcripts"]

    assert past["calls"] == 12
    harnesses = sorted(hit["harness"] for hit in past["fires"])
    assert harnesses == ["claude", "codex", "codex", "codex", "cursor", "gemini"]
    assert "console" not in str(past)
