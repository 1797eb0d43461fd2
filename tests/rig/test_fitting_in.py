"""Each real agent starts quietly, and its subagents, worktrees and limits are respected."""

import pytest

from tests.setup.homes import save
from tests.setup.test_fitting_in import THEIR_HOOKS
from tests.support.notes import add_note, add_notes, sample_project, typed_note

LINE = "        return round_cents(net * (1 + tax_rate(self.country)))"
READ = {"read": "shop/cart.py"}
EDIT = {"edit": "shop/cart.py", "old": LINE, "new": f"{LINE}  # once"}


def only(name):
    return pytest.mark.parametrize("agent", [name], indirect=True)


@only("claude")
def test_a_handoff_is_filed_under_the_worktree_that_was_entered(agent, repo, jouet):
    jouet("setup", "claude", "--yes")

    agent.play(
        {"tool": "EnterWorktree", "input": {"name": "side"}},
        {"mcp": "jouet", "tool": "handoff", "input": {"note": "Half done."}},
    )

    handoffs = jouet("handoff", "--list", "--json").json["handoffs"]
    assert {one["branch"] for one in handoffs if one.get("note")} == {"worktree-side"}


@only("claude")
def test_a_subagent_and_then_its_parent_hear_of_a_rule(agent, repo, jouet):
    rule = add_note(sample_project(repo))
    jouet("setup", "claude", "--yes")
    task = {"description": "Edit", "prompt": "Do the edit.", "run_in_background": False}
    again = {"edit": "shop/cart.py", "old": "  # once", "new": "  # twice"}

    played = agent.play(
        {"tool": "Agent", "input": task}, READ, EDIT, {"say": "Edited."}, READ, again
    )

    requests = [str(request) for request in played.requests]
    subagent = [one for one in requests if "the agent that started you" in one][-1]
    assert subagent.count(rule.body) == requests[-1].count(rule.body) == 1
    assert "jouet pickup" in requests[-1] and "jouet pickup" not in subagent


@only("claude")
def test_doctor_knows_that_project_hooks_fire_in_a_linked_worktree(agent, repo, jouet):
    jouet("setup", "claude", "--project", "--yes")
    linked = repo.add_worktree("feature")

    assert "jouet is installed" in agent.play("true", cwd=linked.path).seen
    assert "claude\tinstalled\tfired" in jouet("doctor", cwd=linked).out


def test_long_notes_arrive_whole_and_readable(agent, repo, jouet):
    body = "Run it with 2>&1, and keep each total a List<int>. " * 30
    add_notes(sample_project(repo), [typed_note(f"Rule {n}", f"{body}End.") for n in range(16)])
    jouet("setup", agent.name, "--yes")

    seen = agent.play(READ, EDIT, env={"JOUET_NOTES_BUDGET_TOKENS": "50000"}).seen

    if agent.name == "gemini":
        assert "&lt; and &gt; stand for" in seen
        seen = seen.replace("&lt;", "<").replace("&gt;", ">")
    assert seen.count("## Rule") == seen.count(f"{body}End.") >= 5
    assert "notes left out" in seen


@only("codex")
def test_codex_starts_quietly_beside_hooks_in_its_config(agent, jouet):
    save(agent.home / ".codex/config.toml", THEIR_HOOKS["tables"])
    jouet("setup", "codex", "--yes")

    played = agent.play("jouet pickup", "jouet lookup cart", "git push --force")

    assert "loading hooks from both" not in played.out
    assert "MCP tool `handoff`" in played.seen and "force-push" in played.results[2]
    assert "no handoff" in played.results[0] and "read-only" not in "".join(played.results)


@only("gemini")
def test_gemini_starts_quietly_with_a_teams_setup_and_the_users(agent, jouet, tmp_path):
    jouet("setup", "gemini", "--project", "--yes")
    jouet("setup", "gemini", "--yes")

    played = agent.play("true")

    assert "jouet-handoff-project" in played.seen
    assert "conflict" not in played.out + (tmp_path / "played/stderr").read_text()
