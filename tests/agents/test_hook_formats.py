"""What holds for every hook format. The payloads are cut down from real ones, and Cursor's docs."""

import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouet import agents
from jouet.agents.events import KINDS, Event, Reply
from tests.support.sandbox import run

SHELL_TOOLS = {
    agent.name: next(name for name, tool in agent.tools.items() if tool == "shell")
    for agent in agents.every()
}
FIELDS = """session_id conversation_id cwd transcript_path workspace_roots prompt source tool_use_id
    tool_response tool_output error duration duration_ms command file_path dir_path llmContent
    working_directory returnDisplay exitCode""".split()  # noqa: SIM905

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "Output: x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=6,
)
every_agent = pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "cursor", "pi"])


def hook_format(agent):
    return agents.get(agent).format


def answer(agent, kind, reply):
    return hook_format(agent).answer(Event(kind), reply, {})


def shell_call(agent, **more):
    call = {"tool_name": SHELL_TOOLS[agent], "tool_input": {"command": "make"}}
    return {"session_id": "s1", "cwd": "/repo", **call, **more}


@every_agent
def test_each_hook_is_read_under_our_name_and_the_agents_own(agent):
    hooks = agents.get(agent).hooks
    assert {hook.kind for hook in hooks} >= set(KINDS) - {
        "tool-failure",
        "subagent-start",
        "shell-output",
    }
    for hook in hooks:
        event = hook_format(agent).read(hook.event, shell_call(agent))

        assert event == hook_format(agent).read(hook.kind, shell_call(agent))
        assert (event.kind, event.session, event.cwd) == (hook.kind, "s1", "/repo")
        assert (event.call and event.call.command) == ("make" if "tool" in event.kind else None)


@every_agent
def test_an_unknown_event_is_no_business_of_ours(agent):
    assert hook_format(agent).read("Notification", shell_call(agent)) is None


@pytest.mark.parametrize(
    ("agent", "name", "tool", "paths"),
    [
        ("claude", "Edit", "edit", ("a.py",)),
        ("claude", "Read", "read", ("a.py",)),
        ("claude", "mcp__docs__find", "mcp", ()),
        ("claude", "WebSearch", "other", ()),
        ("codex", "mcp__docs__find", "mcp", ()),
        ("gemini", "replace", "edit", ("a.py",)),
        ("gemini", "read_file", "read", ("a.py",)),
        ("gemini", "mcp_docs_find", "mcp", ()),
        ("cursor", "Write", "edit", ("a.py",)),
        ("cursor", "MCP:find", "mcp", ()),
    ],
)
def test_other_tools_have_a_kind_and_paths_but_no_command_or_outcome(agent, name, tool, paths):
    payload = {"tool_name": name, "tool_input": {"file_path": "a.py", "command": "rm -rf ."}}

    event = hook_format(agent).read("post-tool", payload)

    assert (event.call.tool, event.call.paths, event.call.command) == (tool, paths, None)
    assert event.outcomes == ()


@every_agent
def test_a_call_that_cannot_be_judged_is_an_error_that_says_why(agent):
    with pytest.raises(ValueError, match="names no tool"):
        hook_format(agent).read("pre-tool", {})
    with pytest.raises(ValueError, match="has no command"):
        hook_format(agent).read("pre-tool", shell_call(agent, tool_input={"command": 3}))


@every_agent
@given(st.sampled_from(KINDS), st.dictionaries(st.sampled_from(FIELDS), anything))
def test_wrong_types_elsewhere_cost_a_call_nothing(agent, kind, noise):
    event = hook_format(agent).read(kind, shell_call(agent, **noise))

    assert (event.call and event.call.command) == ("make" if "tool" in kind else None)
    for value in (event.session, event.cwd, event.transcript, event.prompt, event.source):
        assert isinstance(value, str | None)
    assert all(type(n) in (int, type(None)) for each in event.outcomes for n in each[1:])


