"""The page searches past sessions, and shows their words only as text."""

from tests.support.transcripts import Claude
from tests.ui.conftest import words


def test_a_search_leads_to_a_turn_and_a_line_to_its_author(page, repo, home):
    talk = Claude(home, "s1", repo.path).prompt("Print <script>one</script>")
    talk.tool("Write", {"file_path": str(repo / "src/app.py"), "content": "print(1)\n"})
    talk.shell("pytest").say("It prints.").write()

    found, turn = page.get("recall?q=print"), page.get("recall/turn?id=s1:1")

    assert "Request Print <script>one</script>" in words(found)
    assert "<script>one" not in found.text + turn.text
    assert "recall/turn?id=s1%3A1" in found.text
    assert "claude --resume s1" in words(turn)
    why = words(page.get("recall?why=src/app.py:1"))
    assert "A session wrote src/app.py:1" in why and "Check pytest ok" in why
    assert "No past turn matches" in words(page.get("recall?q=zeppelin"))
    assert page.get("recall/turn?id=none").status_code == 404
