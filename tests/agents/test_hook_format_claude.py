import pytest

from jouet import agents
from jouet.agents.events import Event, Outcome, Reply

read = agents.get("claude").format.read
answer = agents.get("claude").format.answer

CALL = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "c1"}


@pytest.mark.parametrize(
    ("event", "ending", "exit_code"),
    [
        ("PostToolUse", {"tool_response": {"stdout": "Exit code 7", "interrupted": False}}, 0),
        ("PostToolUse", {"tool_response": {"interrupted": True}}, None),
        ("PostToolUse", {"tool_response": {"returnCodeInterpretation": "No matches found"}}, None),
        ("PostToolUseFailure", {"error": "Exit code 3\nExit code 7"}, 3),
        ("PostToolUseFailure", {"error": "Command timed out\nExit code 7"}, None),
        ("PostToolUseFailure", {"error": "Exit code 137", "is_interrupt": True}, None),
    ],
)
def test_an_exit_code_is_what_claude_code_reports_and_never_a_guess(event, ending, exit_code):
    outcomes = read(event, {**CALL, **ending, "duration_ms": 24}).outcomes

    assert outcomes == (Outcome("c1", exit_code, 24),)


def test_a_command_moved_to_the_background_has_not_ended():
    response = {"backgroundTaskId": "bf5rm5hrm", "timedOutAfterMs": 500, "interrupted": False}

    event = read("PostToolUse", {**CALL, "tool_response": response, "duration_ms": 2025})

    assert event.outcomes == (Outcome("c1"),)


def test_only_what_the_user_typed_is_a_prompt():
    assert read("prompt", {"prompt": "fix it"}).prompt == "fix it"
    assert read("prompt", {"prompt": "<task-notification>\n<task-id>b4</task-id>"}) is None


def test_a_session_says_why_it_started():
    assert read("SessionStart", {"source": "compact"}).source == "compact"


def test_a_call_is_not_judged_again_when_cursor_runs_claude_codes_hooks():
    assert read("pre-tool", {**CALL, "cursor_version": "1.7.2"}) is None


def test_a_denial_keeps_the_warnings_that_came_with_it():
    assert answer(Event("pre-tool"), Reply(deny="no", context="careful"), {}) == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "no",
            "additionalContext": "careful",
        }
    }


def test_a_monitors_command_is_a_shell_call_whose_end_is_unknown():
    monitor = {"tool_name": "Monitor", "tool_use_id": "c1", "tool_input": {"command": "make"}}
    socket = {**monitor, "tool_input": {"ws": {"url": "wss://example.com"}}}

    assert read("PreToolUse", monitor).call.command == "make"
    assert read("PostToolUse", monitor).outcomes[0].exit_code is None
    assert read("PreToolUse", socket).call.tool == "other"