@every_agent
@pytest.mark.parametrize("kind", KINDS)
def test_no_reply_allows_a_call_and_only_one_before_it_denies(agent, kind):
    assert answer(agent, kind, Reply()) is None
    assert "allow" not in json.dumps(answer(agent, kind, Reply(context="careful")))
    assert ("deny" in json.dumps(answer(agent, kind, Reply(deny="no")))) == (kind == "pre-tool")


@every_agent
def test_context_is_given_only_where_the_model_would_get_it(agent):
    def reaches(kind):
        return "careful" in json.dumps(answer(agent, kind, Reply(context="careful")))

    assert all(map(reaches, ["session-start", "prompt", "post-tool"]))
    assert not any(map(reaches, ["pre-compact", "stop", "session-end"]))
    assert reaches("pre-tool") == agents.get(agent).warns_before_a_call


def test_hook_formats_and_settings_load_nothing_heavy(home):
    script = (
        "import sys; before = set(sys.modules); from jouet import agents; "
        "[(agent.format, agent.settings({'HOME': '/'})) for agent in agents.every()]; "
        "print(*set(sys.modules) - before)"
    )
    loaded = run(sys.executable, "-c", script, cwd=home).out.split()

    assert not {"dataclasses", "msgspec", "subprocess", "tomllib", "gitstate"} & set(loaded)


def answer_to(agent, kind, reply, **fields):
    payload = shell_call(agent, **fields)
    return hook_format(agent).answer(hook_format(agent).read(kind, payload), reply, payload)


@every_agent
@pytest.mark.parametrize("mode", ["default", "bypassPermissions", "auto", None])
def test_a_question_denies_wherever_nobody_is_sure_to_be_asked(agent, mode):
    asked = answer_to(agent, "pre-tool", Reply(ask="why"), permission_mode=mode)

    if agent == "claude" and mode in ("default", "bypassPermissions"):
        assert asked["hookSpecificOutput"]["permissionDecision"] == "ask"
        assert asked["hookSpecificOutput"]["permissionDecisionReason"] == "why"
    else:
        assert asked == answer(agent, "pre-tool", Reply(deny="why"))


@pytest.mark.parametrize(
    ("agent", "field"),
    [("claude", "updatedInput"), ("gemini", "tool_input"), ("codex", None), ("cursor", None)],
)
def test_input_is_replaced_only_where_that_approves_nothing(agent, field):
    given, reply = {"command": "make", "timeout": 9}, Reply(input={"command": "make -s"})

    said = answer_to(agent, "pre-tool", reply, tool_input=given)

    if field:
        assert said["hookSpecificOutput"][field] == {"command": "make -s", "timeout": 9}
        assert "allow" not in json.dumps(said)
    else:
        assert said is None


@pytest.mark.parametrize(
    ("agent", "result"),
    [
        ("claude", {"tool_response": {"stdout": "long", "stderr": ""}}),
        ("codex", {"tool_response": "long"}),
        ("gemini", {"tool_response": {"llmContent": "long"}}),
        ("cursor", {"tool_output": '{"exitCode": 0, "stdout": "long"}'}),
    ],
)
def test_output_is_read_everywhere_and_replaced_where_the_agent_can(agent, result):
    said = answer_to(agent, "post-tool", Reply(output="short"), **result)

    assert hook_format(agent).read("post-tool", shell_call(agent, **result)).output == "long"
    if agent == "claude":
        assert said["hookSpecificOutput"]["updatedToolOutput"] == {"stdout": "short", "stderr": ""}
    else:
        assert said is None


def test_replies_add_up_until_one_denies():
    first = Reply(context="a", notice="b", input={"command": "x", "timeout": 1}, output="long")
    later = Reply(ask="sure?", context="c", input={"command": "y"}, output="")

    assert first.merge(later) == Reply(
        ask="sure?", context="a\n\nc", notice="b", input={"command": "y", "timeout": 1}, output=""
    )
    assert first.merge(Reply(deny="no")).merge(later) == Reply(deny="no")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_calls_input_cannot_move_it_where_the_agent_has_no_field_for_that(agent):
    call = shell_call(agent, tool_input={"command": "make", "": "/tmp", "dir_path": "/tmp"})

    assert hook_format(agent).read("pre-tool", call).cwd == "/repo"
