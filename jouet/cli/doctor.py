"""Implement `jouet doctor`."""

from dataclasses import asdict

from jouet.base.caller import Caller
from jouet.base.text import ago, code, count, printable
from jouet.cli.output import Table, show, warn
from jouet.setup.doctor import Agent, examine_with_store
from jouet.setup.git_hooks import Status
from jouet.setup.launcher import THIS_INSTALL
from jouet.setup.problems import Problem

CLIENTS = {
    "native": "Hook client: native.",
    "python": "Hook client: Python. Install jouet again with a C compiler for faster hooks.",
}


def doctor() -> None:
    """Check the hooks, rules and settings. Exits 1 if something needs attention."""
    # Settings that are wrong are something to report here, not a reason to stop.
    caller = Caller.this_process().serve()
    report, mended = examine_with_store(caller)
    warn(*map(_line, mended))
    now = caller.clock()
    agents = [(agent.name, _state(agent), _fired(agent, now)) for agent in report.agents]
    faults = [(ago(now - one.at), one.agent, one.event, one.message) for one in report.faults]
    rows = {
        "problems": [problem._asdict() for problem in report.problems],
        "faults": [fault._asdict() for fault in report.faults],
    }
    show(
        asdict(report) | rows | {"hook_client": THIS_INSTALL.hook_client},
        Table(("Agent", "Hooks", "Last fired"), agents),
        CLIENTS[THIS_INSTALL.hook_client],
        _mcp(report.agents),
        _git(report.git_hooks),
        "\n".join(map(_line, report.problems)) or "Nothing needs attention.",
        Table(("When", "Agent", "Event", "Fault"), faults),
        f"and {count(report.more_faults, 'earlier fault')}" if report.more_faults else "",
        exit_code=1 if report.problems else 0,
    )


def _state(agent: Agent) -> str:
    return "installed" if agent.installed else "not installed" if agent.found else "agent not found"


def _mcp(agents: list[Agent]) -> str:
    if lacking := [
        agent.name for agent in agents if agent.installed and agent.found and not agent.mcp
    ]:
        return f"MCP server: not registered in {', '.join(lacking)}; `jouet setup` adds it."
    return "MCP server: registered." if any(agent.mcp for agent in agents) else ""


def _git(status: Status | None) -> str:
    if status is None:
        return ""
    optional = "not installed; `jouet setup --git` adds them"
    return f"Git hooks: {'installed' if status.installed else optional}."


def _fired(agent: Agent, now: float) -> str:
    if agent.last_fired is None:
        return "never fired" if agent.installed else ""
    return f"fired {ago(now - agent.last_fired)}"


def _line(problem: Problem) -> str:
    about = f"{problem.agent}: " if problem.agent else ""
    return f"{about}{printable(problem.message)}: {code(problem.fix)}"
