"""What holds for every agent. The payloads are cut down from real ones, and Cursor's docs."""

import json
import sys
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jouet.agents import NAMES, dialect
from jouet.agents.events import KINDS, Reply
from tests.support.sandbox import run

SHELL_TOOLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}
FIELDS = """session_id conversation_id cwd transcript_path workspace_roots prompt source tool_use_id
    tool_response tool_output error duration duration_ms command file_path dir_path llmContent
    working_directory returnDisplay exitCode""".split()  # noqa: SIM905

anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "Output: x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner),
    max_leaves=6,
)
every_agent = pytest.mark.parametrize("agent", NAMES)


def shell_call(agent, **more):
    call = {"tool_name": SHELL_TOOLS[agent], "tool_input": {"command": "make"}}
    return {"session_id": "s1", "cwd": "/repo", **call, **more}


@every_agent
def test_each_hook_is_read_under_our_name_and_the_agents_own(agent):
    hooks = json.loads(files(f"jouet.agents.{agent}").joinpath("hooks.json").read_text())
    assert {hook["kind"] for hook in hooks.values()} >= set(KINDS) - {"tool-failure"}
    for name, hook in hooks.items():
        event = dialect(agent).read(name, shell_call(agent))

        assert event == dialect(agent).read(hook["kind"], shell_call(agent))
        assert (event.kind, event.session, event.cwd) == (hook["kind"], "s1", "/repo")
        assert (event.call and event.call.command) == ("make" if "tool" in event.kind else None)


@every_agent
def test_an_unknown_event_is_no_business_of_ours(agent):
    assert dialect(agent).read("Notification", shell_call(agent)) is None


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

    event = dialect(agent).read("post-tool", payload)

    assert (event.call.tool, event.call.paths, event.call.command) == (tool, paths, None)
    assert event.outcomes == ()


@every_agent
def test_a_call_that_cannot_be_judged_is_an_error_that_says_why(agent):
    with pytest.raises(ValueError, match="names no tool"):
        dialect(agent).read("pre-tool", {})
    with pytest.raises(ValueError, match="has no command"):
        dialect(agent).read("pre-tool", shell_call(agent, tool_input={"command": 3}))


@every_agent
@given(st.sampled_from(KINDS), st.dictionaries(st.sampled_from(FIELDS), anything))
def test_wrong_types_elsewhere_cost_a_call_nothing(agent, kind, noise):
    event = dialect(agent).read(kind, shell_call(agent, **noise))

    assert (event.call and event.call.command) == ("make" if "tool" in kind else None)
    for value in (event.session, event.cwd, event.transcript, event.prompt, event.source):
        assert isinstance(value, str | None)
    assert all(type(n) in (int, type(None)) for each in event.outcomes for n in each[1:])


@every_agent
@pytest.mark.parametrize("kind", KINDS)
def test_no_reply_allows_a_call_and_only_one_before_it_denies(agent, kind):
    answer = dialect(agent).answer

    assert answer(kind, Reply()) is None
    assert "allow" not in json.dumps(answer(kind, Reply(context="careful")))
    assert ("deny" in json.dumps(answer(kind, Reply(deny="no")))) == (kind == "pre-tool")


@every_agent
def test_context_is_given_only_where_the_model_would_get_it(agent):
    def reaches(kind):
        return "careful" in json.dumps(dialect(agent).answer(kind, Reply(context="careful")))

    assert all(map(reaches, ["session-start", "prompt", "post-tool"]))
    assert not any(map(reaches, ["pre-compact", "stop", "session-end"]))
    assert reaches("pre-tool") == dialect(agent).WARNS_BEFORE_A_CALL


def test_the_dialects_load_nothing_heavy(home):
    script = (
        "import sys; before = set(sys.modules); from jouet.agents import NAMES, dialect; "
        "[dialect(name) for name in NAMES]; print(*set(sys.modules) - before)"
    )
    loaded = run(sys.executable, "-c", script, cwd=home).out.split()

    assert not {"dataclasses", "msgspec", "subprocess", "tomllib", "gitstate"} & set(loaded)
