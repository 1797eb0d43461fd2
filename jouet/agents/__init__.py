"""This package holds all that differs between coding agents. Nothing outside it names one.

An agent is a description in the top-level `hooks/` folder. One that needs code of its own also has
a package here. `Agent` joins the two, and imports each part only when asked, so that a hook stays
quick. `events` and `transcript` have the forms into which every agent is translated.
"""

from __future__ import annotations

import os
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Protocol

from jouet.agents.description import Description, Env, describe, described
from jouet.agents.hook_format import HookFormat
from jouet.base.places import Places

if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from pathlib import Path

    from jouet.agents.context_parts import Loader
    from jouet.agents.json_lines import Lines
    from jouet.agents.routes import Route
    from jouet.agents.settings import AgentSettings
    from jouet.agents.transcript import Header, Step

OWN_SESSION_VARIABLE = "JOUET_SESSION_ID"


class Reader(Protocol):
    """A module that reads one agent's transcripts."""

    def files(self, env: Env) -> Iterable[Path]:
        """List every file that may be one of this agent's transcripts."""

    def header(self, lines: Lines) -> Header | None:
        """Read only the first records. None if they are not in this agent's format."""

    def steps(self, lines: Lines, header: Header) -> Iterator[Step]:
        """Tell what happened. It holds little in memory, however long the transcript is."""


class Headless(Protocol):
    """A way to put one question to a model through a command-line program."""

    PROGRAM: str
    OWN_TOKENS: int
    """About what the program's own instructions add to a prompt."""
    ENVIRONMENT: dict[str, str]

    def arguments(self, folder: Path, env: Env) -> list[str]:
        """It will run in the empty `folder`. Files may be put there or beside it."""

    def answer(self, output: str) -> tuple[str, int]:
        """Return the model's reply, and the tokens used, or 0 if the program doesn't say."""


class Agent(Description):
    """An agent's description, and the code that goes with it. A part that it lacks is None."""

    @cached_property
    def format(self) -> HookFormat:
        match self.hook_format:
            case "common":
                return HookFormat(self)
            case "claude":
                from jouet.agents.claude.hook_format import ClaudeFormat

                return ClaudeFormat(self)
            case "codex":
                from jouet.agents.codex.hook_format import CodexFormat

                return CodexFormat(self)
            case "gemini":
                from jouet.agents.gemini.hook_format import GeminiFormat

                return GeminiFormat(self)
            case "cursor":
                from jouet.agents.cursor.hook_format import CursorFormat

                return CursorFormat(self)
        raise ValueError(f"{self.name} has an unknown hook format: {self.hook_format}")

    def settings(self, env: Env) -> AgentSettings:
        match self.name:
            case "claude":
                from jouet.agents.claude.settings import ClaudeSettings

                return ClaudeSettings(self, env)
            case "codex":
                from jouet.agents.codex.settings import CodexSettings

                return CodexSettings(self, env)
            case "gemini":
                from jouet.agents.gemini.settings import GeminiSettings

                return GeminiSettings(self, env)
            case "droid":
                from jouet.agents.droid.settings import DroidSettings

                return DroidSettings(self, env)
        from jouet.agents.settings import AgentSettings

        return AgentSettings(self, env)

    @property
    def transcripts(self) -> Reader | None:
        match self.name:
            case "claude":
                import jouet.agents.claude.transcript

                return jouet.agents.claude.transcript
            case "codex":
                import jouet.agents.codex.transcript

                return jouet.agents.codex.transcript
            case "gemini":
                import jouet.agents.gemini.transcript

                return jouet.agents.gemini.transcript
            case "cursor":
                import jouet.agents.cursor.transcript

                return jouet.agents.cursor.transcript
            case "qwen":
                import jouet.agents.qwen.transcript

                return jouet.agents.qwen.transcript
            case "copilot":
                import jouet.agents.copilot.transcript

                return jouet.agents.copilot.transcript
            case "pi":
                import jouet.agents.pi.transcript

                return jouet.agents.pi.transcript
            case "cline":
                import jouet.agents.cline.transcript

                return jouet.agents.cline.transcript
            case "opencode" | "kilo":
                from jouet.agents.opencode.transcript import Database

                return Database(self.name)
        return None

    def may_have_transcripts(self, env: Env) -> bool:
        in_data_folder = Places.of(env).data.parent / self.name
        return os.path.exists(self.folder(env)) or os.path.exists(in_data_folder)

    def last_prompt(self, transcript: Path) -> str | None:
        """Return what the user last typed in one of its transcripts."""
        from jouet.agents.json_lines import Lines
        from jouet.agents.transcript import Prompt

        reader = self.transcripts
        if not (reader and (header := reader.header(Lines(transcript)))):
            return None
        steps = reader.steps(Lines(transcript), header)
        typed = [step.text for step in steps if isinstance(step, Prompt)]
        return typed[-1] if typed else None

    @property
    def context(self) -> Loader | None:
        """What it puts into its prompts."""
        match self.name:
            case "claude":
                import jouet.agents.claude.prompt_parts

                return jouet.agents.claude.prompt_parts
            case "codex":
                import jouet.agents.codex.prompt_parts

                return jouet.agents.codex.prompt_parts
            case "gemini":
                import jouet.agents.gemini.prompt_parts

                return jouet.agents.gemini.prompt_parts
        return None

    @property
    def route(self) -> Route | None:
        """How its model calls are sent through the proxy."""
        match self.name:
            case "claude":
                import jouet.agents.claude.route

                return jouet.agents.claude.route
            case "codex":
                import jouet.agents.codex.route

                return jouet.agents.codex.route
        return None

    @property
    def turn_folder(self) -> Callable[[Any], str | None] | None:
        """A function that gives the folder which one record of its transcripts names."""
        return getattr(self.transcripts, "turn_folder", None)

    @property
    def headless(self) -> Headless | None:
        match self.name:
            case "claude":
                import jouet.agents.claude.headless

                return jouet.agents.claude.headless
            case "codex":
                import jouet.agents.codex.headless

                return jouet.agents.codex.headless
            case "gemini":
                import jouet.agents.gemini.headless

                return jouet.agents.gemini.headless
            case "cursor":
                import jouet.agents.cursor.headless

                return jouet.agents.cursor.headless
        return None


