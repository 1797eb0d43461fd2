"""Install the files that an agent needs beside its list of hooks, such as a script to run them.

Each is jouet's as a whole. A file of that name which is someone else's is left alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from zlib import crc32

from jouet.agents.description import DATA
from jouet.agents.settings import AgentSettings
from jouet.base.errors import Precondition
from jouet.setup.plan import Plan

OUR_MARK = "`jouet setup` replaces this file"
SUMMARY = "the file that loads the hooks"


def wanted(agent: AgentSettings, project: Path | None) -> dict[Path, str]:
    return {
        agent.path(name, project): "\n".join(Path(DATA, part).read_text("utf-8") for part in parts)
        for name, parts in agent.about.companion_files.items()
    }


def outdated(plan: Plan, agent: AgentSettings, project: Path | None) -> Iterator[Path]:
    return (path for path, text in wanted(agent, project).items() if plan.read(path) != text)


def plan_install(plan: Plan, agent: AgentSettings, project: Path | None) -> None:
    for path, text in wanted(agent, project).items():
        if (present := plan.read(path)) and OUR_MARK not in present:
            hint = "rename it and run this again"
            raise Precondition(f"{path} is not jouet's, but jouet needs that name", hint=hint)
        _write(plan, agent, path, text)


def plan_uninstall(plan: Plan, agent: AgentSettings, project: Path | None) -> None:
    for path in wanted(agent, project):
        if OUR_MARK in plan.read(path):
            plan.marks(path).created = True  # The mark says so, even if our notes were lost.
            _write(plan, agent, path, "")


def plan_refresh(plan: Plan, agent: AgentSettings) -> None:
    """Replace each of the user's files only if it is just as setup wrote it."""
    for path, text in wanted(agent, None).items():
        present = plan.read(path)
        if present and crc32(present.encode()) == plan.marks(path).checksum:
            _write(plan, agent, path, text)


def _write(plan: Plan, agent: AgentSettings, path: Path, text: str) -> None:
    plan.marks(path).checksum = crc32(text.encode())
    plan.write(agent.name, path, text, SUMMARY, executable=text.startswith("#!"))
