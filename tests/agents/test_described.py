"""Agents that are data alone, driven through what setup installed, as each would run it.

The payloads of agents that the rig can't run follow their documentation, or Auggie's source.
"""

import json
import os
import shutil

import pytest

from jouet import agents
from jouet.agents.events import Event, Reply
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.setup.doctor import examine
from jouet.setup.hooks import plan_install, plan_uninstall
from tests.agents import generated
from tests.setup.homes import LAUNCHER, group, load, save, tree
from tests.support.hooks import NO_WORKER
from tests.support.sandbox import BIN, NODE, PROJECT, run

PUSH = {"command": "git push --force origin main"}
IN_REPO = {"session_id": "s1", "cwd": "."}
PUSHES = {
    "qwen": IN_REPO | {"tool_name": "run_shell_command", "tool_input": PUSH},
    "copilot": IN_REPO | {"tool_name": "Bash", "tool_input": PUSH, "timestamp": "2026-01-01"},
    "droid": IN_REPO | {"tool_name": "Execute", "tool_input": PUSH},
    "kiro": IN_REPO | {"tool_name": "execute_bash", "tool_input": PUSH},
    "auggie": {"conversation_id": "s1", "workspace_roots": ["."]}
    | {"tool_name": "launch-process", "tool_input": PUSH},
    "goose": {"event": "PreToolUse", "session_id": "s1", "working_dir": "."}
    | {"tool_name": "developer__shell", "tool_input": PUSH},
    "windsurf": {"agent_action_name": "pre_run_command", "trajectory_id": "s1"}
    | {"tool_info": {"command_line": PUSH["command"], "cwd": "."}},
}
DENIALS = {"goose": '{"decision": "block", "reason": "jouet denied this'}


@pytest.fixture
def caller(repo):
    return Caller(repo.path, os.environ, 0)


def apply(planner, caller, *names, project=False):
    plan = planner(caller, names, project=project)
    plan.apply(plan.changes)
    return plan


def problems(caller):
    return [one.code for one in examine(caller).problems]


def installed_command(name, event=None):
    agent = agents.get(name)
    settings, event = agent.settings(os.environ), event or agent.hook("pre-tool").event
    (handler,) = (one for one in settings.handlers(load(settings.file())) if one.event == event)
    return handler.command


def fire(command, repo, payload, **env):
    stdin = payload if isinstance(payload, str) else json.dumps(payload)
    return run("/bin/sh", "-c", command, cwd=repo, stdin=stdin, env=NO_WORKER | env, code=None)


@pytest.mark.parametrize("name", PUSHES)
def test_a_forced_push_is_denied_in_the_agents_own_way(repo, caller, name):
    apply(plan_install, caller, name)

    done = fire(installed_command(name), repo, PUSHES[name])

    if name in ("kiro", "windsurf"):
        assert (done.code, done.out) == (2, "") and done.err.startswith("jouet denied this")
    else:
        assert done.code == 0 and DENIALS.get(name, '"permissionDecision": "deny"') in done.out
    event = agents.get(name).format.read("pre-tool", PUSHES[name])
    assert (event.session, os.path.normpath(event.cwd)) == ("s1", ".")


@pytest.mark.parametrize("name", ["copilot", "windsurf"])
def test_no_fault_denies_where_an_exit_code_would(repo, home, caller, name):
    apply(plan_install, caller, name)
    command = installed_command(name)

    runs = [fire(command, repo, "[not json")]
    save(home / LAUNCHER, "#!/bin/sh\necho crashed >&2; exit 2")
    runs.append(fire(command, repo, PUSHES[name]))
    (home / LAUNCHER).unlink()
    runs.append(fire(command, repo, PUSHES[name]))

    assert {(done.code, done.out, done.err) for done in runs} == {(0, "", "")}


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("goose", {"message": "Fix it."}),
        ("auggie", {"user_prompt": "Fix it."}),
        ("windsurf", {"tool_info": {"user_prompt": "Fix it."}}),
        ("kiro", {"prompt": "Fix it."}),
        ("droid", {"prompt": "Fix it."}),
    ],
)
def test_the_prompt_is_read(name, payload):
    assert agents.get(name).format.read("prompt", payload).prompt == "Fix it."


