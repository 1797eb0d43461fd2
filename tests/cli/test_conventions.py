import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from jouet import __version__
from jouet.base.text import tokens_in
from jouet.cli.app import load
from jouet.cli.commands import COMMANDS, GUESSES
from jouet.hook import suggestions
from tests.support.sandbox import BIN, PROJECT, run


def at_a_terminal(*args, cwd, env=None):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"} | (env or {})
    subprocess.run([BIN / "jouet", *args], cwd=cwd, env=env, stdout=theirs, check=True)
    try:
        return os.read(ours, 1 << 16).decode()
    finally:
        os.close(ours)
        os.close(theirs)


def test_version(jouet):
    assert jouet("--version").out == f"jouet {__version__}\n"
    assert jouet("--version", "--json").json == {"version": __version__}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_takes_json(jouet, command):
    assert "--json" in jouet(command, "--help").out


def test_help_loads_no_command_and_no_heavy_library(repo):
    imports = run(sys.executable, "-X", "importtime", "-m", "jouet", "--help", cwd=repo)

    assert "pickup" in imports.out
    loaded = {line.split("|")[-1].strip() for line in imports.err.splitlines()}
    assert not loaded & {"dulwich", "psutil", "rich", "msgspec", "jouet.handoff"}


def test_help_fits_a_screen_and_names_every_command(jouet):
    screen = jouet("--help").out

    assert len(screen.splitlines()) < 24  # The next prompt needs a line too.
    assert max(map(len, screen.splitlines())) < 80
    assert set(COMMANDS) <= set(screen.replace(",", " ").split())


def test_a_session_starts_with_under_600_tokens_beside_the_handoff():
    primers = (path.read_text() for path in (PROJECT / "jouet/hook").glob("primer*.md"))

    assert max(map(tokens_in, primers)) + suggestions.BUDGET_TOKENS < 600


def test_a_guessed_or_unfinished_command_says_what_to_type(jouet):
    assert "run `jouet setup --uninstall`" in jouet("uninstall", code=2).err
    assert "one of start, ls" in jouet("job", code=2).err
    assert not GUESSES.keys() & COMMANDS.keys()


@pytest.mark.parametrize(
    "page",
    [
        "cli/agent_help.md",
        "hook/primer.md",
        "hook/primer_for_subagent.md",
        "hook/primer_in_sandbox.md",
        "setup/skill.md",
    ],
)
def test_agents_are_told_only_of_commands_and_flags_that_exist(page):
    for span in re.findall(r"`jouet ([a-z][^`]*)`", (PROJECT / "jouet" / page).read_text()):
        name, *words = span.split()
        commands = [load(name)]
        if words and words[0][0].islower() and hasattr(commands[0], "commands"):
            lazy = getattr(commands[0], "targets", None)
            offered = commands[0].commands
            assert set(words[0].split("|")) <= set(offered), span
            commands = [load(n, lazy[n]) if lazy else offered[n] for n in words[0].split("|")]
        flags = {flag for one in commands for param in one.params for flag in param.opts}
        assert set(re.findall(r"--[a-z-]+", span)) <= flags | {"--help"}, span


def test_a_usage_error_is_one_line_with_a_suggestion(jouet):
    wrong = jouet("pikcup", code=2)

    assert wrong.out == ""
    assert wrong.err.count("\n") == 1
    assert "Did you mean 'pickup'" in wrong.err


@pytest.mark.parametrize(
    ("args", "code", "name"),
    [
        (["pickup", "--nope", "--json"], 2, "usage"),
        (["--json", "pickup"], 3, "not_found"),
        (["pickup", "README.md", "--json"], 4, "precondition"),
    ],
)
def test_errors_are_json_too(jouet, args, code, name):
    error = jouet(*args, code=code).json["error"]

    assert error["code"] == name
    assert error["message"]


def test_an_interrupt_exits_130(repo):
    process = subprocess.Popen(
        [BIN / "jouet", "handoff", "--note", "-"],
        cwd=repo,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    os.set_blocking(process.stdin.fileno(), True)
    # Two-byte characters, so that this overflows the pipe but not the note, and returns only
    # once jouet is reading.
    os.write(process.stdin.fileno(), "é".encode() * 40_000)
    process.send_signal(signal.SIGINT)

    assert process.communicate()[1] == b"jouet: interrupted\n"
    assert process.returncode == 130


def test_a_closed_pipe_is_not_an_error_message(repo):
    assert run("sh", "-c", "jouet handoff | true", cwd=repo).err == ""


def test_colour_is_for_terminals_unless_refused(repo, jouet):
    assert "\x1b" not in jouet("handoff").out
    assert "\x1b[36m" in at_a_terminal("pickup", cwd=repo)
    assert "\x1b[36m" not in at_a_terminal("pickup", cwd=repo, env={"NO_COLOR": "1"})
    assert "Worktree" in at_a_terminal("handoff", "--list", cwd=repo)


@pytest.mark.parametrize(("typed", "offered"), [("pi", "pickup"), ("pickup --re", "--restore")])
def test_the_shell_completes_commands_and_flags(jouet, typed, offered):
    env = {
        "_JOUET_COMPLETE": "complete_bash",
        "COMP_WORDS": f"jouet {typed}",
        "COMP_CWORD": str(len(typed.split())),
    }
    assert jouet(env=env).out.split() == [offered]
