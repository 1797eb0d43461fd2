import pytest


def test_an_untouched_checkout_has_not_drifted(repo, jouet):
    repo.write({"README.md": "edited\n", "new.txt": ""})
    jouet("handoff", "--no-pr")
    (repo / "README.md").touch()

    picked = jouet("pickup").out

    assert picked.startswith("# Handoff: main\n")
    assert "- **Uncommitted (1):**\n  - ` M` README.md\n" in picked
    assert "Nothing has drifted since" in picked
    assert "<!--" not in picked


def test_another_branch(repo, jouet, drift):
    jouet("handoff")
    repo.git("switch", "-c", "other")

    assert drift() == {"branch": "was on main, now on other"}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("commit --allow-empty -m third", "1 new commit since the handoff"),
        ("reset HEAD~", "moved back 1 commit"),
        ("commit --amend --allow-empty -m other", "rewritten: 1 commit gone and 1 new"),
    ],
)
def test_head_moved(repo, jouet, drift, command, said):
    repo.commit()
    jouet("handoff")
    repo.git(*command.split())

    assert drift()["head"].startswith(said)


def test_a_sibling_branch_is_not_a_rewritten_one(repo, jouet):
    sibling = repo.add_worktree("sibling")
    sibling.commit({"a.txt": "a"})
    jouet("handoff", cwd=sibling)
    repo.commit({"b.txt": "b"})

    said = jouet("pickup", "--from", "sibling", code=1).out

    assert "another branch, which lacks 1 commit of the handoff's and has 1 of its own" in said


def test_an_operation_starts_and_ends(repo, jouet, drift):
    jouet("handoff")
    repo.git("bisect", "start")
    assert drift() == {"operation": "bisect in progress since the handoff"}

    jouet("handoff")
    repo.git("bisect", "reset")
    assert drift() == {"operation": "the bisect is no longer in progress"}


def test_the_upstream_moves_goes_and_changes(repo, jouet, drift):
    clone = repo.clone("clone")
    jouet("handoff", cwd=clone)

    repo.commit()
    clone.git("fetch")
    assert drift(cwd=clone) == {"behind": "origin/main moved: now 0 ahead, 1 behind"}
    clone.git("update-ref", "-d", "refs/remotes/origin/main")
    assert drift(cwd=clone) == {"upstream": "origin/main is gone"}
    clone.git("branch", "--unset-upstream")
    assert drift(cwd=clone) == {"upstream": "tracked origin/main, now tracks nothing"}


def test_uncommitted_files(repo, jouet, drift):
    repo.write({"README.md": "one\n"})
    jouet("handoff")

    repo.write({"README.md": "two\n"})
    assert drift() == {"uncommitted": "README.md has different unstaged changes"}
    repo.git("add", "README.md")
    assert drift() == {"uncommitted": "README.md was ` M`, now `M `"}

    jouet("handoff")
    repo.write({"README.md": "three\n"})
    repo.git("add", "README.md")
    assert drift() == {"uncommitted": "README.md has different staged changes"}
    repo.git("reset", "--hard")
    assert drift() == {"uncommitted": "README.md no longer has changes"}


def test_untracked_files(repo, jouet, drift):
    repo.write({"new/a.txt": ""})
    jouet("handoff")
    (repo / "new/a.txt").rename(repo / "new/b.txt")

    assert drift() == {
        "untracked": "1 untracked file appeared: new/b.txt 1 untracked file went away: new/a.txt"
    }


def test_more_work_inside_a_dirty_submodule(repo, jouet, drift):
    repo.git("submodule", "add", repo.clone("library").path, "library")
    repo.commit()
    repo.write({"library/README.md": "one\n"})
    jouet("handoff")
    repo.write({"library/README.md": "two\n"})

    assert drift() == {"uncommitted": "library has different unstaged changes"}
