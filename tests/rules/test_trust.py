"""Trust belongs to a repository, wherever its folder is, and never to a path."""

import os
import shutil
import time
from hashlib import sha256

import pytest

from jouet.rules import library
from tests.rules.asking import DEPLOY, caller, denied
from tests.support.repos import Repo

TEAM = {".jouet/rules/team.toml": DEPLOY, ".jouet/routines/ours.lua": "return 'ours'"}


@pytest.fixture
def trusted(repo, jouet):
    repo.commit(TEAM)
    jouet("rule", "trust", "--yes")
    assert denied(repo)
    return repo


def renamed(repo, name="renamed"):
    (repo.path.parent / name).parent.mkdir(exist_ok=True)
    return Repo(repo.path.rename(repo.path.parent / name))


def moved_to_another_disk(repo):
    shutil.copytree(repo, repo.path.parent / "disk")
    shutil.rmtree(repo)
    return repo.path.parent / "disk"


def moved_behind_a_link(repo):
    repo.path.symlink_to(renamed(repo).path)
    return repo


def git_dir_moved_out(repo):
    repo.git("init", "--separate-git-dir", repo.path.parent / "elsewhere.git")
    return repo


def worktree_moved(repo):
    repo.git("worktree", "move", repo.add_worktree("feature").path, "../moved")
    return repo.path.parent / "moved"


def worktree_left_behind(repo):
    feature = repo.add_worktree("feature")
    renamed(repo)
    return feature


def worktree_repaired(repo):
    feature = repo.add_worktree("feature")
    renamed(repo).git("worktree", "repair")
    return feature


@pytest.mark.parametrize(
    "move",
    [
        renamed,
        pytest.param(lambda repo: renamed(repo, "Mes projets/é x") / "src", id="nested"),
        moved_to_another_disk,
        moved_behind_a_link,
        git_dir_moved_out,
        worktree_moved,
        worktree_left_behind,
        worktree_repaired,
    ],
)
def test_a_trusted_rule_still_denies_after_a_move(trusted, move):
    assert denied(move(trusted))


def test_a_trusted_routine_still_runs_after_a_move(trusted, jouet):
    jouet("routine", "trust", "--yes")

    assert jouet("run", "ours", cwd=renamed(trusted)).out == "ours\n"


@pytest.mark.parametrize("how", ["clone", "init", "archive"])
def test_another_repository_at_the_old_path_is_not_trusted(trusted, jouet, how):
    jouet("routine", "trust", "--yes")
    ours = renamed(trusted)
    stranger = ours.clone("repo") if how == "clone" else Repo.init(trusted.path)
    stranger.commit(TEAM)
    if how == "archive":  # It was trusted on the machine that it came from.
        stranger.write({f".git/jouet/trust/{'0' * 32}": ""})

    assert not denied(stranger)
    jouet("run", "ours", cwd=stranger, code=4)
    assert denied(ours)


def test_two_repositories_that_swap_places_keep_their_own_trust(trusted):
    clone = trusted.clone("clone")
    assert not denied(clone)

    aside = renamed(trusted)
    clone, ours = renamed(clone, "repo"), renamed(aside, "clone")

    assert (denied(ours), denied(clone)) == (True, False)


def test_a_copy_starts_with_the_trust_and_then_goes_its_own_way(trusted, jouet):
    copy = shutil.copytree(trusted, trusted.path.parent / "copy")
    assert denied(copy)

    jouet("rule", "untrust", cwd=copy)

    assert (denied(trusted), denied(copy)) == (True, False)


def test_untrust_after_a_move_also_holds_after_moving_back(trusted, jouet):
    moved = renamed(trusted)

    jouet("rule", "untrust", cwd=moved)

    assert not denied(moved) and not denied(renamed(moved, "repo"))


def trust_as_0_2_0_did(repo, home):
    repo.commit(TEAM)
    (rule,) = library.load(caller(repo), write_cache=False).untrusted
    git_dir = os.fsencode(repo.git_dir.resolve())
    file = home / f".local/state/jouet/trust/{sha256(git_dir).hexdigest()[:32]}-{rule.digest}"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(git_dir + b"\n")
    return file


def test_trust_from_0_2_0_holds_and_then_follows_the_repository(repo, home):
    trust_as_0_2_0_did(repo, home)
    assert denied(repo)

    ours = renamed(repo)

    assert (denied(ours.clone("repo")), denied(ours)) == (False, True)


def test_trust_from_0_2_0_finds_a_repository_that_was_renamed_before_the_upgrade(repo, home):
    agreement = trust_as_0_2_0_did(repo, home)
    time.sleep(0.02)  # A file's times move in ticks.
    ours = renamed(repo)

    assert not denied(ours.clone("later"))
    assert denied(ours) and not agreement.exists()


def test_trust_from_0_2_0_can_be_withdrawn(repo, home, jouet):
    trust_as_0_2_0_did(repo, home)

    jouet("rule", "untrust")

    assert not denied(repo)


def test_trust_from_0_2_0_holds_where_it_cannot_be_moved(repo, home):
    agreement = trust_as_0_2_0_did(repo, home)
    repo.write({".git/jouet": "a file where the folder would go"})

    assert denied(repo) and agreement.exists()
