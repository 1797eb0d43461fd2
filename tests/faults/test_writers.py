"""A few of the trials that `make stress` runs in full."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from jouet.base import files
from jouet.cli import app as cli
from jouet.snapshots import store
from tests.faults import stress
from tests.faults.writers import WRITERS
from tests.support.notes import checkout_of
from tests.support.readonly import read_only
from tests.support.sandbox import PROJECT, run


@pytest.fixture
def project(tmp_path):
    return stress.project(tmp_path, syncing=False)


def killed_before_rename(number, function, *args):
    left = iter(range(number, -1, -1))

    def watch(event, _):
        if event == "os.rename" and not next(left):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    return function(*args)


@pytest.mark.parametrize("renames", [2, 3, 4])
def test_a_killed_restore_is_finished_by_the_next_and_keeps_the_users_edit(project, renames):
    restore = WRITERS["restore"]()
    name = stress.prepared(project, restore)

    killed = stress.Forked(project, killed_before_rename, renames, restore.write, project, name)
    assert killed.wait()[0] == -signal.SIGKILL

    stress.recovers(project, restore, name, acknowledged=False)
    assert not [*project.path.rglob(".gitstate-*"), *project.git_dir.glob("index.lock")]


@pytest.mark.parametrize("renames", [0, 1, 2, 20, 59, 61])
def test_a_killed_restore_leaves_no_stray_file_and_is_named(repo, jouet, renames):
    names = {f"d{n % 3}/f{n}": f"{n}\n" for n in range(60)}
    repo.write(names)
    repo.git("add", "d0")
    was = repo.git("status", "--porcelain", "-uall")
    id = store.save(checkout_of(repo), label="mine", keep_for=timedelta(days=1)).id
    run("sh", "-c", "git reset --hard; git clean -fd", cwd=repo)

    restore = (cli.run, ["snapshots", "restore", id])
    killed = stress.Forked(repo, killed_before_rename, renames, *restore)

    assert killed.wait()[0] == -signal.SIGKILL
    assert set(repo.git("ls-files", "--others").split()) <= names.keys()
    assert f"to finish it: `jouet snapshots restore {id}`" in jouet("snapshots").err
    assert not (repo.git_dir / "index.lock").exists()
    jouet("snapshots", "restore", id)
    assert repo.git("status", "--porcelain", "-uall") == was


def test_a_write_clears_up_after_a_killed_one(home):
    file = home / "folder/settings"
    files.replace(file, b"old")
    stress.Forked(home, killed_before_rename, 0, files.replace, file, b"lost").wait()
    assert file.read_bytes() == b"old" and len(os.listdir(file.parent)) == 2

    files.replace(file, b"new")
    assert os.listdir(file.parent) == ["settings"]


def test_writers_in_one_folder_leave_each_others_drafts_alone(home):
    def write(name):
        for turn in range(40):
            files.replace(home / name, text := f"{name} {turn}".encode())
            assert (home / name).read_bytes() == text

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, "abcdefgh"))
    assert not list(home.glob(".jouet-*"))


@pytest.mark.parametrize(("kind", "kills"), [("rule", 2), ("work", 2), ("move", 8)])
def test_a_killed_writer_loses_nothing_and_blocks_nobody(project, kind, kills):
    writer = WRITERS[kind]()
    assert all(writer.is_kept(project, name) for name in stress.kill(project, writer, kills))


def test_sessions_at_once_lose_nothing(project):
    stress.crowd(project, ["note", "work"], sessions=4, worktrees=2, rounds=1)
    project.fsck()


@pytest.mark.parametrize("kind", ["rule", "move"])
def test_a_full_disk_loses_nothing_and_is_not_taken_for_damage(home, kind):
    read_only(home)  # Skips where there are no mount namespaces.
    done = run(sys.executable, "-m", "tests.faults.stress", "full", kind, cwd=PROJECT)
    assert done.out == f"full {kind} ok\n"
