"""What a first `jouet setup` says of the user's own history. No command here is run."""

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
