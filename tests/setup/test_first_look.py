"""What a first `jouet setup` says of the user's own history. No command here is run."""

import time

from tests.support.context import Claude

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "a1B2c3"


def test_the_first_setup_says_what_would_have_been_stopped_or_saved(home, repo, jouet):
    repo.write({"draft.txt": "work\n"})
    session = Claude(home, cwd=repo.path).prompt("Tidy up.").shell("ls").shell("rm draft.txt")
    session.shell("git reset --hard").shell(f"T={TOKEN} git push -f").say("Done.").write()

    first = jouet("setup", "claude", "--yes").out

    assert "Of 4 tool calls in your latest 1 session" in first
    assert "stopped 1," in first and "1 force-push: T=<redacted> git push -f" in first
    assert "saved your work before 2 " in first and "tokens in" in first
    assert "snapshots" not in jouet("snapshots", "--json").json
    assert "would have" not in jouet("setup", "claude", "--yes").out


def test_a_harmless_history_gets_no_zeros_and_an_old_one_its_cost(home, repo, jouet):
    session = Claude(home, cwd=repo.path, at=time.time() - 100 * 86_400)
    session.prompt("Look.").shell("ls").read("a.py").say("Done.").write(modified=time.time())

    first = jouet("setup", "claude", "--yes").out

    assert "nothing risky in the 2 tool calls in your latest 1 session" in first
    assert "tokens in" in first and " 0" not in first and "1 call" not in first


def test_uninstalling_names_the_git_hooks_and_a_purge_what_it_deletes(jouet):
    jouet("setup", "claude", "--yes")
    jouet("setup", "--git", "--yes")
    jouet("handoff", "--no-pr")

    assert "`jouet setup --git --uninstall`" in jouet("setup", "--uninstall", "--yes").err
    asked = jouet("state", "purge", code=4).err
    assert "handoffs, code notes, undo history" in asked and "in .git/hooks/: post-" in asked
    assert "write here again" not in jouet("state", "purge", "--yes").out
