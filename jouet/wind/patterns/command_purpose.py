"""Tell what a command is for, as far as its shape shows."""

from __future__ import annotations

from functools import lru_cache

from jouet import shell
from jouet.base.text import comma_set
from jouet.shell.model import Command
from jouet.shell.programs import is_python

MAX_SHAPE = 300
"""A longer shape is a script that was written once, and too long for a line at session start."""
VALUE = "ARG"


INSTANT = comma_set(
    """cd, pushd, popd, pwd, echo, printf, true, :, date, export, set, unset, test, [, [[, ls, cat,
    head, tail, wc, ps, pgrep, which, type, basename, dirname"""
)
LOOKING = INSTANT | comma_set(
    """grep, egrep, rg, ag, find, fd, tree, nl, sed, awk, sort, uniq, cut, tr, jq, yq, diff, cmp,
    stat, file, du, df, less, column, xxd, od, strings, base64, readlink, realpath, env, printenv,
    command, lsof, uname, whoami, id, sleep, tee, source, ., go env, go list, go doc, go version,
    npm ls, npm view, pip list, pip show, cargo tree, docker ps, docker logs, docker images,
    docker inspect, kubectl get, kubectl describe, kubectl logs"""
)
FILE_CHORES = comma_set("mkdir, mktemp, rm, rmdir, cp, mv, ln, touch, chmod, kill, pkill")
ONE_OFFS = comma_set(
    """git, gh, glab, jj, jouet, curl, wget, ssh, patch, apply_patch, go get, cargo add, uv add,
    poetry add, pnpm add, yarn add, bun add"""
)
"""Their values are the point, and differ each time."""
_RUNNERS = comma_set(
    """make, gmake, just, task, rake, mise, turbo, gradle, gradlew, mvn, mvnw, npm run, npm test,
    npm start, npm run-script, pnpm run, pnpm test, yarn run, yarn test, bun run, deno task"""
)
_INTERPRETERS = comma_set(
    "sh, bash, zsh, node, ruby, perl, php, tsx, npx, uvx, go run, cargo run, deno run, uv run"
)
_FETCHERS = comma_set("npx, pnpx, bunx, uvx")
_ABOUT_ITSELF = comma_set("--help, --version")


@lru_cache(4096)
def commands(shape: str) -> tuple[Command, ...]:
    return shell.parse(shell.replayable(shape)).commands if len(shape) <= MAX_SHAPE else ()


def glued_flags(command: Command) -> list[str]:
    """The `-n` of `-n<arg>`, whose value a rule must not read as more letters."""
    return sorted({word[:2] for word in command.argv if word[:1] + word[2:] == f"-={VALUE}"})


def phrase(command: Command) -> str:
    """Its wrappers, program and subcommands, as a matcher would name them."""
    return " ".join((*wrapper_words(command), command.program, *command.subcommands))


def wrapper_words(command: Command) -> list[str]:
    return [word for launcher in command.launchers for word in launcher.words]


def flags(command: Command) -> list[str]:
    return sorted({flag.name for flag in command.flags})


def among(command: Command, group: frozenset[str]) -> bool:
    return command.program in group or " ".join(command.argv[:2]) in group


def provided(command: Command) -> bool:
    """Whether a wrapper such as `uv run` or `npx` finds the program for it."""
    return any(len(each.words) > 1 or each.words[0] in _FETCHERS for each in command.launchers)


def looks_around(command: Command) -> bool:
    return among(command, LOOKING) or asks_about_itself(command)


def asks_about_itself(command: Command) -> bool:
    return not _ABOUT_ITSELF.isdisjoint(command.argv)


def runs_task(command: Command) -> bool:
    bare = command.program in ("pnpm", "yarn") and not command.subcommands
    return bare or among(command, _RUNNERS)


def runs_script(command: Command) -> bool:
    return is_python(command.program) or among(command, _INTERPRETERS)


def edits(command: Command) -> bool:
    """Whether it writes a file in place, or is handed text that was written for the occasion."""
    operators = [redirect.operator for redirect in command.redirects]
    if any(operator.startswith("<<") for operator in operators):
        return True
    if command.program in ("cat", "echo", "printf"):
        return ">" in operators or ">>" in operators
    if command.program in ("sed", "perl") and "-i" in flags(command):
        return True
    return runs_script(command) and not {"-c", "-e"}.isdisjoint(flags(command))
