"""A few of the trials that `make stress` runs in full."""

import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from jouet import files
from tests.faults import stress
from tests.faults.writers import WRITERS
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


@pytest.mark.parametrize("kind", ["rule", "work"])
def test_a_killed_writer_blocks_nobody(project, kind):
    writer = WRITERS[kind]()
    assert all(writer.is_kept(project, name) for name in stress.kill(project, writer, kills=2))


def test_sessions_at_once_lose_nothing(project):
    stress.crowd(project, ["note", "work"], sessions=4, worktrees=2, rounds=1)
    project.fsck()


def test_a_full_disk_is_named_and_is_not_taken_for_a_damaged_history(home):
    read_only(home)  # Skips where there are no mount namespaces.
    done = run(sys.executable, "-m", "tests.faults.stress", "full", "rule", cwd=PROJECT)
    assert done.out == "full rule ok\n"