@cache
def get(name: str) -> Agent:
    if name not in described():
        raise ValueError(f"the agent must be one of {', '.join(names())}")
    return Agent(name, vars(describe(name)))


def find(name: str) -> Agent | None:
    """A session that came through `jouet record` may name an agent that jouet doesn't know."""
    return get(name) if name in described() else None


def every() -> list[Agent]:
    return sorted(map(get, described()), key=lambda agent: agent.rank)


def names() -> list[str]:
    return [agent.name for agent in every()]


@cache
def transcript_readers() -> dict[str, Reader]:
    """Return each agent's reader, and the one for sessions that came through `jouet record`."""
    from jouet.agents.recorded import transcript

    readers = {name: reader for name in described() if (reader := get(name).transcripts)}
    return readers | {"recorded": transcript}


def readers_with_files(env: Env) -> list[Reader]:
    """Leave out, and so never load, the readers of agents that have no folder for transcripts."""
    from jouet.agents.recorded import transcript

    used = (agent for agent in map(get, described()) if agent.may_have_transcripts(env))
    return [*(reader for agent in used if (reader := agent.transcripts)), transcript]


def context_of(name: str) -> Loader | None:
    agent = find(name)
    return agent.context if agent else None


def any_memory(env: Env) -> bool:
    files = (path for agent in every() for path, _ in agent.settings(env).memory_files())
    return any(map(os.path.isfile, files))


def session_variables() -> list[str]:
    return [OWN_SESSION_VARIABLE, *(name for agent in every() for name in agent.session_variables)]


def session_ids(env: Env) -> list[str]:
    """List the agent sessions that the environment says we run in, the surest first."""
    return list(filter(None, map(env.get, session_variables())))


def session_id(env: Env) -> str | None:
    return next(iter(session_ids(env)), None)


def running(env: Env) -> str | None:
    """Name the agent that the environment says we run in."""
    return next((each.name for each in every() if any(map(env.get, each.session_variables))), None)
