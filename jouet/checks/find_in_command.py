"""Find the checks in a command line before it runs, each as it was written."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.redact import redact
from jouet.base.text import shorten
from jouet.shell import parse, tree_sitter_parser
from jouet.shell.checks import always_succeeds, check_kind
from jouet.shell.model import Command, Line
from jouet.shell.parser_workarounds import Mask
from jouet.shell.syntax import Misread, Script, Simple, Unreadable
from jouet.shell.working_directory import follow


def spell(check: Command, line: Line) -> tuple[str, bool]:
    """Its text with its wrappers, and whether that text does all the changing of folders itself."""
    for text in _written(line):
        for inner in parse(text).commands if check.program in text else ():
            if _identity(inner) == _identity(check) and inner.directory in (".", check.directory):
                return text, inner.directory != "."
    variables = [f"{name}={shlex.quote(value)}" for name, value in check.assignments.items()]
    return " ".join([*variables, shlex.join(check.argv)]), False


def _identity(command: Command) -> object:
    return command.argv, command.wrappers, command.assignments


def _written(line: Line) -> Iterator[str]:
    try:
        script = tree_sitter_parser.read(Mask(line.text, heredoc_body=False))
    except (Misread, Unreadable):
        return
    for simple in _simple_commands(script):
        yield " ".join(word.written for word in simple.words)


def _simple_commands(script: Script) -> Iterator[Simple]:
    for stage in (stage for pipeline in script for stage in pipeline.stages):
        bodies = [inner for word in stage.words for inner in word.substitutions]
        for body in bodies if isinstance(stage, Simple) else bodies + stage.parts:
            if not isinstance(body, str):
                yield from _simple_commands(body)
        if isinstance(stage, Simple):
            yield stage


MAX_COMMAND = 500
CHECKS_PER_LINE = 20
ARGUMENTS_FOLLOWED = 20

WRAPPER_STATUSES = range(124, 128)
"""What `timeout`, `env` and their like exit with when they stop a command or can't start it."""

# They change no file's content, unless their output is redirected.
READERS = frozenset(
    {"cd", "pushd", "popd", "export", "unset", "set", "source", ".", "exit", "true", "false", ":"}
    | {"echo", "printf", "test", "[", "sleep", "date", "pwd", "which", "ls", "cat", "head", "tail"}
    | {"grep", "egrep", "rg", "wc", "cut", "tr", "jq", "column", "diff", "tee"}
)
KEEP_THE_END = frozenset({"tail", "tee", "cat"})
GIT_READERS = frozenset({"status", "diff", "log", "show", "rev-parse", "add", "commit", "push"})
FOLDER_FLAGS = {
    **dict.fromkeys(("make", "gmake", "ninja", "go"), ("-C", "--directory")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), ("-C", "--prefix", "--dir", "--cwd")),
    "mise": ("-C", "--cd"),
}


class Planned(NamedTuple):
    kind: str
    command: str
    folder: str
    """Where to type `command`."""
    target: str | None
    """The folder that it checks. None if only the shell knows."""
    owns_success: bool
    owns_failure: bool
    """Also where only a wrapper could have failed in its place."""
    wrapped: bool
    hidden_by: str
    """Why a status that it doesn't own says nothing of it."""
    background: bool
    led: bool
    followed: bool
    """Whether commands that may change files come before it, and after it."""
    piped_to: Sequence[str] = ()

    def printed_result(self, output: str) -> str | None:
        """Return what its output says, if a pipe hid its status and passed that output on."""
        if not self.piped_to or self.background or self.target is None:
            return None
        from jouet.checks.printed_result import summed_up

        return summed_up(output, has_end=KEEP_THE_END.issuperset(self.piped_to))

    def result(self, exit_code: int | None) -> tuple[str, str | None]:
        """With the reason, if it is unknown."""
        if self.background:
            return "unknown", "it ran in the background"
        if exit_code is None:
            return "unknown", "the agent reported no exit status"
        if self.target is None:
            return "unknown", "it ran in a folder that the command doesn't spell out"
        if not (self.owns_failure if exit_code else self.owns_success):
            return "unknown", self.hidden_by
        if self.wrapped and exit_code in WRAPPER_STATUSES:
            return "unknown", f"exit {exit_code} may be its wrapper's, such as a timeout"
        return "failed" if exit_code else "passed", None


