"""The rig can't drive Cursor, so these payloads have the fields that its documentation lists."""

import json

import pytest

from jouet import agents
from jouet.agents.events import Call, Event, Outcome, Reply

read = agents.get("cursor").format.read
answer = agents.get("cursor").format.answer

COMMON = {
    "conversation_id": "s1",
    "generation_id": "g1",
    "cursor_version": "1.7.2",
    "workspace_roots": ["/project", "/second"],
    "transcript_path": None,
}
CALL = {**COMMON, "tool_name": "Shell", "tool_input": {"command": "make"}, "tool_use_id": "c1"}


def test_a_call_runs_in_its_own_folder():
    arguments = {"command": "make", "working_directory": "/project/web"}

    event = read("preToolUse", {**CALL, "cwd": "/project", "tool_input": arguments})

    assert event == Event(
        "pre-tool", "s1", "/project/web", None, Call("shell", "Shell", "c1", "make")
    )


def test_an_event_without_a_folder_is_in_the_first_workspace_root():
    assert read("sessionStart", COMMON) == Event(
        "session-start", "s1", "/project", source="startup"
    )
    assert read("preToolUse", {**CALL, "cwd": ""}).cwd == "/project"
    assert read("beforeSubmitPrompt", {**COMMON, "prompt": "fix it"}).prompt == "fix it"


@pytest.mark.parametrize(
    ("output", "exit_code"),
    [
        (json.dumps({"exitCode": 0, "stdout": "ok"}), 0),
        (json.dumps({"stdout": '{"exitCode": 0}', "exitCode": 3}), 3),
        ("a summary", None),
    ],
)
def test_the_exit_code_is_in_the_tools_output(output, exit_code):
    event = read("postToolUse", {**CALL, "tool_output": output, "duration": 5432.4})

    assert event.outcomes == (Outcome("c1", exit_code, 5432),)


def test_a_timeout_has_no_exit_code_and_a_refused_call_no_outcome():
    timed_out = read("postToolUseFailure", {**CALL, "failure_type": "timeout", "duration": 5000})

    assert timed_out.outcomes == (Outcome("c1", None, 5000),)
    assert read("postToolUseFailure", {**CALL, "failure_type": "permission_denied"}) is None


def test_replies_have_the_documented_fields():
    denial = {"permission": "deny", "user_message": "no", "agent_message": "no"}

    assert answer(Event("pre-tool"), Reply(deny="no"), {}) == denial
    assert answer(Event("session-start"), Reply(context="hello"), {}) == {
        "additional_context": "hello"
    }
    assert answer(Event("post-tool"), Reply(context="careful"), {}) == {
        "additional_context": "careful"
    }


def test_a_patch_edits_the_files_that_it_names():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** End Patch"

    for given in (patch, {"patch": patch}):
        call = read("preToolUse", {**CALL, "tool_name": "ApplyPatch", "tool_input": given}).call

        assert (call.tool, call.paths) == ("edit", ("a.py", "b.py"))
