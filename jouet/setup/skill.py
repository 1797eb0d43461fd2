"""The skill that teaches an agent to hand off and pick up, and its place in setup's plan."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.wiring import Wiring
from jouet.setup.plan import Plan

NAME = "jouet-handoff"
OUR_MARK = (
    "\n<!-- `jouet setup` replaces this file. Delete this line to keep your own version. -->\n"
)


def text() -> str:
    return Path(__file__).with_suffix(".md").read_text("utf-8")


def plan_skill(plan: Plan, agent: Wiring, project: Path | None, *, wanted: bool) -> None:
    path = agent.file(project).parent / "skills" / NAME / "SKILL.md"
    present = plan.read(path)
    if present and OUR_MARK.strip() not in present:
        return
    if wanted:
        plan.write(agent.name, path, text() + OUR_MARK, "the handoff skill")
    elif present:
        plan.marks(path).created = True  # The mark says so, even if our notes were lost.
        plan.write(agent.name, path, "", "the handoff skill")
