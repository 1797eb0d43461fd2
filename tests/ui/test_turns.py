"""Turns on the page."""

from tests.ui.conftest import words
from tests.undo.turns import Agent, by_hand, turns


def test_the_timeline_leads_to_each_turn_with_its_diff(page, repo):
    assert "No turns yet" in words(page.get("turns"))
    with Agent(repo).turn("Say <b>bye</b>") as agent:
        agent.write("README.md", "<script>bye</script>\n")
        by_hand(repo, "echo mine > notes")
    id = turns(repo)[0].id

    timeline, turn = page.get("turns"), page.get(f"turns/{id}")

    assert "Say <b>bye</b> just now claude 1 file +1 -1 1 unexplained" in words(timeline)
    assert f"turns/{id}" in timeline.text
    own, others = words(turn).split("Other changes")
    assert "-hello +<script>bye</script>" in own and "+mine" in others
    assert page.get("turns/none").status_code == 404
