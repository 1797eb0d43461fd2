import pytest

from jouet.sessions import costs
from jouet.sessions.reading import read
from tests.support.transcripts import Claude, Codex


def spent(transcript):
    found = costs.of(read(transcript.write())).categories
    return {category.name: (category.tokens, category.seconds) for category in found}


def habits(transcript):
    found = costs.of(read(transcript.write())).patterns
    return {pattern.name: pattern.count for pattern in found}


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_a_request_goes_to_its_call_or_is_a_reply(home, agent):
    session = agent(home).prompt("go").shell("make", seconds=400).edit("a.py").say("done")

    assert spent(session) == {
        "build_test_lint": (115, 400),
        "edits": (115, 1),
        "replies": (115, 0),
    }


def test_parallel_calls_share_their_request_and_their_time(home):
    session = Claude(home).prompt("go")
    for id, command in (("a", "pytest"), ("b", "git fetch")):
        call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        session.reply(call, id="one")
    for id in "ba":
        session.wait(10).prompt([{"type": "tool_result", "tool_use_id": id, "content": ""}])

    assert spent(session) == {"build_test_lint": (58, 15), "git": (57, 5)}


def test_waiting_for_a_long_build_is_the_builds_time(home):
    session = Codex(home).prompt("go").shell("cargo build", seconds=10, running=7)
    session.poll(7, seconds=600).poll(7, exit_code=0, seconds=600)

    assert spent(session) == {"build_test_lint": (115, 1210), "process_polling": (230, 0)}
    assert habits(session) == {"repeated_waits": 1}


def test_waiting_for_the_user_is_left_out(home):
    session = Claude(home).prompt("go").tool("AskUserQuestion", {}, "yes", seconds=900)
    session.shell("ls", seconds=30_000).refuse("git push")

    assert spent(session) == {"replies": (115, 0), "reads": (115, 5), "git": (115, 0)}


def test_each_habit_is_counted_from_its_first_needless_call(home):
    session = Claude(home).prompt("go").shell("sleep 60; gh pr checks")
    session.shell("gh pr view 3").shell("gh pr view 3").shell("gh pr view 4")
    session.shell("pytest 2>&1 | tail -5").shell("pytest | grep FAILED").shell("pytest")
    session.shell("./deploy", exit_code=1).shell("./deploy", exit_code=1).shell("./deploy")
    session.tool("Edit", {"file_path": "a.py"}, "String not found", error=True)

    assert habits(session) == {
        "sleep_polls": 1,
        "status_checks": 1,
        "cut_output": 2,
        "retries": 1,
        "failed_edits": 1,
    }


@pytest.mark.parametrize(
    "change",
    [
        lambda session: session.edit("a.py"),
        lambda session: session.prompt("again"),
        lambda session: session.shell("sed -i s/a/b/ a.py && ruff check"),
        lambda session: session.shell("git stash"),
    ],
)
def test_a_run_after_a_change_is_no_repeat(home, change):
    session = Claude(home).prompt("go").shell("pytest | tail", exit_code=1)

    assert habits(change(session).shell("pytest | tail", exit_code=1)) == {}


def test_a_large_context_costs_its_excess_and_leaves_the_total_alone(home):
    session = Claude(home).prompt("go").say("done", tokens=(0, 250_000, 0, 9))

    found = costs.of(read(session.write()))

    assert [(p.name, p.tokens, p.lines) for p in found.patterns] == [("large_context", 50_000, [2])]
    assert spent(session) == {"replies": (250_009, 0)}
