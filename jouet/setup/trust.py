"""Planning the record of an agent that runs only the hooks which its user has reviewed."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.wiring import Handler, Wiring, dig
from jouet.setup.entries import Entries
from jouet.setup.plan import Plan
from jouet.splice import tomltext
from jouet.text import count


def carry(plan: Plan, entries: Entries, before: list[Handler]) -> None:
    """Drop the trust of hooks that went, and move that of hooks which moved. It grants nothing."""
    record = entries.agent.trust
    if not record or before == entries.handlers():
        return
    text = plan.read(record.path)
    config = tomltext.parse(text, record.path)
    edits = record.carried(config, entries.path, before, entries.handlers())
    summary = "forget the hooks that go, and keep the trust of the others"
    plan.write(entries.agent.name, record.path, tomltext.edit(text, record.path, edits), summary)


def ask(plan: Plan, entries: Entries, root: Path | None) -> None:
    agent, record = entries.agent, entries.agent.trust
    if not record:
        return
    text = plan.read(record.path)
    config = tomltext.parse(text, record.path)
    edits = record.granted(config, entries.path, entries.ours())
    subjects = [f"jouet's {count(len(edits), 'hook')}"] if edits else []
    if root:
        table, trusted = record.project(root)
        # A project that the user chose not to trust stays that way.
        if not dig(config, *table):
            edits[table] = trusted
            subjects.append("this project")
            plan.marks(record.path).added.append(str(root))
        elif not trusted.items() <= dict(dig(config, *table)).items():
            plan.notes.append(f"{agent.title}: no hook runs here until you trust this project")
    subject = " and ".join(subjects)
    question = f"Mark {subject} as trusted in {agent.title}?"
    text = tomltext.edit(text, record.path, edits)
    plan.write(agent.name, record.path, text, f"trust {subject}", question)


def withdraw(plan: Plan, agent: Wiring, root: Path) -> None:
    """Take back a project's trust, if it was setup that gave it."""
    record = agent.trust
    if not record or str(root) not in plan.marks(record.path).added:
        return
    plan.marks(record.path).added.remove(str(root))
    text = plan.read(record.path)
    table, trusted = record.project(root)
    if dig(tomltext.parse(text, record.path), *table) == trusted:
        text = tomltext.edit(text, record.path, {table: None})
        plan.write(agent.name, record.path, text, "stop trusting this project")