def checks_in(line: Line, caller: Caller) -> Iterator[Planned]:
    commands = line.commands
    kinds = {at: kind for at, command in enumerate(commands) if (kind := check_kind(command))}
    kinds = {at: kind for at, kind in kinds.items() if not _starts_job(commands[at])}
    writers = [at for at, command in enumerate(commands) if at not in kinds and _writes(command)]
    for at, kind in list(kinds.items())[-CHECKS_PER_LINE:]:
        check = commands[at]
        text, finds_its_folder = spell(check, line)
        folder = _folder(check, commands[:at], caller)
        target = _target(check, folder, caller)
        followed = any(writer > at or check.in_loop for writer in writers)
        # An earlier check may fix files too, which only a second look would have shown.
        leaders = [*writers, *kinds] if followed else writers
        yield Planned(
            kind,
            command=shorten(redact(text), MAX_COMMAND),
            folder=str(caller.cwd if finds_its_folder or folder is None else folder),
            target=str(target) if target else None,
            owns_success=check.owns_success and not always_succeeds(check),
            owns_failure=check.owns_failure or _alone_can_fail(check, line, caller),
            wrapped=bool(check.wrappers) and not check.owns_failure,
            hidden_by=_hidden_by(check),
            background=check.background,
            led=any(leader < at or check.in_loop for leader in leaders),
            followed=followed,
            piped_to=[stage if stage in KEEP_THE_END else "" for stage in check.piped_to],
        )


def _starts_job(command: Command) -> bool:
    """A job records its own result when it ends."""
    return any(launcher.words == ("jouet", "job", "start") for launcher in command.launchers)


def _hidden_by(check: Command) -> str:
    if check.piped_to:
        return f"a pipe to {shorten(redact(check.piped_to[-1]), 40)} hid its exit status"
    if always_succeeds(check):
        return "a flag makes it exit 0 whatever it finds"
    return "the line's exit status may be another command's"


def _writes(command: Command) -> bool:
    for operator, target, _ in command.redirects:
        if ">" in operator and not operator.endswith("&") and not target.startswith("/dev/"):
            return True
    if command.program == "git":
        return GIT_READERS.isdisjoint(command.subcommands[:1])
    if command.program in ("sed", "sort"):
        return any(flag.name.startswith(("-i", "--in-place", "-o")) for flag in command.flags)
    return command.program not in READERS


def _folder(check: Command, earlier: Sequence[Command], caller: Caller) -> Path | None:
    if check.directory is not None:
        return follow(caller.cwd, check.directory, caller)
    # The parser knows no home folder, so it gives up on a leading `cd ~/project`.
    moves = [command for command in earlier if command.program in ("cd", "pushd", "popd")]
    if len(moves) == 1 and moves[0] is earlier[0] and len(moves[0].args) == 1:
        step = moves[0].args[0]
        return follow(None, step, caller) if step.startswith(("~", "$")) else None
    return None


def _target(check: Command, folder: Path | None, caller: Caller) -> Path | None:
    for name, value in check.options + check.flags:
        if value and name in FOLDER_FLAGS.get(check.program, ()):
            folder = follow(folder, value, caller)
    # `pytest ../other` and `--manifest-path ../other/Cargo.toml` check another worktree.
    home = folder and Worktree.around(folder)
    manifests = (flag.value or "" for flag in check.flags if flag.name == "--manifest-path")
    for word in (*manifests, *check.args[:ARGUMENTS_FOLLOWED]):
        if folder and word.startswith(("../", "/")):
            other = Worktree.around(Path(os.path.normpath(folder / word)))
            if other and other != home:
                return other.root
    return folder


def _alone_can_fail(check: Command, line: Line, caller: Caller) -> bool:
    """Whether the line ends with the check, and only a sure `cd` or `export` could skip it."""
    if check is not line.commands[-1] or not check.owns_success:
        return False
    if any(launcher.runs_script for launcher in check.launchers):
        return False
    if any(command.program in ("set", "exit", "return") for command in line.commands):
        return False
    shape = line.shape
    if subshell := re.fullmatch(r"\( ([^()]*) \)", shape):
        shape = subshell[1]
    *steps, last = shape.rpartition("; ")[2].split(" && ")
    if re.search("[|(){}]", " ".join([*steps, last])):
        return False
    leading = line.commands[-1 - len(steps) : -1]
    if steps != [command.shape for command in leading]:
        return False
    for command in leading:
        if command.program == "cd" and len(command.args) == 1:
            start = follow(caller.cwd, command.directory or "$PWD", caller)
            folder = follow(start, command.args[0], caller)
            if not (folder and folder.is_dir()):
                return False
        elif command.program != "export":
            return False
    return True
