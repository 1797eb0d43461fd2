"""Turns, hand edits and undos in a seeded random order, and an undo killed at each step."""

import os
import random
import signal
from itertools import count
from pathlib import Path

import pytest

from jouet.base.errors import NotFound, Precondition
from jouet.undo.timeline import Timeline
from tests.support.work import checkout
from tests.undo.turns import by_hand, faults, files, state, turns, undo

NAMES = ("a", "b", "d/c", "d/e", "new", "x.local")
SEEDS = int(os.environ.get("UNDO_SEEDS", "3"))


def marks(folder):
    return {line for _, data in files(folder).values() for line in data.split()}


def recoverable(repo):
    """The lines on disk, and those that some turn has as they were before it."""
    timeline, found = Timeline(checkout(repo)), marks(repo)
    for turn in timeline.here():
        changeset = timeline.changeset(turn)
        for item in changeset.before.items:
            found.update((changeset.content(item) or b"").split())
    return found


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_order_of_turns_edits_and_undos_loses_a_line(repo, agent, seed):
    chance, numbers = random.Random(seed), count()
    start = {name: "".join(f"{name}-{n}\n" for n in range(6)) for name in NAMES[:4]}
    repo.commit({**start, ".gitignore": "*.local\n"})
    ever, mine = marks(repo), set()

    def add_line(who):
        name, mark = chance.choice(NAMES), f"{who}-{next(numbers)}"
        if (repo / name).exists() and chance.random() < 0.5:
            return mark, f"sed -i '1i {mark}' {name}"
        return mark, f"mkdir -p d; echo {mark} >> {name}"

    def edit_by_hand():
        mark, command = add_line("hand")
        by_hand(repo, command)
        mine.add(mark.encode())

    def act():
        name, other = chance.sample(NAMES, 2)
        harms = (f"rm -f {name}", "rm -rf d", f"mv {name} {other}", "git add -A")
        command = chance.choice([add_line("agent")[1]] * 3 + [*harms])
        agent.run(f"{command} || true")

    for _ in range(16):
        before, roll = state(repo), chance.random()
        if roll < 0.45:
            with agent.turn():
                for _ in range(chance.randint(1, 3)):
                    act()
                is_shared = chance.random() < 0.3
                if is_shared:
                    edit_by_hand()
            if not is_shared and state(repo) != before and chance.random() < 0.5:
                ever |= marks(repo)
                undo(repo)
                assert state(repo) == before
        elif roll < 0.65:
            edit_by_hand()
        elif listed := turns(repo):
            chosen, held = chance.choice(listed), marks(repo) & mine
            try:
                done = undo(repo, chosen.id)
            except (Precondition, NotFound):
                assert state(repo) == before
            else:
                # Taking back an undo does again what the agent did, which may have been to delete.
                assert chosen.undoes or held <= marks(repo)
                if chance.random() < 0.5:
                    undo(repo, done.id)
                    assert state(repo) == before
        ever |= marks(repo)
        assert ever <= recoverable(repo)
    assert not faults()


def test_an_undo_that_is_killed_at_any_rename_loses_nothing_and_can_be_finished(repo, agent):
    lines = "".join(f"{n}\n" for n in range(9))
    repo.write({"long": lines, "draft": "mine\n"})
    with agent.turn():
        agent.run("sed -i 1d long; rm draft; echo new > new; git add new")
    by_hand(repo, "echo later >> long")
    id, now = turns(repo)[0].id, state(repo)

    for step in count():
        if (child := os.fork()) == 0:
            die_at_rename(step, lambda: undo(repo, id))
        was_killed = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        if not was_killed:
            break
        killed = turns(repo)[0]
        assert killed.unfinished and b"later" in marks(repo)
        undo(repo, killed.id)
        assert state(repo) == now

    assert step > 3
    assert (repo / "long").read_text() == lines + "later\n" and (repo / "draft").exists()


def die_at_rename(step, work):
    rename, steps = Path.rename, count()

    def rename_or_die(path, target):
        if next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
        return rename(path, target)

    Path.rename = rename_or_die
    try:
        work()
    finally:
        os._exit(0)
