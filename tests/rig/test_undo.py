"""Undoing a real agent's turn."""

from tests.undo.turns import files

LINES = "".join(f"line {n}\n" for n in range(12))


def test_a_turn_is_undone_byte_for_byte_and_a_later_edit_stays(agent, repo, jouet):
    repo.commit({".gitignore": "local.cfg\n", "long.txt": LINES, "old.txt": "old\n"})
    repo.write({"scratch/deep/idea.py": "idea\n", "local.cfg": "port = 1\n"})
    (repo / "local.cfg").chmod(0o600)
    jouet("setup", agent.name, "--yes")
    before = files(repo)

    agent.play(
        {"read": "long.txt"},
        {"edit": "long.txt", "old": "line 0", "new": "first"},
        "sed -i s/hello/bye/ README.md",
        "rm -r scratch",
        "rm local.cfg",
        "mv old.txt new.txt",
    )
    assert set(files(repo)) ^ set(before) == {
        *("scratch/deep/idea.py", "local.cfg", "old.txt", "new.txt")
    }
    with (repo / "long.txt").open("a") as by_hand:
        by_hand.write("mine\n")

    [turn] = jouet("undo", "--list", "--json").json["turns"]
    assert (turn["agent"], turn["request"]) == (agent.name, "Get to work.")
    assert len(turn["files"]) == 6 and "unfinished" not in turn
    jouet("undo", "--yes")

    assert files(repo) == before | {"long.txt": (before["long.txt"][0], f"{LINES}mine\n".encode())}
