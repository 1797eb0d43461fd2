"""Each real agent's model uses the server that `jouet setup` registered."""

from jouet.wind.notebook import Notebook
from tests.support.notes import add_note, caller_in, sample_project
from tests.wind.test_notebook import rule

REQUEST = "Why does Cart.total in shop/cart.py round only once?"
REFUSALS = {"claude": "requires permission", "codex": "approval", "gemini": "not found"}


def call(tool, **arguments):
    return {"mcp": "jouet", "tool": tool, "input": arguments}


def test_the_model_orients_and_hands_off(agent, repo, jouet, tmp_path):
    note = add_note(sample_project(repo))
    jouet("setup", agent.name, "--yes")
    config = tmp_path / "moved/jouet/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text("[broken")

    played = agent.play(
        call("orient", request=REQUEST), "jouet handoff --no-pr", call("handoff", note="Half done.")
    )
    moved = agent.play(call("pickup"), env={"XDG_CONFIG_HOME": tmp_path / "moved"})

    assert note.id in played.results[0] and "only the result is rounded" in played.results[0]
    if agent.name == "codex":
        assert "read-only" in played.results[1] and "MCP tool" in played.results[1]
    assert "Saved as" in played.results[2]
    handoffs = jouet("handoff", "--list", "--json").json["handoffs"]
    (written,) = [handoff for handoff in handoffs if handoff.get("note") == "Half done."]
    assert "processes" not in written
    assert str(config) in moved.results[0]


def test_a_projects_server_works_in_a_linked_worktree(agent, repo, jouet):
    note = add_note(sample_project(repo))
    jouet("setup", agent.name, "--project", "--yes")
    repo.git("add", "--all")
    repo.git("commit", "--allow-empty", "--message", "Set up jouet")

    played = agent.play(call("lookup", query=note.id), cwd=repo.add_worktree("feature").path)

    assert "only the result is rounded" in played.results[0]


def test_adopting_waits_for_the_user(agent, repo, jouet):
    jouet("setup", agent.name, "--yes")
    notebook = Notebook(caller_in(repo))
    notebook.add([rule("frobnicate")])

    # Approving, for Gemini CLI, is the mode that never asks.
    adopt = call("wind_note", id="n1", action="adopt")
    played = agent.play(adopt, approve=agent.name != "gemini")

    assert REFUSALS[agent.name] in played.results[0]
    assert Notebook(caller_in(repo)).get("n1").state == "pending"
