"""Install the skill that teaches an agent to hand off and pick up."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from zlib import crc32

from jouet import agents
from jouet.agents.settings import OURS, AgentSettings
from jouet.base.errors import Precondition
from jouet.edits.changes import real_path
from jouet.setup.plan import Plan

NAME = "jouet-handoff"
NAME_IN_PROJECT = "jouet-handoff-project"
OUR_MARK = (
    "\n<!-- `jouet setup` replaces this file. Delete this line to keep your own version. -->\n"
)
# Of the files that setup wrote before it began to record their checksum.
UNRECORDED = (2385651492, 3672386623)


def text() -> str:
    return Path(__file__).with_suffix(".md").read_text("utf-8")


def place(agent: AgentSettings, project: Path | None, name: str | None = None) -> Path:
    return agent.path("skills", project) / (name or _name(agent, project)) / "SKILL.md"


def plan_refresh(plan: Plan, agent: AgentSettings) -> None:
    """Replace the user's copy only if it is just as setup wrote it."""
    path = place(agent, None)
    if crc32(plan.read(path).encode()) in (plan.marks(path).checksum or None, *UNRECORDED):
        plan_skill(plan, agent, None, wanted=True)


def plan_skill(plan: Plan, agent: AgentSettings, project: Path | None, *, wanted: bool) -> None:
    path, name = place(agent, project), _name(agent, project)
    if name != NAME:
        _write(plan, agent, place(agent, project, NAME), None)
    other = _other_place(agent, project)
    if not wanted:
        # Setup may have written the other one for an agent that is gone by now.
        for each in (path, other) if other and plan.marks(other).checksum else (path,):
            if not _is_used_by_another(plan, agent, project, each):
                _write(plan, agent, each, None)
    elif other and real_path(other) != real_path(path) and plan.read(other):
        if not _is_used_by_another(plan, agent, project, path):
            _write(plan, agent, path, None)
    else:
        _write(plan, agent, path, text().replace(NAME, name, 1) + OUR_MARK)


def plan_rename(plan: Plan, agent: AgentSettings, project: Path) -> None:
    """Give a project's copy its own name, if it still has that of the user's."""
    if agent.about.warns_of_same_skill and _is_ours(plan.read(place(agent, project, NAME))):
        plan_skill(plan, agent, project, wanted=True)


def _name(agent: AgentSettings, project: Path | None) -> str:
    """Any member of a team may have the skill in their home folder too."""
    return NAME_IN_PROJECT if project and agent.about.warns_of_same_skill else NAME


def _other_place(agent: AgentSettings, project: Path | None) -> Path | None:
    folder, top = agent.about.other_skills_folder, project or agent.folder.parent
    return top / folder / _name(agent, project) / "SKILL.md" if folder else None


def _is_used_by_another(plan: Plan, agent: AgentSettings, project: Path | None, path: Path) -> bool:
    """Several agents' folders of skills may be links to one."""
    for other in (each.settings(agent.env) for each in agents.every() if each.name != agent.name):
        places = filter(None, (place(other, project), _other_place(other, project)))
        if real_path(path) in map(real_path, places):
            with suppress(Precondition, OSError):
                if OURS.search(plan.read(other.file(project))):
                    return True
    return False


def _is_ours(present: str) -> bool:
    return OUR_MARK.strip() in present


def _write(plan: Plan, agent: AgentSettings, path: Path, new: str | None) -> None:
    present = plan.read(path)
    if present and not _is_ours(present):
        return
    plan.marks(path).checksum = crc32(new.encode()) if new else 0
    if new:
        plan.write(agent.name, path, new, "the handoff skill")
    elif present:
        plan.marks(path).created = True  # The mark says so, even if our notes were lost.
        plan.write(agent.name, path, "", "the handoff skill")
