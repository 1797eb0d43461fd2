"""List the commands in groups, and make the screen of help from that list."""

from collections.abc import Sequence
from typing import NamedTuple


class Group(NamedTuple):
    name: str
    about: str
    commands: dict[str, str]


# The module `jouet.cli.<name>` has a function of that name, a Typer `app`, or `SUBCOMMANDS`.
GROUPS = (
    Group(
        "Start",
        "Install the hooks, check them, and look around",
        {
            "setup": "Install jouet's hooks in your agents.",
            "doctor": "Check the hooks, rules and settings.",
            "settings": "Show each setting and where its value comes from.",
            "ui": "Open a local page on all of this.",
        },
    ),
    Group(
        "Hand off",
        "Carry work from one session to the next",
        {
            "handoff": "Record this checkout for the next session.",
            "pickup": "Print the last handoff and what has drifted since.",
            "pr": "Show what a pull request needs.",
            "job": "Run commands that outlive the session.",
            "wait": "Wait for a job, process, port, URL, CI run or daemon.",
        },
    ),
    Group(
        "Guard",
        "Stop or steer risky commands, and get lost work back",
        {
            "rule": "List, write, test and trust rules.",
            "explain": "Show what jouet makes of a shell command.",
            "undo": "Take back what an agent's turn did to your files.",
            "snapshots": "List and restore saved uncommitted work.",
            "ledger": "Show the shapes of the commands that agents ran.",
        },
    ),
    Group(
        "Remember",
        "Ask what was done and why, and keep notes about the code",
        {
            "recall": "Search what was asked, said and done in past sessions.",
            "why": "Show the turn that wrote a line, a file or a commit.",
            "orient": "Print the few code notes that help with a request.",
            "lookup": "Search the code notes, stale ones too.",
            "notes": "Write, check and maintain notes about the code.",
            "learn": "Turn this repository's past sessions into code notes.",
        },
    ),
    Group(
        "Measure",
        "See where tokens and time go, and spend less",
        {
            "audit": "Show where your agents' tokens and time went.",
            "report": "Show what your model calls cost, week by week.",
            "context": "Show what each part of the context costs, and cut it.",
            "proxy": "Clear old tool results from model calls, when that pays.",
            "test": "Run tests or a build, and print only the failures and the summary.",
            "full-output": "Print all of an output that was shortened.",
            "sessions": "List your agents' past sessions.",
            "record": "Keep a transcript for any other agent.",
        },
    ),
    Group(
        "Improve",
        "Turn what keeps going wrong into rules and tasks",
        {
            "wind": "Turn what keeps going wrong into rules and tasks.",
            "unwind": "Retire rules and tasks that have not helped.",
            "task": "Draft mise tasks from commands that agents repeat.",
            "routine": "List and write Lua routines.",
            "run": "Run a routine.",
            "work": "List and run the work that needs a model.",
            "share": "Offer a proven rule, or an idea, to others.",
        },
    ),
    Group(
        "Sync",
        "Carry it all to other machines, back it up or erase it",
        {
            "sync": "Carry rules and state through a git remote.",
            "state": "See, back up and erase what is stored.",
        },
    ),
    Group(
        "Integrate",
        "What agents read and call",
        {
            "agent-help": "Print the guide for agents.",
            "skill": "Print the skill that teaches an agent to hand off.",
            "mcp": "Serve notes, handoffs and the work queue over MCP.",
            "hook": "Answer an agent's hook.",
        },
    ),
)
COMMANDS = {name: summary for group in GROUPS for name, summary in group.commands.items()}

# What people type for a command that jouet lacks, and what does that here. In these two tables
# `{words}` stands for what they typed after it, and `{line}` for the same as one argument.
GUESSES = {
    "help": "`jouet {words} --help`",
    "version": "`jouet --version`",
    "status": "`jouet`",
    "init": "`jouet setup`",
    "install": "`jouet setup`",
    "uninstall": "`jouet setup --uninstall`",
    "import": "`jouet wind import`",
    "config": "`jouet settings {words}`",
    "search": "`jouet recall {words}` for past sessions, or `jouet lookup {words}` for notes",
    "backup": "`jouet state export {words}`",
    "redo": "`jouet undo ID` with the id of the undo, which `jouet undo --list` shows",
    "restore": "`jouet undo ID` for a turn, or `jouet snapshots restore ID` for saved work",
    "allow": "`jouet rule allow {words}`",
    "job list": "`jouet job ls {words}`",
    "notes search": "`jouet lookup {words}`",
    "rule add": "`jouet rule new {words}`",
    "rule ls": "`jouet rule list {words}`",
    "rule remove": "`jouet rule rm {words}`",
}
# For a command that exists: how the parser's complaints begin, and what was probably meant.
MISREAD = {
    "explain": (("No such option", "Got unexpected extra"), "`jouet explain {line}`"),
    "why": (("Got unexpected extra",), "`jouet recall {line}` to search by words"),
    "wait": (("No such command",), "`jouet wait job {words}`"),
}

DAILY = ("undo", "recall", "why", "pickup", "report")
HELP = """\
Usage: jouet [COMMAND] [ARGS]... [--json] [--help] [--version]

A memory and guardrails for coding agents, kept in git.
With no command, it says how things stand here and what to do next.

{daily}

{groups}

For your shell's Tab key: --install-completion, --show-completion
"""


def guess(command: Sequence[str], args: Sequence[str], complaint: str) -> str | None:
    """Say what to run instead of `args`, about which the parser of `command` has complained."""
    words = [arg for arg in args if arg != "--json"]
    rest = words[len(command) :]
    if not rest or rest[0].startswith("-"):
        return None
    if advice := GUESSES.get(" ".join([*command, rest[0]])):
        rest = rest[1:]
    else:
        complaints, advice = MISREAD.get(" ".join(command), ((), ""))
        if not complaint.startswith(complaints) or "Did you mean" in complaint:
            return None
    import shlex

    advice = advice if rest else advice.replace(" {words}", "")
    return "run " + advice.format(words=shlex.join(rest), line=shlex.quote(" ".join(rest)))


def help_screen() -> str:
    width = max(len(group.name) for group in GROUPS) + 1
    daily = (f"  {name:{width - 2}} {COMMANDS[name]}" for name in DAILY)
    groups = (f"{group.name + ':':{width}} {', '.join(group.commands)}" for group in GROUPS)
    return HELP.format(daily="\n".join(daily), groups="\n".join(groups))
