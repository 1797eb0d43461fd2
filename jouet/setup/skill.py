"""Install the skill that teaches an agent to hand off and pick up."""

from __future__ import annotations

from pathlib import Path
from zlib import crc32

from jouet.agents.settings import AgentSettings
from jouet.setup.plan import Plan

NAME = "jouet-handoff"
OUR_MARK = (
    "\n<!-- `jouet setup` replaces this file. Delete this line to keep your own version. -->\n"
)
# Of the files that setup wrote before it began to record their checksum.
UNRECORDED = (2385651492, 3672386623)


def text() -> str:
    return Path(__file__).with_suffix(".md").read_text("utf-8")


def place(agent: AgentSettings, project: Path | None) -> Path:
    return agent.file(project).parent / "skills" / NAME / "SKILL.md"


def plan_refresh(plan: Plan, agent: AgentSettings) -> None:
    """Replace the user's copy only if it is just as setup wrote it."""
    path = place(agent, None)
    if crc32(plan.read(path).encode()) in (plan.marks(path).checksum or None, *UNRECORDED):
        plan_skill(plan, agent, None, wanted=True)


def plan_skill(plan: Plan, agent: AgentSettings, project: Path | None, *, wanted: bool) -> None:
    path = place(agent, project)
    present = plan.read(path)
    if present and OUR_MARK.strip() not in present:
        return
    plan.marks(path).checksum = crc32((text() + OUR_MARK).encode()) if wanted else 0
    if wanted:
        plan.write(agent.name, path, text() + OUR_MARK, "the handoff skill")
    elif present:
        plan.marks(path).created = True  # The mark says so, even if our notes were lost.
        plan.write(agent.name, path, "", "the handoff skill")
