import os
import random

import pytest

import gitstate
from jouet.checks import fingerprint
from tests.support.repos import Repo


def of(repo, **options):
    return fingerprint.of(gitstate.Repository.find(repo.path), **options)


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_staging_committing_and_another_worktree_change_nothing(tmp_path, object_format):
    repo = Repo.init(tmp_path / "repo", f"--object-format={object_format}")
    repo.commit({".gitattributes": "*.txt text\n", "gone": "1", "becomes-folder": "2", "run": "3"})
    clean = of(repo)
    (repo / "gone").unlink()
    (repo / "becomes-folder").unlink()
    (repo / "run").chmod(0o755)
    (repo / "link").symlink_to("run")
    repo.write({"becomes-folder/a": "4", "crlf.txt": "a\r\n", 'odd\n"name\\': "5", "é": "6"})

    dirty = of(repo)
    repo.git("add", "-N", "é")
    intended = of(repo)
    repo.git("add", "--all")
    staged = of(repo)
    repo.commit()

    assert clean != dirty == intended == staged == of(repo) == of(repo.add_worktree("other"))


def test_it_is_equal_exactly_when_gits_own_tree_is(repo):
    chance, seen = random.Random(7), set()
    for _ in range(25):
        for name in chance.sample(["a", "a.b", "d/a", "d-"], 2):
            repo.write({name: chance.choice("xy")})
            if chance.random() < 0.4:
                (repo / name).unlink()
        found = of(repo)
        repo.git("add", "--all")
        assert of(repo) == found
        seen.add((found, repo.git("write-tree")))

    assert len(seen) == len({found for found, _ in seen}) == len({tree for _, tree in seen})


def test_it_writes_nothing(repo):
    repo.write({"README.md": "changed", "new": "new"})
    before = {path: path.stat().st_mtime_ns for path in repo.git_dir.rglob("*")}

    of(repo)

    assert {path: path.stat().st_mtime_ns for path in repo.git_dir.rglob("*")} == before


def test_ignored_files_a_path_left_out_and_untrusted_modes_dont_count(repo):
    repo.commit({".gitignore": "*.log\n"})
    clean = of(repo)
    repo.git("config", "core.fileMode", "false")
    repo.write({"a.log": "x", "handoff.md": "x", "README.md": "changed"})
    (repo / "README.md").chmod(0o755)
    dirty = of(repo)
    repo.git("add", "README.md")
    assert of(repo) == dirty

    repo.write({"README.md": "hello\n"})

    assert of(repo) != clean
    assert fingerprint.Tree(gitstate.Repository.find(repo)).digest(["handoff.md"]) == clean


def test_a_conflict_counts_as_the_file_on_disk(repo):
    repo.add_worktree("theirs").commit({"README.md": "theirs\n"})
    repo.commit({"README.md": "ours\n"})
    ours = of(repo)
    repo.git("merge", "theirs", code=1)
    assert of(repo) != ours

    repo.write({"README.md": "ours\n"})

    assert of(repo) == ours


def test_a_submodules_commit_and_its_edits_count(repo):
    repo.git("submodule", "add", repo.clone("library").path, "lib")
    inner, seen = Repo(repo / "lib"), [of(repo)]
    for content in ("one", "two"):
        inner.write({"README.md": content})
        seen.append(of(repo))
    inner.commit()
    seen.append(of(repo))
    repo.commit()

    assert len(set(seen)) == 4
    assert of(repo) == seen[-1]


def test_a_huge_file_is_known_by_its_size_and_time(repo):
    repo.write({"huge": ""})
    os.truncate(repo / "huge", 1 << 40)
    first = of(repo)
    assert of(repo) == first

    os.utime(repo / "huge", (1, 1))

    assert of(repo) != first
