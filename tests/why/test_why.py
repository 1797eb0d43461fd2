"""`jouet why` names the turn that wrote a line, and none for a line that no session wrote."""

import json
import shutil
import time

import pytest

from jouet.base.errors import NotFound, Precondition, Usage
from jouet.why import answer
from tests.support.notes import caller_in
from tests.support.transcripts import Claude, Codex
from tests.undo.turns import Agent, by_hand

TOTAL = "def total(prices):\n    return sum(prices)\n"


def why(where, subject):
    return answer.why(caller_in(where), subject)


def named(where, subject):
    return [(author.turn.id, author.sureness) for author in why(where, subject).authors]


def edit(talk, path, old, new, **options):
    return talk.tool(
        "Edit", {"file_path": str(path), "old_string": old, "new_string": new}, **options
    )


@pytest.fixture
def talk(home, repo):
    return Claude(home, "s1", repo.path)


def test_an_old_transcript_explains_a_line_with_its_request_words_and_checks(talk, repo, jouet):
    talk.prompt("Round the total").say("cart.py should round to cents.")
    edit(talk, repo / "cart.py", TOTAL, TOTAL.replace("sum(prices)", "round(sum(prices), 2)"))
    talk.shell("ls").shell("pytest -q", "1 failed", 1).say("Rounded.").write()
    repo.commit({"cart.py": "def total(prices):\n\treturn round(sum(prices), 2)\n"})

    out = jouet("why", "cart.py:2").out

    assert "## s1:1" in out and "Likely: the transcript shows" in out
    assert "> Request: Round the total" in out and "> Said: cart.py should round to cents." in out
    assert "> Check (failed): pytest -q" in out and "ls\n" not in out
    assert "No remembered session wrote cart.py:1" in answer.text(why(repo, "cart.py:1"))
    whole = why(repo, "cart.py")
    assert (whole.lines, whole.unexplained, whole.authors[0].where) == (2, 1, ("cart.py:2",))


def test_patches_and_heredocs_count_but_a_failed_edit_does_not(talk, home, repo):
    talk.prompt("Add a config").shell("cd src && cat > a.ini <<'E'\nretries = 3\nE")
    edit(talk, repo / "src/a.ini", "", "verbose = yes", error=True).write()
    patch = (
        "*** Begin Patch\n*** Update File: src/a.ini\n@@\n retries = 3\n+timeout = 9\n*** End Patch"
    )
    Codex(home, "s2", repo.path).prompt("Add a timeout").tool(
        "apply_patch", patch, "Success."
    ).write()
    repo.write({"src/a.ini": "retries = 3\ntimeout = 9\nverbose = yes\n"})

    found = [named(repo / "src", f"a.ini:{line}") for line in (1, 2, 3)]

    assert found == [[("s1:1", "likely")], [("s2:1", "likely")], []]


def test_a_turn_that_came_after_a_lines_commit_did_not_write_it(home, repo):
    later = Claude(home, "s1", repo.path, at=time.time() + 600).prompt("Rewrite it")
    later.tool("Write", {"file_path": str(repo / "src/app.py"), "content": "print(1)\nprint(22)\n"})
    later.write()
    repo.write({"src/app.py": "print(1)\nprint(22)\n"})

    assert (named(repo, "src/app.py:1"), named(repo, "src/app.py:2")) == ([], [("s1:1", "likely")])


def test_a_common_line_is_told_from_its_copies_by_its_neighbours(talk, repo):
    ours, theirs = "func open() {\n\tconnect()\n}\n", "func shut() {\n\tflushAll()\n}\n"
    edit(talk.prompt("Add open"), repo / "a.go", "", ours).write()
    repo.write({"a.go": ours + theirs})

    assert (named(repo, "a.go:3"), named(repo, "a.go:6")) == ([("s1:1", "likely")], [])


def test_checkpoints_follow_a_shell_command_through_a_squash_and_a_rename(home, repo):
    agent, talk = Agent(repo, "s1"), Claude(home, "s1", repo.path)
    repo.commit({"cart.py": TOTAL})
    turns = {"Round it": "sed -i.bak s/sum/fsum/ cart.py", "Move it": "git mv cart.py shop.py"}
    for request, command in turns.items():
        talk.at = time.time()
        talk.prompt(request).shell(command, seconds=0).say("Done.").write()
        with agent.turn(request):
            agent.run(command)
        repo.git("commit", "-qam", request)
    by_hand(repo.path, "echo '# By hand.' >> shop.py")
    repo.git("commit", "-qa", "--amend", "-m", "Move and explain")

    assert [named(repo, f"shop.py:{line}") for line in (1, 2, 3)] == [[], [("s1:1", "certain")], []]

    # What was learned outlasts the checkpoints, even when the transcript is read again.
    shutil.rmtree(repo.git_dir / "jouet/store.git")
    shutil.rmtree(home / ".cache/jouet")
    assert named(repo, "shop.py:2") == named(repo, "HEAD~") == [("s1:1", "certain")]


def test_a_commit_is_explained_by_its_lines_and_by_the_turn_that_made_it(talk, repo):
    edit(talk.prompt("Add totals"), repo / "cart.py", "", TOTAL)
    repo.commit({"cart.py": TOTAL, "NOTES": "Mine alone\n"}, "Add totals")
    short = repo.git("rev-parse", "--short", "HEAD").strip()
    talk.prompt("Commit").shell("git commit", f"[main {short}] Add totals").write()

    found = why(repo, "HEAD")

    assert [(author.turn.id, author.lines) for author in found.authors] == [
        ("s1:1", 2),
        ("s1:2", 0),
    ]
    assert (found.lines, found.unexplained) == (3, 1)
    repo.git("commit", "--amend", "-qm", "Another message")
    assert named(repo, "HEAD") == [("s1:1", "likely")]
    assert named(repo, "HEAD~") == []


def test_the_notes_that_rest_on_the_line_come_with_it(repo, jouet):
    repo.commit({"cart.py": TOTAL + "\n\ndef tax():\n    return 0\n"})
    note = {"title": "Totals are floats", "body": "cart.py:total sums floats.", "kind": "rule"}
    jouet("notes", "add", "-", stdin=json.dumps(note))

    assert [note.title for note in why(repo, "cart.py:2").notes] == ["Totals are floats"]
    assert why(repo, "cart.py:6").notes == ()


@pytest.mark.parametrize(
    ("subject", "error"),
    [
        *((wrong, Usage) for wrong in ("", "src", "README.md:0", "README.md:2")),
        *((wrong, NotFound) for wrong in ("gone.py:1", "--all", "^HEAD", "HEAD~9", "x" * 5000)),
        *((wrong, Precondition) for wrong in ("logo.png", "../home/.gitconfig")),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_subject_gets_an_error_that_names_the_cause(repo, subject, error):
    (repo / "logo.png").write_bytes(b"\x89PNG\0")

    with pytest.raises(error):
        why(repo, subject)


def test_it_takes_a_range_or_a_symbol_and_sends_words_to_recall(repo, jouet):
    repo.commit({"cart.py": "RATE = 2\n\n\ndef total(n):\n    return n * RATE\n"}, "Add a cart")

    for typed in ("cart.py:4-5", "cart.py:total"):
        found = jouet("why", typed, "--json").json
        assert (found["subject"], found["lines"]) == ("cart.py:4-5", 2)
    assert "did you mean `total`?" in jouet("why", "cart.py:totl", code=3).err
    assert "has 5 lines" in jouet("why", "cart.py:4-6", code=2).err
    assert "`jouet recall 'is it slow'`" in jouet("why", "is it slow", code=3).err
