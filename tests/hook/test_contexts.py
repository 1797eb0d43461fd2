"""Each context is told once, in a form and at a length that its agent passes on."""

import json
import os

import pytest

from jouet import agents
from jouet.agents.events import Event, Reply
from jouet.hook import handlers
from jouet.hook.invocation import Invocation
from jouet.notes.learning.distill.undistilled import Stretch
from tests.hook.test_notes import ASKED, edit, hook, note  # noqa: F401
from tests.support.hooks import WITH_OWN_FORMAT
from tests.support.notes import add_note, add_notes, caller_in, sample_project, typed_note
from tests.support.other_transcripts import Cursor


def context(output):
    answer = json.loads(output)
    return answer.get("additional_context") or answer["hookSpecificOutput"]["additionalContext"]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_subagent_and_its_parent_are_each_told_once(repo, note, agent):  # noqa: F811
    contexts = [{"agent_id": "a"}, {}, {"agent_id": "b"}]

    def told():
        return [note.body in hook(repo, "pre-tool", **edit(agent=agent), **one) for one in contexts]

    assert told() == [True, True, True]
    assert told() == [False, False, False]
    hook(repo, "pre-compact", agent, agent_id="a")
    assert told() == [True, False, False]


def test_a_subagent_gets_a_primer_of_its_own_once(repo):
    primer = context(hook(repo, "SubagentStart", agent_id="a"))

    assert "jouet lookup" in primer and "handoff" not in primer
    assert hook(repo, "SubagentStart", agent_id="a") == ""


def test_first_time_is_true_once_for_each_mark_and_context(repo):
    def first(mark, **where):
        return Invocation(caller_in(repo), "claude", Event("pre-tool", **where)).first_time(mark)

    assert first("a", session="s") and not first("a", session="s")
    assert first("b", session="s") and first("a", session="s", subagent="x")
    assert first("a") and first("a")


def test_the_primer_in_a_sandbox_names_no_command_that_writes(repo):
    primer = context(hook(repo, "session-start", "codex", source="startup"))

    assert "MCP tool `handoff`" in primer
    assert not any(f"jouet {word}" in primer for word in ("handoff", "job", "wait", "pr "))


@pytest.mark.parametrize("agent", WITH_OWN_FORMAT)
def test_notes_stay_whole_and_within_the_agents_limit_whatever_the_budget(repo, agent):
    body = "Keep the total of the cart exact: 合計. " * 40
    notes = [typed_note(f"Rule {n}", f"{body}End {n}.") for n in range(16)]
    add_notes(sample_project(repo), notes)
    call = edit(agent=agent) | {"env": {"JOUET_NOTES_BUDGET_TOKENS": "50000"}}

    first = context(hook(repo, "pre-tool", **call) + hook(repo, "post-tool", **call))
    second = context(hook(repo, "pre-tool", **call) + hook(repo, "post-tool", **call))

    limit = agents.get(agent).context_bytes
    assert limit / 2 < len(first.encode()) <= limit
    assert first.count("## Rule") == first.count("End ") and "notes left out" in first
    assert not set(first.split("\n")) & {line for line in second.split("\n") if "## Rule" in line}


def test_any_other_text_is_cut_at_a_line_and_the_cut_is_named(repo, monkeypatch):
    def wordy(invocation):
        return Reply(context="\n".join(["é" * 499 + "."] * 15))

    monkeypatch.setitem(handlers.HANDLERS, "session-start", (wordy, wordy))

    said = context(hook(repo, "session-start"))

    assert len(said.encode()) <= 10_000 and said.count("é.") == 9
    assert "left out 21 lines" in said


def test_gemini_is_told_how_to_read_the_brackets_that_it_escapes(repo):
    add_note(sample_project(repo), body="Run it with 2>&1.")
    call = edit(agent="gemini")

    hook(repo, "pre-tool", **call)

    assert context(hook(repo, "post-tool", **call)).startswith("Below, &lt; and &gt; stand for")


def shell(command, exit_code=0):
    result = json.dumps({"exitCode": exit_code})
    return {"tool_name": "Shell", "tool_input": {"command": command}, "tool_output": result}


def test_without_a_prompt_hook_cursor_gets_its_notes_at_the_first_call(home, repo, note):  # noqa: F811
    played = Cursor(home, cwd=repo.path)
    played.prompt("Hello.")
    call = shell("ls") | {"transcript_path": os.fspath(played.write())}
    assert hook(repo, "post-tool", "cursor", **call) == ""
    played.prompt(ASKED)
    played.write()
    assert hook(repo, "post-tool", "cursor", **call) == ""

    hook(repo, "session-end", "cursor")
    assert note.body in hook(repo, "post-tool", "cursor", **call)

    hook(repo, "prompt", "cursor", session="in the editor", prompt="Hello.")
    assert hook(repo, "post-tool", "cursor", session="in the editor", **call) == ""


def test_learning_gets_the_results_that_cursors_transcript_lacks(home, repo):
    played = Cursor(home, cwd=repo.path)
    learning = {"agent": "cursor", "session": played.id, "env": {"JOUET_LEARN": "1"}}
    played.prompt("Fix the build.")
    for exit_code, output in ((2, "no rule\nDB_PASSWORD=Zq1pw42x"), (0, "built")):
        played.shell("make")
        hook(repo, "afterShellExecution", command="make", output=output, **learning)
        hook(repo, "post-tool", **shell("make", exit_code), **learning)
    played.shell("never ran")

    results = [use.result for use in Stretch.read(caller_in(repo), played.write()).uses]

    assert [result.ending for result in results] == ["failed", "ok", "unknown"]
    assert [result.output.split("\n")[0] for result in results] == ["no rule", "built", ""]
    assert not any(b"Zq1pw42x" in path.read_bytes() for path in home.rglob("*") if path.is_file())
