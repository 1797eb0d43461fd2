"""What the user keeps having to say becomes a wind note."""

import pytest

from jouet.wind import repeated_instructions, session_start
from tests.support.notes import caller_in
from tests.support.transcripts import Claude, Codex


def say(home, repo, *prompts):
    """Each prompt is in a session of its own."""
    for number, prompt in enumerate(prompts):
        transcript = (Claude, Codex)[number % 2](home, cwd=repo.path).wait(number)
        transcript.prompt("go").say("done").prompt(prompt).write()


def drafts(repo):
    return [note.proposal.draft for note in repeated_instructions.notice(caller_in(repo), None)]


def test_a_correction_in_two_sessions_is_suggested_for_the_instruction_file(home, repo, jouet):
    say(home, repo, "no, don't mock the database")
    assert drafts(repo) == []
    say(home, repo, "Don't mock the databases, I told you")

    assert "i1\tpending\tthe user said" in jouet("wind").out

    assert "- Don't mock the database." in jouet("wind", "show", "i1").out
    assert "this project's instruction file" in session_start.tell(caller_in(repo), "new")[0]
    assert repo.git("for-each-ref", "refs/jouet").strip() == ""
    jouet("wind", "dismiss", "i1")
    say(home, repo, *["never mock the real database"] * 3)
    assert repeated_instructions.take_notes(caller_in(repo)) == []


def test_the_reason_for_a_refusal_counts_as_a_correction(home, repo):
    for seconds in (0, 5):
        Claude(home, cwd=repo.path).wait(seconds).refuse("npm install", "use pnpm").write()

    assert drafts(repo) == ["- Use pnpm."]
    repo.write({"AGENTS.md": "We use pnpm here.\n"})
    assert drafts(repo) == []


def test_an_instruction_that_corrects_nothing_needs_three_sessions(home, repo):
    say(home, repo, "ok, keep commits small and open a PR", "can you keep commits small?")
    assert drafts(repo) == []
    say(home, repo, "fix it, keep the commits small please")

    assert len(drafts(repo)) == 1


@pytest.mark.parametrize(
    "prompts",
    [
        ["yes, commit and push"] * 3,
        ["no, that's wrong"] * 3,
        [f"Fix VAT rounding {number}" for number in (1, 2, 3)],
        ["explain this parser function"] * 3,
        ["error: push target refs: unpack failed"] * 3,
        ["no, don't squash the commits", "no, squash the commits"],
        ["no, use the token ghp_" + "a1B2c3D4e5F6" * 3] * 3,
    ],
)
def test_chores_pasted_errors_opposites_and_secrets_are_no_instructions(home, repo, prompts):
    say(home, repo, *prompts)
    assert drafts(repo) == []


def test_a_resumed_session_does_not_say_it_again(home, repo):
    first = Claude(home, cwd=repo.path).prompt("no, don't mock the database")
    first.write()
    Claude(home, cwd=repo.path, at=first.at).prompt("no, don't mock the database").write()

    assert drafts(repo) == []


def test_nothing_is_quoted_from_a_folder_that_recall_excludes(home, repo, monkeypatch):
    say(home, repo, *["never mention the acquisition"] * 3)
    assert drafts(repo)

    monkeypatch.setenv("JOUET_RECALL_EXCLUDE", str(repo.path))

    assert drafts(repo) == []


def test_adopting_says_that_the_line_has_to_be_added_by_hand(home, repo, jouet):
    say(home, repo, *["never mock the database"] * 2)
    jouet("wind")
    step = "add the line `- Never mock the database.` to this project's AGENTS.md"

    assert step in jouet("wind", "show", "i1").out
    assert step in jouet("wind", "adopt", "i1").out
