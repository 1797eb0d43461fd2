"""Cuts can be reverted in any order, and the file is then as it was."""

import os
import random
from itertools import permutations

import pytest

from jouet.base.caller import Caller
from jouet.context import actions, shortening
from jouet.edits import instruction_sections
from tests.context.test_actions import LOCAL, apply, part, put, revert, section

GUIDE = "## Staging\ns\n\n### Resetting\nr\n\n## Production\np\n\n## Contacts\nc\n"
HEADINGS = ("# A", "## A", "## B", "### C", "D\n---", "# A (2)")
BODIES = ("", "Same words here.\n", "Same words here.\n\n", "```\n# code\n```\nMore of it.\n\n\n")
SETTINGS = (
    "{}",
    '{"permissions": {"deny": []}}\n',
    '{\r\n\t"skillOverrides": {},\r\n\t"a": 1\r\n}',
)


@pytest.fixture
def caller(tmp_path):
    return Caller(tmp_path, dict(os.environ), os.getpid())


def random_guide(chance):
    sections = [f"{chance.choice(HEADINGS)}\n{chance.choice(BODIES)}" for _ in range(7)]
    text = chance.choice(["", "\ufeff", "Intro.\n\n", "---\na: b\n---\n"]) + "".join(sections)
    return chance.choice([text, text.rstrip(), text.replace("\n", "\r\n")])


def random_cut(caller, path, chance):
    if chance.random() < 0.25:
        kind, name = chance.choice(["tool", "skill"]), f"Spare{chance.getrandbits(32)}"
        return apply(caller, part(caller, "claude", kind, name))
    present = instruction_sections.split(path.read_bytes().decode())
    if not present:
        return None
    chosen = chance.sample(present, min(chance.randint(1, 2), len(present)))
    action = chance.choice(["remove", "shorten"])
    for one in chosen if action == "shorten" else ():
        reply = one.text.strip().splitlines()[0] + f"\n{chance.randrange(3)}"
        put(shortening._place(caller, shortening._plain(one.text)), reply)
    return apply(caller, *(section(path, one.title) for one in chosen), action=action)


@pytest.mark.parametrize("seed", range(30))
def test_random_cuts_reverted_in_random_order_give_the_bytes_back(caller, seed):
    chance = random.Random(seed)
    guide, settings = put(caller.cwd / "CLAUDE.md", random_guide(chance)), caller.cwd / LOCAL
    if chance.random() < 0.7:
        put(settings, chance.choice(SETTINGS))

    def contents():
        return guide.read_bytes(), settings.exists() and settings.read_bytes()

    original, standing = contents(), []
    for _ in range(8):
        if standing and chance.random() < 0.2:
            revert(caller, standing.pop(chance.randrange(len(standing))))
        elif decision := random_cut(caller, guide, chance):
            standing.append(decision)
    chance.shuffle(standing)
    for decision in standing:
        revert(caller, decision)

    assert contents() == original


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_sections_keep_their_order_in_a_file_that_was_edited_too(caller, order):
    path = put(caller.cwd / "CLAUDE.md", GUIDE)
    titles = ("Production", "Resetting", "Staging")
    made = [apply(caller, section(path, title), action="remove") for title in titles]
    put(path, path.read_text() + "Added.\n")

    for at in order:
        assert f"# {titles[at]}" in actions.revert_preview(caller, made[at].number).diff
        revert(caller, made[at])
        assert f"# {titles[at]}" in path.read_text()

    assert path.read_text() == GUIDE + "Added.\n"
