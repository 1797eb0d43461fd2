import os
import sys

import pytest

from gitstate import GitFailed, NotARepository, Repository
from tests.gitstate.stories import as_git_reads, collection, put
from tests.support.repos import Repo


def places(found):
    return found.worktree, found.git_dir, found.common_dir


def test_a_repository_is_found_from_any_folder_in_it(repo):
    assert places(Repository.find(repo / "src")) == (repo.path, repo.git_dir, repo.git_dir)


def test_worktrees_share_their_records_and_outlive_each_other(repo):
    feature = repo.add_worktree("feature")
    assert places(Repository.find(feature)) == (feature.path, feature.git_dir, repo.git_dir)

    put(collection(feature), a="from the feature")
    repo.remove_worktree(feature)
    repo.git("gc", "--prune=now")

    assert collection(repo).read() == {"a": "from the feature"}


def test_a_bare_repository_holds_records_for_its_worktrees(repo):
    bare = repo.clone("bare.git", "--bare")
    put(collection(bare), a="one")

    assert places(Repository.find(bare)) == (None, bare.path, bare.path)
    assert collection(bare.add_worktree("feature")).read() == {"a": "one"}
    with pytest.raises(NotARepository, match="no working tree"):
        _ = Repository.find(bare).root


def test_inside_a_git_dir_there_are_records_but_no_worktree(repo):
    put(collection(repo / ".git/hooks"), a="one")

    assert places(Repository.find(repo / ".git/hooks")) == (None, repo.git_dir, repo.git_dir)
    assert as_git_reads(repo) == {"a": "one"}


def test_a_submodule_keeps_its_own_records(repo):
    repo.git("submodule", "add", repo.clone("library").path, "library")
    put(collection(repo / "library"), a="one")

    assert as_git_reads(Repo(repo / "library")) == {"a": "one"}
    assert collection(repo).read() == {}


@pytest.mark.parametrize("name", ["two\nlines", "ends in one\n", " spaced ", "-dash"])
def test_a_path_may_hold_anything(tmp_path, name):
    repo = Repo.init(tmp_path / name)
    repo.commit({"deep/er/file": ""})
    linked = repo.add_worktree("linked")
    put(collection(repo / "deep/er"), a="one")

    assert places(Repository.find(repo / "deep/er")) == (repo.path, repo / ".git", repo / ".git")
    assert collection(linked).read() == {"a": "one"}


def test_a_git_hook_can_write_to_another_repository(repo):
    other = repo.clone("other")
    feature = repo.add_worktree("feature")
    hook = repo / ".git/hooks/pre-commit"
    hook.write_text(f"""#!{sys.executable}
import os, gitstate
found = gitstate.Repository.find({str(other.path)!r})
inherited = [name for name in ("GIT_DIR", "GIT_INDEX_FILE") if name in os.environ]
seen = {{"inherited": inherited, "files": found.git("ls-files").decode().split()}}
gitstate.Collection(found, "refs/app/notes", list).update(lambda _: seen, "from a hook")
""")
    hook.chmod(0o755)

    feature.commit({"only-here": ""})

    assert as_git_reads(other) == {
        "inherited": ["GIT_DIR", "GIT_INDEX_FILE"],
        "files": ["README.md", "src/app.py"],
    }
    assert collection(repo).read() == {}


def test_what_is_no_repository_is_named(tmp_path):
    with pytest.raises(NotARepository, match="tmp is not in a git repository"):
        Repository.find(tmp_path / "tmp")
    with pytest.raises(NotARepository, match="absent is not a folder"):
        Repository.find(tmp_path / "absent")


def test_a_missing_git_is_reported(repo):
    with pytest.raises(GitFailed, match="can't run git"):
        Repository.find(repo, os.environ | {"PATH": str(repo.path)})


def test_the_users_tastes_in_logs_change_nothing_that_is_read(repo):
    repo.git("config", "log.showRoot", "false")
    repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    added = Repository.find(repo).git("log", "--format=%s", "--diff-filter=A", "--", "README.md")
    assert added == b"first commit\n"


def test_offline_a_partial_clone_downloads_nothing(reftable_git, repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    partial = Repository.find(repo.clone("partial", "--filter=blob:none", "--no-checkout"))
    with pytest.raises(GitFailed):
        partial.offline().git("cat-file", "blob", "HEAD:README.md")
    assert partial.git("cat-file", "blob", "HEAD:README.md") == b"hello\n"
