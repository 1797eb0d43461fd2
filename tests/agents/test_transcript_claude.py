import pytest

from jouet.agents.transcript import Tokens
from jouet.sessions.reading import read
from tests.support.transcripts import REFUSAL, Claude


def test_a_message_counts_once_with_its_last_usage(home):
    claude = (
        Claude(home).say("a", id="m", tokens=(1, 2, 3, 1)).say("b", id="m", tokens=(1, 2, 3, 9))
    )
    claude.say("No response requested.", model="<synthetic>")

    assert read(claude.write()).tokens == Tokens(1, 2, 3, 9)


def test_only_what_the_user_typed_is_a_prompt(home):
    claude = Claude(home).prompt("<system-reminder>be good</system-reminder>\nfix it").compact()
    claude.prompt("<command-name>/clear</command-name>").prompt("A skill's body", isMeta=True)
    claude.prompt("Done", origin={"kind": "task-notification"}).prompt("Stop hook feedback:\nno")
    for mode in ("prompt", "task-notification"):
        queued = {"type": "queued_command", "prompt": "and test it", "commandMode": mode}
        claude.record("attachment", attachment=queued)

    session = read(claude.interrupt().write())

    assert [prompt.text for prompt in session.prompts] == ["fix it", "and test it"]
    assert len(session.interrupts) == len(session.compactions) == 1


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        ("Exit code 2\nBlocked: by make", ("failed", 2, "Blocked: by make")),
        (
            f"{REFUSAL} To tell you how to proceed, the user said:\nuse uv",
            ("refused", None, "use uv"),
        ),
        (f"{REFUSAL} STOP what you are doing.", ("refused", None, "")),
        ("PreToolUse:Bash hook error: no", ("denied", None, "PreToolUse:Bash hook error: no")),
        ("<tool_use_error>Cancelled: x</tool_use_error>", ("cancelled", None, "Cancelled: x")),
    ],
)
def test_errors_are_told_apart(home, error, expected):
    (use,) = read(Claude(home).tool("Bash", {"command": "make"}, error, error=True).write()).uses

    assert (use.result.ending, use.result.exit_code, use.result.output) == expected


def test_no_ending_is_guessed(home):
    claude = Claude(home).shell("serve", details={"backgroundTaskId": "b1"})
    background, unanswered = read(claude.tool("mcp__x__y", {"command": [1]}, None).write()).uses

    assert (background.result.ending, background.result.exit_code) == ("unknown", None)
    assert (unanswered.call.tool, unanswered.result) == ("mcp", None)


@pytest.mark.parametrize("form", ["inline", "progress"])
def test_a_subagent_counts_once_wherever_it_is_written(home, form):
    parent = Claude(home).prompt("look around")
    child = Claude(home, "a1", parent=parent.id).prompt("your task").shell("ls")
    for record in child.records * 2:
        nested = {"type": "agent_progress", "agentId": "a1", "message": record}
        parent.raw(record) if form == "inline" else parent.record("progress", data=nested)

    alone = read(parent.write())
    own = read(child.write())

    assert [use.call.subagent for use in alone.uses] == [True]
    assert (len(alone.prompts), own.prompts, own.header.parent) == (1, [], parent.id)
    assert alone.tokens == own.tokens
    assert read(parent.path).tokens == Tokens()