@pytest.mark.parametrize(("name", "tool"), [("kilo", "background_process"), ("qwen", "monitor")])
def test_a_command_that_starts_in_the_background_is_judged_too(name, tool):
    def call(given):
        payload = {"tool_name": tool, "tool_input": given}
        return agents.get(name).format.read("pre-tool", payload).call

    assert (call(PUSH).tool, call(PUSH).command) == ("shell", PUSH["command"])
    assert call({"action": "list"}).tool == "other"


def test_qwens_empty_prompt_after_a_call_starts_no_turn():
    assert agents.get("qwen").format.read("prompt", {"prompt": ""}) is None


def test_context_takes_each_agents_form():
    def printed(name):
        return agents.get(name).format.printed(Event("session-start"), Reply(context="hi"), {})

    assert printed("kiro") == "hi"
    assert json.loads(printed("copilot"))["additionalContext"] == "hi"
    assert json.loads(printed("auggie"))["hookSpecificOutput"]["additionalContext"] == "hi"
    assert printed("goose") == printed("windsurf") == ""


@pytest.mark.skipif(not NODE, reason="needs node")
def test_a_script_denies_by_throwing_and_for_no_other_reason(repo, home, caller):
    apply(plan_install, caller, "opencode")
    folder = home / ".config/opencode/plugins"
    shutil.copy(folder / "jouet.js", folder / "copy.mjs")
    script = f"""
        import {{ writeFileSync, rmSync }} from "node:fs";
        const {{ Jouet }} = await import("{folder}/copy.mjs");
        const before = (await Jouet({{ directory: "." }}))["tool.execute.before"];
        const push = (call = {{ tool: "bash" }}) => before(call, {{ args: {json.dumps(PUSH)} }})
            .then(() => console.log("ran"), (error) => console.log(error.message.slice(0, 12)));
        await push();
        await push(null);
        rmSync("{home / LAUNCHER}");
        await push();
        writeFileSync("{folder}/jouet.json", "{{");
        await push();
    """

    done = run(NODE, "--input-type=module", "-e", script, cwd=repo, env=NO_WORKER)

    assert done.out.splitlines() == ["jouet denied", "ran", "ran", "ran"]


THEIRS = {
    ".qwen/settings.json": '// Mine.\n{"hooks": {"Stop": [{"hooks": [{"command": "say"}]}]}}',
    ".config/opencode/opencode.json": '{\n\t// Mine.\n\t"mcp": {"x": {"command": ["x"]}}\n}\n',
    ".config/goose/config.yaml": "# Mine.\nextensions:\n    x:\n        cmd: x\nmodel: m\n",
    ".factory/hooks.json": json.dumps({"PreToolUse": [group("theirs")]}),
    ".codeium/windsurf/hooks.json": '{"hooks": {"pre_run_command": [{"command": "theirs"}]}}',
    ".kiro/hooks/jouet.json": '{"version": "v1", "hooks": [{"trigger": "Stop"}]}',
    ".augment/settings.json": "{ }",
    ".pi/agent/extensions/theirs.js": "",
}


@pytest.mark.parametrize("project", [False, True])
def test_uninstalling_all_fifteen_gives_the_files_back(repo, home, caller, project):
    for name, text in THEIRS.items():
        save(home / name, text)
    before = tree(home), tree(repo.path)

    apply(plan_install, caller, *agents.names(), project=project)

    assert all(agent.installed for agent in examine(caller).agents) and not problems(caller)
    assert not apply(plan_install, caller, *agents.names(), project=project).changes
    apply(plan_uninstall, caller, project=project)
    assert (tree(home), tree(repo.path)) == before


