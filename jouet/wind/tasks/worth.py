"""Which repeated commands a person would want as a task."""

from __future__ import annotations

import re

from jouet.redact import holds_secret
from jouet.shell.model import Command, Line

SHORTEST = 16
"""`mise run` and a name save nothing on a single command that is shorter."""


def _names(text: str) -> frozenset[str]:
    return frozenset(name.strip() for name in text.split(","))


LOOKING = _names("""ls, cat, head, tail, less, wc, grep, egrep, rg, ag, find, fd, tree, pwd, echo,
    printf, which, type, command, file, stat, du, df, nl, sed, awk, cut, sort, uniq, tr, jq, yq,
    diff, cmp, date, env, printenv, whoami, uname, ps, pgrep, lsof, test, [, [[, true, false, cd,
    sleep, export, set, source, ., basename, dirname, realpath, readlink, xxd, od, column, bat,
    mkdir, curl, wget, go doc, go env, go list, go version, npm ls, npm view, pip list, pip show,
    cargo tree, docker ps, docker logs, docker images, kubectl get, kubectl logs""")
SESSION_WORK = _names("""git, gh, jj, glab, jouet, kill, pkill, killall, open, xdg-open,
    apply_patch, patch, mv, touch, tee, chmod, ln, sudo, ssh""")
"""Version control, edits and the like: what they do depends on the moment."""
TASK_RUNNERS = _names("mise, make, gmake, just, task, rake, npm, pnpm, yarn, bun run, deno task")
INTERPRETER = re.compile(r"python[\d.]*|node|ruby|perl")
SCRATCH = re.compile(r"(?<![\w.])(?:/private)?/(?:tmp|var/tmp|var/folders)/|\$\{?TMPDIR")


def is_worth_a_task(line: Line) -> bool:
    text, doing = line.text, work(line)
    if line.unparsed or not doing or not text.replace("\n", "").isprintable():
        return False
    if holds_secret(text) or SCRATCH.search(text) or any(map(_is_one_off, line.commands)):
        return False
    # A filter in the middle of a line, or at its end, answers the question of one moment.
    if any(LOOKING.intersection(command.piped_to) for command in doing):
        return False
    return len(doing) > 1 or (len(text) >= SHORTEST and not _is_a_task_already(doing[0]))


def work(line: Line) -> list[Command]:
    """The commands that do more than look around."""
    return [
        command
        for command in line.commands
        if not _is_among(command, LOOKING) and not {"--help", "--version"} & set(command.argv)
    ]


def _is_among(command: Command, names: frozenset[str]) -> bool:
    return command.program in names or " ".join((command.program, *command.argv[1:2])) in names


def _is_one_off(command: Command) -> bool:
    flags = {flag.name for flag in command.flags + command.options}
    return (
        command.program in SESSION_WORK
        or "sudo" in command.wrappers
        or command.background
        or any(redirect.body is not None for redirect in command.redirects)
        or (command.program in ("sed", "perl") and bool(flags & {"-i", "--in-place"}))
        or (command.program in ("echo", "printf", "cat") and _writes(command))
        or bool(INTERPRETER.fullmatch(command.program) and flags & {"-c", "-e"})
    )


def _writes(command: Command) -> bool:
    return any(redirect.operator in (">", ">>") for redirect in command.redirects)


def _is_a_task_already(command: Command) -> bool:
    plain = not command.flags and not command.assignments
    return command.program == "mise" or (plain and _is_among(command, TASK_RUNNERS))
