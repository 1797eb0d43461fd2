"""Find mistakes, such as an unknown tool, that leave a well-formed rule unable to fire."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import get_args

from jouet import agents
from jouet.agents.events import Tool
from jouet.base.text import printable
from jouet.rules.rule import Match, Rule

KINDS: tuple[Tool, ...] = get_args(Tool)
SYNONYMS = {"bash": "shell", "write": "edit"}
"""What people write for a kind. Where an agent has a tool of that name, it is of that kind."""
MCP_PREFIXES = ("mcp_", "MCP:")
# The other tools whose names are one word in lower case, which is otherwise a sign of a mistake.
PLAIN_NAMES = ("glob", "exec", "wait", "js", "search")


@cache
def known() -> dict[str, Tool]:
    """The kind of each name that stands for a kind, or for an agent's shell, read or edit tool."""
    found: dict[str, Tool] = {kind: kind for kind in KINDS}
    for agent in agents.every():
        found.update(agent.tools)
    return found


def kind_of(name: str) -> Tool:
    if name in KINDS:
        return name  # This spares a hook the import of every agent's dialect.
    return known().get(name) or ("mcp" if name.startswith(MCP_PREFIXES) else "other")


def may_be_shell(pattern: str) -> bool:
    """Whether an entry of a matcher's `tool` can match a call that has a command line."""
    from fnmatch import fnmatchcase

    if pattern in KINDS:
        return pattern == "shell"
    shells = (name for name, kind in known().items() if kind == "shell")
    sometimes = (name for agent in agents.every() for name in agent.background_tools)
    return any(fnmatchcase(name, pattern) for name in (*shells, *sometimes))


Mistake = tuple[str, str]
"""The key that is wrong, and why."""

ESCAPES = {"\b": r"\b", "\f": r"\f", "\t": r"\t", "\n": r"\n", "\r": r"\r"}
MAY_SPAN_LINES = ("text", "unless_text", "args", "unless_args")
ABOUT_COMMANDS = (
    *("command", "unless_command", "with_", "check"),
    *("flags", "unless_flags", "exact_flags", "args", "unless_args"),
    *("deletes", "query", "sets", "shown", "unparsed"),
)


def in_rule(rule: Rule) -> Iterator[Mistake]:
    shown = "\n".join(example.command or "" for example in rule.examples if example.fires)
    for match in rule.match:
        yield from _control_characters(match)
        yield from _tools(match)
        yield from _phrases(match, shown)
        yield from _patterns(match)
        yield from _contradictions(match)


def unknown_tool(name: str) -> str | None:
    """Why no call can be of this tool, where that is sure. Agents keep adding tools."""
    advice = None if name in KINDS else _not_a_tool(name)
    return advice and f"no agent has a tool `{printable(name)}`; {advice}"


def _control_characters(match: Match) -> Iterator[Mistake]:
    for field, values in match._asdict().items():
        key = field.rstrip("_")
        allowed = "\t\n\r" if key in MAY_SPAN_LINES else ""
        for char in "".join(values if isinstance(values, tuple) else ()):
            if (char < " " or char == "\x7f") and char not in allowed:
                escape = ESCAPES.get(char) or rf"\u{ord(char):04x}"
                cause = f"in double quotes, TOML reads {escape} as a control character"
                yield key, f"`{key}` can't match: {cause}; use single quotes"


def _tools(match: Match) -> Iterator[Mistake]:
    yield from (("tool", cause) for cause in map(unknown_tool, match.tool) if cause)
    if match.tool and not any(map(may_be_shell, match.tool)):
        for field in ABOUT_COMMANDS:
            if getattr(match, field) != Match._field_defaults[field]:
                key, tool = field.rstrip("_"), match.tool[0]
                yield key, f"`{key}` is about shell commands, and `{tool}` runs none; use `text`"


def _not_a_tool(name: str) -> str | None:
    from difflib import get_close_matches

    if name in known() or name in PLAIN_NAMES or name.startswith("MCP:"):
        return None
    if re.search(r"[\s|,(){}^$\\]|\.[*+]", name):
        return 'give one name or glob, or a list such as ["Edit", "mcp__db__*"]'
    if re.search(r"[*?\[]", name):
        return None
    if name.startswith("mcp__") and name.count("__") == 1:
        return f"for every tool of that server, write `{name}__*`"
    by_lower_case = {known.lower(): known for known in (*reversed(known()), *KINDS)}
    shuffled = [known for known in by_lower_case if sorted(known) == sorted(name.lower())]
    if close := shuffled or get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.85):
        return f"did you mean `{by_lower_case[close[0]]}`?"
    if name.isalpha() and name.islower():
        return f"use one of {', '.join(KINDS)}, or the name as the agent spells it"
    return None


def _phrases(match: Match, shown: str) -> Iterator[Mistake]:
    for key, phrases in (("command", match.command), ("with", match.with_)):
        # An example can show that an odd word is meant as it stands, as in `git add *`.
        for phrase in (phrase for phrase in phrases if phrase not in shown):
            if re.search(r"[|;&<>]|, |^\S*,|^\w+=", phrase):
                advice = "list alternatives, and use `with` or `text` for the rest of a line"
                yield (
                    key,
                    f"`{key}` takes one program and its first words, not `{phrase}`; {advice}",
                )
            elif re.search(r"[*?^\\]|\$$", phrase):
                advice = "it matches whatever follows, and `args` takes globs"
                yield key, f"`{key}` takes plain words, not the pattern `{phrase}`; {advice}"


def _patterns(match: Match) -> Iterator[Mistake]:
    for path in (*match.paths, *match.writes, *match.reveals):
        if re.search(r"\\|^[!^]|\$$|(?:^|/)\.\./", path):
            advice = "it takes globs such as `src/*.py`, from the top of the worktree"
            yield "paths", f"`paths` can't match `{path}`; {advice}"
    for flag in match.flags:
        if not flag.strip("-") or re.search(r"[*?|,]", flag.partition("=")[0].replace("-?", "")):
            yield "flags", f"`flags` takes whole flags such as -f or --force, not `{flag}`"
    for pattern in match.text:
        if found := re.search(r"(?<!\\)\[\^?\[:[a-z]+:\]\]?", pattern):
            advice = r"write \s, \d, \w or a range such as [a-z]"
            yield "text", f"`text` is a Python regular expression, which lacks {found[0]}; {advice}"


def _contradictions(match: Match) -> Iterator[Mistake]:
    def rules_out(unless: str, key: str) -> Mistake:
        return unless, f"`{unless}` rules out everything that `{key}` asks for"

    excepted = tuple(f"{phrase} " for phrase in match.unless_command)
    if match.command and all(f"{phrase} ".startswith(excepted) for phrase in match.command):
        yield rules_out("unless_command", "command")
    if match.flags and {*match.flags} <= {*match.unless_flags}:
        yield rules_out("unless_flags", "flags")
    if {*(match.exact_flags or ())} & {*match.unless_flags}:
        yield rules_out("unless_flags", "exact_flags")
    if match.flags and match.exact_flags == ():
        yield rules_out("exact_flags", "flags")
    if match.args and ("*" in match.unless_args or {*match.args} <= {*match.unless_args}):
        yield rules_out("unless_args", "args")