@pytest.mark.parametrize(
    "text",
    [
        "a: 1",
        "a: 1\r\n",
        "# Only this.\n",
        "extensions:\n",
        "extensions: {}\n",
        "extensions: {x: 1}",
    ],
)
def test_gooses_yaml_comes_back_as_it_was(home, caller, text):
    path = save(home / ".config/goose/config.yaml", text)

    apply(plan_install, caller, "goose")

    assert any(agent.mcp for agent in examine(caller).agents)
    apply(plan_uninstall, caller, "goose")
    assert path.read_bytes() == text.encode()


def test_a_yaml_file_that_setup_made_ends_its_line_and_goes_again(home, caller):
    apply(plan_install, caller, "goose")
    assert (home / ".config/goose/config.yaml").read_text().endswith("}\n")

    apply(plan_uninstall, caller, "goose")

    assert not (home / ".config/goose").exists()


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("goose", ".config/goose/config.yaml"),
        ("kiro", ".kiro/hooks/jouet.json"),
        ("pi", ".pi/agent/extensions/jouet.js"),
    ],
)
def test_a_file_that_is_broken_or_someone_elses_is_named_and_left(home, caller, name, file):
    save(home / file, "{[")
    before = tree(home)

    with pytest.raises(Precondition, match=file):
        apply(plan_install, caller, name)

    assert tree(home) == before


def test_a_broken_file_without_jouet_does_not_stop_an_uninstall(home, caller):
    save(home / ".config/opencode/opencode.json", '{"a": 1,}')
    before = tree(home)
    apply(plan_install, caller, "qwen")

    assert "opencode.json" in apply(plan_uninstall, caller).notes[0]

    assert tree(home) == before


def test_kilo_gets_no_settings_until_they_cannot_loosen_its_permissions(home, caller):
    settings = home / ".config/kilo/kilo.json"
    assert "start it once" in apply(plan_install, caller, "kilo").notes[0]
    assert not settings.exists()

    save(home / ".config/kilo/.bash-permission-migrated", "")
    apply(plan_install, caller, "kilo")

    assert "jouet" in load(settings)["mcp"]


def test_doctor_misses_a_deleted_script(home, caller):
    apply(plan_install, caller, "cline")
    (home / ".cline/plugins/jouet.js").unlink()

    assert problems(caller) == ["outdated"]


def test_droids_hooks_follow_into_a_file_that_hides_them(home, caller):
    apply(plan_install, caller, "droid")
    path = save(home / ".factory/hooks.json", "{}")
    assert problems(caller) == ["not_installed"]

    apply(plan_install, caller, "droid")

    assert "PreToolUse" in load(path) and not (home / ".factory/settings.json").exists()


@pytest.mark.parametrize("project", [False, True])
def test_a_plugin_answers_until_settings_do(repo, caller, project):
    hooks = load(PROJECT / "hooks/cursor/plugin/hooks/hooks.json")["hooks"]
    command, push = hooks["preToolUse"][0]["command"], {"tool_name": "Shell", "tool_input": PUSH}

    without_jouet = fire(command, repo, push, PATH=os.environ["PATH"].replace(str(BIN), "/none"))
    assert (without_jouet.code, without_jouet.out, without_jouet.err) == (0, "", "")
    assert "deny" in fire(command, repo, push).out
    assert [agent.name for agent in examine(Caller.this_process()).agents if agent.plugin] == [
        "cursor"
    ]

    apply(plan_install, caller, "cursor", project=project)
    assert fire(command, repo, push).out == ""


def test_claudes_hook_yields_only_to_a_copilot_that_has_its_own(repo, caller):
    apply(plan_install, caller, "claude")
    command, push = installed_command("claude"), PUSHES["copilot"]
    assert "deny" in fire(command, repo, push).out

    apply(plan_install, caller, "copilot")

    assert fire(command, repo, push).out == ""
    assert "deny" in fire(command, repo, push | {"transcript_path": "/projects/x/s1.jsonl"}).out


def test_the_plugins_and_the_table_follow_the_descriptions():
    stale = [path for path, text in generated.files().items() if path.read_text() != text]

    assert stale == [], "`make reference` writes these"
