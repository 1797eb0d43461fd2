import os
import signal
import subprocess
import sys

import pytest

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.store.config_repo import ConfigRepo
from jouet.store.config_repo.tracked import MAX_FILE_BYTES
from tests.support.sandbox import run

TOKEN = "ghp_" + "a1B2c3D4e5" * 4
OPEN = """
import os, sys
from jouet.base.caller import Caller
from jouet.store.config_repo import ConfigRepo
config = ConfigRepo(Caller.this_process())
"""


@pytest.fixture
def config():
    return ConfigRepo(Caller.this_process())


def save(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())


def git(config, *args):
    return run("git", "--git-dir", config.git_dir, *args, cwd=config.git_dir).out


def committed(config):
    return git(config, "ls-tree", "-r", "--name-only", "HEAD").split()


def test_only_rules_routines_and_shared_settings_are_tracked(config):
    kept = ["config.toml", "routines/a.lua", "rules/a.toml", "rules/retired/b.toml"]
    others = ["config.local.toml", "notes.md", "rules/.a.toml.swp", "rules/a.toml~", "rules/#a#"]
    save(config.folder, dict.fromkeys(kept + others, "# text\n"))
    os.mkfifo(config.folder / "rules/pipe.toml")
    (config.folder / "rules/loop").symlink_to(".")

    config.record_hand_edits()

    assert committed(config) == kept
    assert not (config.folder / ".git").exists()
    git(config, "fsck", "--strict")


def test_the_users_git_settings_have_no_say(config, home):
    save(home, {".config/git/ignore": "*.toml\n", ".config/git/attributes": "* text\n"})
    save(home, {".gitconfig": "[core]\nautocrlf = true\n[init]\ndefaultBranch = trunk\n"})
    save(config.folder, {"rules/a.toml": "# one\r\n"})

    config.record_hand_edits()

    assert git(config, "cat-file", "blob", "main:rules/a.toml") == "# one\r\n"


def test_a_folder_and_files_that_are_symlinks_into_dotfiles(config, repo, home):
    dotfiles = home / "dotfiles"
    save(dotfiles, {"jouet/config.toml": "", "a.toml": "# one\n"})
    config.folder.parent.mkdir()
    config.folder.symlink_to(dotfiles / "jouet")
    (config.folder / "rules").mkdir()
    (config.folder / "rules/a.toml").symlink_to(dotfiles / "a.toml")

    with config.writing() as writer:
        writer.change({"rules/a.toml": b"# two\n"}, who="me", what="Edit a", why="")

    assert (
        (dotfiles / "a.toml").read_text() == git(config, "show", "HEAD:rules/a.toml") == "# two\n"
    )
    dotfiles.rename(home / "unmounted")
    assert config.record_hand_edits().commit is None
    assert committed(config) == ["config.toml", "rules/a.toml"]


def test_a_hand_edit_is_committed_before_a_change_and_apart_from_it(config):
    save(config.folder, {"rules/a.toml": "# one\n"})

    with config.writing() as writer:
        writer.change({"rules/b.toml": b""}, who="<bot>", what="Create b", why=f"saw {TOKEN}")
        first, second = writer.history()

    assert (first.by_hand, first.files) == (True, {"rules/a.toml": (None, b"# one\n")})
    assert (second.by_hand, second.author, list(second.files)) == (False, "(bot)", ["rules/b.toml"])
    assert second.why.startswith("saw ")
    assert TOKEN not in git(config, "log")


@pytest.mark.parametrize(
    ("content", "reason"),
    [(f"# {TOKEN}\n", "holds a secret"), ("#" * (MAX_FILE_BYTES + 1), "larger than 1024 KiB")],
    ids=["secret", "size"],
)
def test_an_unfit_file_is_named_and_keeps_its_last_version(config, content, reason):
    save(config.folder, {"rules/a.toml": "# one\n"})
    config.record_hand_edits()
    save(config.folder, {"rules/a.toml": content, "rules/b.toml": ""})

    (line,) = config.record_hand_edits().left_out

    assert "rules/a.toml" in line
    assert reason in line
    assert committed(config) == ["rules/a.toml", "rules/b.toml"]
    assert content not in git(config, "cat-file", "--batch-all-objects", "--batch")


def test_with_nothing_edited_no_git_library_is_loaded(config, home):
    def loads_pygit2():
        code = OPEN + "config.record_hand_edits(); print('pygit2' in sys.modules)"
        return run(sys.executable, "-c", code, cwd=home).out == "True\n"

    assert not loads_pygit2()
    assert not config.git_dir.exists()
    save(config.folder, {"rules/a.toml": "# one\n"})
    assert loads_pygit2()
    assert not loads_pygit2()
    save(config.folder, {"rules/a.toml": "# two\n"})
    assert loads_pygit2()


def test_a_session_start_does_not_wait_for_a_writer(config):
    with config.writing():
        save(config.folder, {"rules/a.toml": ""})
        assert config.record_hand_edits().commit is None
    assert config.record_hand_edits().commit


def test_parallel_writers_each_get_their_commit(config):
    code = OPEN + (
        "for n in range(4):\n"
        "  with config.writing() as w:\n"
        "    w.change({f'rules/{os.getpid()}-{n}': b''}, who='bot', what='Add', why='')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code]) for _ in range(4)]

    assert [writer.wait() for writer in writers] == [0] * 4
    assert git(config, "log", "--format=%an %s").splitlines() == ["bot Add"] * 16
    assert len(committed(config)) == 16


def test_a_writer_killed_while_it_holds_the_ref_still_gets_its_commit(config, home):
    code = OPEN + (
        "from pygit2.transaction import ReferenceTransaction as T\n"
        "T.set_target = lambda *_: os.kill(os.getpid(), 9)\n"
        "with config.writing() as w: w.change({'rules/a': b''}, who='bot', what='Add', why='')"
    )
    run(sys.executable, "-c", code, cwd=home, code=-signal.SIGKILL)
    assert (config.git_dir / "refs/heads/main.lock").exists()

    config.record_hand_edits()

    assert git(config, "log", "--format=%an %s") == "bot Add\n"


def test_a_damaged_repository_is_named(config):
    config.git_dir.mkdir(parents=True)

    with pytest.raises(Precondition, match=r"config\.git can't be used"):
        config.record_hand_edits()
