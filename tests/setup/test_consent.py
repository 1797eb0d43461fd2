import os
import pty
import subprocess

import pytest

from tests.support.sandbox import BIN

QUESTION = "May jouet call your agent"


@pytest.fixture
def local(home):
    os.environ["JOUET_LEARN"] = "1"
    return home / ".config/jouet/config.local.toml"


def at_a_terminal(home, typed, *args):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    argv = [BIN / "jouet", "setup", "claude", *args]
    done = subprocess.run(argv, stdin=terminal, cwd=home, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == 0
    return done.stderr.decode()


@pytest.mark.parametrize(("typed", "answer"), [(b"\n", "false"), (b"y\n", "true")])
def test_setup_asks_once_and_only_a_typed_yes_is_one(home, local, typed, answer):
    assert "--runner" in at_a_terminal(home, b"", "--yes")
    assert not local.exists()

    assert QUESTION in at_a_terminal(home, typed)

    assert local.read_text() == f"[work]\nrunner = {answer}\n"
    assert QUESTION not in at_a_terminal(home, b"")


def test_a_flag_answers_and_the_rest_of_the_file_stays(local, jouet):
    mine = '# Mine.\n[work]\nagent = "codex"  # The cheap one.\n'
    local.parent.mkdir(parents=True)
    local.write_text(mine)

    jouet("setup", "claude", "--runner", "--dry-run")
    assert local.read_text() == mine
    jouet("setup", "claude", "--yes", "--runner")
    assert local.read_text() == f"{mine}runner = true\n"
    assert jouet("setup", "claude", "--no-runner", "--json").json["applied"]
    assert local.read_text() == f"{mine}runner = false\n"
