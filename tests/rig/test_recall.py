"""What the real agents did can be recalled, and each line traced to its turn."""

import shutil


def test_why_names_the_turn_after_a_rebase_and_a_squash(agent, repo, jouet, home):
    jouet("setup", agent.name, "--yes")
    repo.commit({"cart.py": "rate = 1\ndiscount = 0\n"})
    repo.git("switch", "-qc", "feature")
    played = agent.play(
        {"read": "cart.py"},
        {"edit": "cart.py", "old": "rate = 1", "new": "rate = load_rate()"},
        {"say": "The rate is loaded now."},
        {"prompt": "Grant a seasonal discount."},
        "sed -i 's/= 0/= seasonal()/' cart.py",
        {"say": "Granted."},
    )
    repo.git("commit", "-qam", "Load the rate")
    repo.commit({"cart.py": (repo / "cart.py").read_text() + "shipping = by_hand()\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"README.md": "moved on\n"})
    repo.git("rebase", "-q", "main", "feature")

    def authors(subject):
        found = jouet("why", subject, "--json").json["authors"]
        return sorted((one["turn"]["id"], one["sureness"]) for one in found)

    first, second = ((f"{played.session}:{turn}", "certain") for turn in (1, 2))
    assert [authors(f"cart.py:{line}") for line in (1, 2, 3)] == [[first], [second], []]

    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-qm", "Squashed")
    repo.git("branch", "-qD", "feature")
    assert [authors(f"cart.py:{line}") for line in (1, 2, 3)] == [[first], [second], []]
    assert authors("HEAD") == [first, second]

    asked = agent.play("jouet recall seasonal discount", "jouet why cart.py:2").results
    assert all(f"## {second[0]}" in result for result in asked), asked

    for folder in (f".{agent.name}", ".cache/jouet"):
        shutil.rmtree(home / folder)
    hit = jouet("recall", "grant a discount", "--json").json["hits"][0]
    assert (hit["id"], hit["branch"], hit["outcome"]) == (second[0], "feature", "Granted.")
