"""Ask mise about a worktree's tasks, and have it write them."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from jouet.base import files, subprocesses
from jouet.base.errors import Failed, Precondition
from jouet.base.text import printable
from jouet.shell.line import parse_cached
from jouet.store.checkout import Checkout
from jouet.wind.note import TaskDraft

Choice = Literal["local", "shared"]

FILES: dict[Choice, tuple[str, ...]] = {
    "local": ("mise.local.toml", ".mise.local.toml"),
    "shared": ("mise.toml", ".mise.toml"),
}
HOW_TO_GET = "https://mise.jdx.dev/getting-started.html"
SECONDS = 30

PLAIN_WORDS = re.compile(r"""(?:[\w ./:=,@%+-]|'[^']*'|"[^"$`\\]*")+""")
TEMPLATE_START = re.compile(r"\{(?=[{%#])")
LITERAL_BRACE = '{{ "{" }}'
NO_ARGUMENTS = '[ $# = 0 ] || { echo "this task takes no arguments" >&2; exit 2; }'


class Task(Struct):
    name: str
    run: list[Any] = []
    aliases: list[str] = []
    source: str = ""

    def runs(self, command: str) -> bool:
        """Whether this task is that command, typed by hand or written by `add`."""
        if not all(isinstance(step, str) for step in self.run):
            return False
        script = " && ".join(step.strip() for step in self.run)
        with suppress(ValueError):
            return script == command or shlex.split(script) in (
                words(command),
                ["bash", "-c", command],
            )
        return False


class Missing(Precondition):
    def __init__(self, draft: TaskDraft) -> None:
        super().__init__(
            "mise is not installed, so the task was not added",
            hint=f"install it ({HOW_TO_GET}), then run this again",
        )
        self.draft = draft


def installed(checkout: Checkout) -> bool:
    return subprocesses.installed("mise", checkout.caller.env)


def file_for(checkout: Checkout, choice: Choice) -> str:
    names = FILES[choice]
    return next((name for name in names if (checkout.root / name).exists()), names[0])


def words(command: str) -> list[str]:
    """What to give `mise tasks add` for it to run `command`.

    mise quotes each word, so shell syntax needs a shell of its own.
    """
    argv = shlex.split(command) if PLAIN_WORDS.fullmatch(command) else _in_a_shell(command)
    if "=" in argv[0]:
        argv.insert(0, "env")
    return list(map(_as_text, argv))


def _in_a_shell(command: str) -> list[str]:
    """mise appends a run's arguments. The last command gets them, if the line ends in one."""
    passing = f'{command} "$@"'
    before, after = parse_cached(command), parse_cached(passing)
    same_steps = not after.unparsed and len(before.commands) == len(after.commands)
    takes_them = same_steps and any(
        new.argv == (*old.argv, "$@")
        for old, new in zip(before.commands, after.commands, strict=True)
    )
    # The word after the script is its `$0`.
    return ["bash", "-c", passing if takes_them else f"{NO_ARGUMENTS}; {command}", "bash"]


def as_toml(draft: TaskDraft) -> str:
    """For a person to read or paste."""
    fields = {
        "description": _as_text(draft.description),
        "depends": list(map(_as_text, draft.depends)),
        "sources": list(map(_as_text, draft.sources)),
        "run": _as_text(draft.run),
    }
    lines = [f"{key} = {_toml(value)}" for key, value in fields.items() if value]
    return "\n".join([f"[tasks.{_toml(draft.name)}]", *lines])


def _toml(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False))


def tasks(checkout: Checkout) -> list[Task]:
    """Every task that mise offers here. Trusting a file is left to the user."""
    argv = ("mise", "tasks", "ls", "--json", "--hidden")
    try:
        return subprocesses.ask_json(
            argv, list[Task], cwd=checkout.root, env=_environment(checkout), seconds=SECONDS
        )
    except subprocesses.Refused as error:
        hint = "`mise tasks ls` says more; a file that is not trusted needs the user's `mise trust`"
        raise Precondition(error.message, hint=hint) from error


def known_tasks(checkout: Checkout) -> list[Task]:
    """`tasks`, or those in the usual files when mise can't say."""
    with suppress(Failed):
        return tasks(checkout)
    found = []
    for file in (*FILES["local"], *FILES["shared"]):
        for name, task in section(checkout, file, "tasks").items():
            run = task.get("run", []) if isinstance(task, dict) else task
            found.append(Task(name, run if isinstance(run, list) else [run], source=file))
    return found


def section(checkout: Checkout, file: str, name: str) -> dict[str, Any]:
    path = checkout.root / file
    table = files.read_toml(path).get(name) if path.is_file() else None
    return table if isinstance(table, dict) else {}


def add(checkout: Checkout, file: str, draft: TaskDraft) -> None:
    options = [f"--description={draft.description}"]
    options += [f"--depends={name}" for name in draft.depends]
    options += [f"--sources={pattern}" for pattern in draft.sources]
    _edit(checkout, file, "add", draft.name, *map(_as_text, options), "--", *words(draft.run))


def remove(checkout: Checkout, file: str, name: str) -> None:
    """Versions before 2026.10.25 refuse this. Later ones do too without `--yes` or a terminal."""
    # `--yes` would also agree to trust a file, so an untrusted one is refused first.
    tasks(checkout)
    _edit(checkout, file, "rm", "--yes", "--path", str(checkout.root / file), name)


def _as_text(text: str) -> str:
    """mise reads a task as a template, so a brace that would open a tag becomes an expression."""
    return TEMPLATE_START.sub(LITERAL_BRACE, text)


def _edit(checkout: Checkout, file: str, *args: str) -> None:
    # Older versions can't be given a path. They write to the nearest file that they can see.
    only = {"MISE_OVERRIDE_CONFIG_FILENAMES": file, "MISE_CEILING_PATHS": str(checkout.root.parent)}
    env = {**_environment(checkout), **only}
    subprocesses.ask(("mise", "tasks", *args), cwd=checkout.root, env=env, seconds=SECONDS)


def _environment(checkout: Checkout) -> Mapping[str, str]:
    return {**checkout.caller.env, "MISE_OFFLINE": "1", "MISE_YES": "0", "NO_COLOR": "1"}
