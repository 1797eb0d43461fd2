"""Classify a tool call by what it was for.

A line of several commands is named after the weightiest.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from jouet import agents
from jouet.base.text import comma_set
from jouet.sessions.reading import Use
from jouet.shell import programs
from jouet.shell.checks import check_kind
from jouet.shell.line import LONGEST_CACHED, parse_cached
from jouet.shell.model import Command

LABELS = {
    "ci_polling": "CI polling",
    "process_polling": "process polling",
    "pr_status": "PR status",
    "edits": "edits",
    "build_test_lint": "build/test/lint",
    "reads": "reads",
    "git": "git",
    "web": "web",
    "subagents": "subagents",
    "replies": "replies",
    "other": "other",
}


CI = comma_set("""gh pr checks, gh run list, gh run view, gh run watch, glab ci status,
    glab ci view, jouet wait ci""")
PR = comma_set("gh pr view, gh pr status, gh pr list, glab mr view, glab mr list, jouet pr")
WATCHERS = comma_set("ps, pgrep, pidof, lsof, jobs, watch, docker ps, jouet wait, jouet job ls")
FORMATTERS = comma_set("""gofmt, gofumpt, goimports, go fmt, cargo fmt, rustfmt, ruff format, black,
    isort, prettier, biome format, clang-format, shfmt, golangci-lint fmt""")
BUILDERS = comma_set("""make, just, task, mise run, npm run, cmake, gcc, g++, cc, clang, javac,
    rustc, go mod, go get, go generate, go install, go tool, go run, cargo run, npm install, npm ci,
    pnpm install, yarn install, bun install, uv sync, uv lock, uv add, pip install""")
WRITERS = comma_set("apply_patch, patch, cp, mv, rm, rmdir, mkdir, touch, chmod, ln")
READERS = comma_set("""cat, sed, nl, head, tail, less, bat, grep, egrep, rg, ag, find, fd, ls, tree,
    wc, awk, jq, yq, diff, stat, file, du, pwd, which, man, strings, xxd, od, go doc, go list,
    go env, git grep, git ls-files""")
FETCHERS = comma_set("curl, wget, http, xh, gh api, gh search, gh issue, gh release")
VERSION_CONTROL = comma_set("git, gh, glab, jj, hg")
AGENTS = frozenset(agent.program for agent in agents.every())

CI_API = re.compile(r"check-runs|check-suites|actions/(runs|jobs)|statusCheckRollup")
PR_API = re.compile(r"/pulls\b|pullRequest")


def _among(command: Command, names: frozenset[str]) -> bool:
    words = (command.program, *command.subcommands, *command.args[:2])
    return words[0] in names or " ".join(words[:2]) in names or " ".join(words[:3]) in names


def _has(command: Command, *flags: str) -> bool:
    return any(flag.name in flags for flag in command.flags)


def _asks_github(command: Command, about: re.Pattern[str]) -> bool:
    asks = command.argv[:2] == ("gh", "api") and not {"POST", "PATCH", "PUT"} & set(command.argv)
    return asks and any(map(about.search, command.argv))


def checks(command: Command) -> bool:
    return check_kind(command) is not None


def polls_ci(command: Command) -> bool:
    asks = _among(command, CI) or _asks_github(command, CI_API)
    return asks and not _has(command, "--log", "--log-failed")


def asks_about_pr(command: Command) -> bool:
    return _among(command, PR) or _asks_github(command, PR_API)


def builds(command: Command) -> bool:
    return _among(command, BUILDERS) or _among(command, FORMATTERS)


def polls_process(command: Command) -> bool:
    return command.program == "sleep" or _among(command, WATCHERS) or "watch" in command.wrappers


def writes(command: Command) -> bool:
    if command.program in ("sed", "perl"):
        return _has(command, "-i", "--in-place")
    targets = (r.target for r in command.redirects if r.operator in (">", ">>"))
    return command.program in ("cat", "echo", "printf") and any(
        not target.startswith("/dev/") for target in targets
    )


def _is(names: frozenset[str]) -> Callable[[Command], bool]:
    return lambda command: _among(command, names)


# The first row that fits any command of a line names the line.
BY_COMMAND: tuple[tuple[str, Callable[[Command], bool]], ...] = (
    ("build_test_lint", checks),
    ("ci_polling", polls_ci),
    ("pr_status", asks_about_pr),
    ("subagents", _is(AGENTS)),
    ("edits", writes),
    ("build_test_lint", builds),
    ("process_polling", polls_process),
    ("web", _is(FETCHERS)),
    ("git", _is(VERSION_CONTROL)),
    ("edits", _is(WRITERS)),
    ("reads", _is(READERS)),
)
NAMES = (*(name for name, _ in BY_COMMAND), "other")
NO_FIT = len(BY_COMMAND)

BY_PURPOSE = {"search": "reads", "web": "web", "subagent": "subagents", "wait": "process_polling"}
ASKS_USER = re.compile(r"ask_?(user|question)|user_?input|plan_?mode", re.I)
PLANS = re.compile(r"todo|update_?plan|task_?(create|update|list|get)", re.I)

# What follows one of these names doesn't change what it is for, unless it makes it write.
SETTLED = READERS | WRITERS | FETCHERS | {"sleep", "echo", "printf"}
INCIDENTAL = comma_set("""cd, export, set, true, false, sort, uniq, cut, tr, tee, test, [, [[, for,
    case, esac, done, fi, exit, date, basename, dirname, read, mktemp, base64, _""")
PLAIN_WORDS = re.compile(r"(?: +-{0,2}[a-z][a-z:-]*+(?!\S)){0,2}")
NAMES_PROGRAM = re.compile(r"[\w./~$+-]++(?!\S)")
WRITING = re.compile(r" -i| --in-place| >>? ?+(?!/dev/|&)")
NEED_PARSING = ("gh api", " --log", " -exec ")


def of(use: Use) -> str:
    call = use.call
    if call.tool == "shell":
        return of_line(call.command or "")
    if call.tool in ("read", "edit"):
        return "reads" if call.tool == "read" else "edits"
    return _of_tool(call.name, call.purpose)


@lru_cache(1024)
def _of_tool(name: str, purpose: str | None) -> str:
    if purpose == "wait" and "agent" in name.lower():
        return "subagents"
    if purpose in BY_PURPOSE:
        return BY_PURPOSE[purpose]
    return "replies" if ASKS_USER.search(name) or PLANS.search(name) else "other"


def of_line(text: str) -> str:
    """The first words of its commands nearly always tell, and the rest of the lines are parsed."""
    rows = [
        _row_of_gist(gist(program, rest))
        for program, rest in skimmed(text)
        if program and program not in INCIDENTAL
    ]
    if 0 not in rows and (None in rows or any(map(text.__contains__, NEED_PARSING))):
        return of_commands(parse_cached(text).commands)
    return NAMES[min((row for row in rows if row is not None), default=NO_FIT)]


def of_commands(commands: Sequence[Command]) -> str:
    return NAMES[_row(commands)]


def _row(commands: Sequence[Command]) -> int:
    fitting = (row for row, (_, fits) in enumerate(BY_COMMAND) if any(map(fits, commands)))
    return next(fitting, NO_FIT)


def gist(program: str, rest: str) -> str:
    """The opening of a skimmed command, which many share and which can be parsed once."""
    if program in SETTLED:
        writing = program in ("sed", "cat", "echo", "printf") and WRITING.search(rest)
        return f"{program}{writing[0]} _" if writing else program
    words = PLAIN_WORDS.match(rest)
    return program + words[0] if words else program


@lru_cache(4096)
def _row_of_gist(opening: str) -> int | None:
    """None if only the whole command can tell, as with a wrapper or a flag before a subcommand."""
    if not NAMES_PROGRAM.match(opening):
        return NO_FIT  # Such as a subshell's redirect, which would load the slow second parser.
    commands = parse_cached(opening).commands
    row = _row(commands)
    if row and any(command.wrappers for command in commands):
        return None  # The wrapper took some of the opening's few words.
    if row != NO_FIT or opening in SETTLED:
        return row
    return None if any(map(_may_hide_more, commands)) else row


def _may_hide_more(command: Command) -> bool:
    if programs.is_python(command.program):
        return "-m" in command.argv
    return bool(command.wrappers) or programs.usage(command.program) is not programs.UNKNOWN


CACHED_SKIMS = 512

# Whatever is left open runs to the end, so that no text is searched twice.
HEREDOC = re.compile(r"""(?<!<)<<-? ?['"\\]?(\w+)['"]?(.*)(?:\n(?!\t*\1$).*)*+(?:\n.*)?""", re.M)
QUOTED = re.compile(r"""'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\.|\#(?<!\S\#)[^\n]*+""", re.S)
SIMPLE_COMMAND = re.compile(
    r"""(?=.) [\s|&;()`]*+
    (?: (?:do|then|else|elif|if|while|until|!|\{|env(?!\ -)) (?!\S) [ \t]*+
      | \w++=[^\s|&;()`]*+ [ \t]*+ )*+
    ( [^\s|&;()`]*+ ) ( (?: [^|&;()`\n>]++ | >&? )*+ )""",
    re.X,
)


def skimmed(text: str) -> Sequence[tuple[str, str]]:
    """Each simple command's first word and the rest, with `_` for whatever is quoted.

    A bare assignment has no first word. This is fit for statistics, and never for a verdict.
    """
    return _skims(text) if len(text) <= LONGEST_CACHED else _skim(text)


def _skim(text: str) -> Sequence[tuple[str, str]]:
    if "<<" in text:
        text = HEREDOC.sub(r"\2", text)
    return SIMPLE_COMMAND.findall(QUOTED.sub("_", text.replace("\\\n", " ")))


_skims = lru_cache(CACHED_SKIMS)(_skim)
