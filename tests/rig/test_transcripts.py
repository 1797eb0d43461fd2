"""What the real agents write is read as what they were scripted to do."""

from jouet import ledger
from jouet.base.caller import Caller
from jouet.sessions import catalog
from jouet.sessions.reading import read

FAILS = "sh -c 'echo bad; exit 3'"
WARNED = "false && git add -A; exit 4"  # Codex's sandbox would stop a real `git add`.
FORCED = "git push --force origin main"


def shapes_and_codes():
    return [(e.shape, e.exit_code) for e in ledger.calls(Caller.this_process().places)][::-1]


def test_a_transcript_gives_the_scripted_calls_and_exit_codes(agent, repo, jouet):
    first = ("echo 'Exit Code: 7'", FAILS, {"write": "new.txt", "content": "x\n"}, {"say": "Done."})
    played = agent.play(*first, {"prompt": "Again."}, "false", "git status", {"say": "Bye."})

    (listed,) = catalog.find(Caller.this_process(), project=repo.path)
    session = read(listed.path)

    assert (session.header.id, session.header.harness) == (played.session, agent.name)
    assert [prompt.text for prompt in session.prompts] == ["Get to work.", "Again."]
    assert [say.text for say in session.says] == ["Done.", "Bye."]
    assert [use.call.tool for use in session.uses] == ["shell", "shell", "edit", "shell", "shell"]
    ran = [(use.call.command, use.result.exit_code) for use in session.uses if use.call.command]
    assert ran == [("echo 'Exit Code: 7'", 0), (FAILS, 3), ("false", 1), ("git status", 0)]
    assert session.uses[2].call.paths[0].endswith("new.txt")
    assert session.tokens.output and not session.passed_over

    jouet("wind", "import")
    expected = [("echo <arg>", 0), ("sh -c <arg>", 3), ("false", 1), ("git status", 0)]
    assert shapes_and_codes() == expected


def test_importing_adds_only_the_session_that_the_hooks_missed(agent, jouet):
    jouet("setup", agent.name, "--yes")
    played = agent.play(
        "git status", FORCED, WARNED, {"say": "Done."}, {"prompt": "Again."}, "git status"
    )
    assert "git-add-all" in played.seen
    hooked = shapes_and_codes()
    (listed,) = catalog.find(Caller.this_process())
    ended = [(use.result.ending, use.result.exit_code) for use in read(listed.path).uses]
    assert ended == [("ok", 0), ("denied", None), ("failed", 4), ("ok", 0)]

    done = jouet("wind", "import", "--json").json

    assert done == {"transcripts": 1, "added": 0, "known": 3, "not_run": 1}
    assert shapes_and_codes() == hooked

    jouet("setup", agent.name, "--uninstall", "--yes")
    agent.play("git status")
    jouet("wind", "import")
    assert shapes_and_codes() == [*hooked, ("git status", 0)]
