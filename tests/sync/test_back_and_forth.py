"""Work that goes to another machine, is carried on there, and comes back."""

import re
import sys

import pytest

from jouet.base import hook_log
from jouet.base.errors import Precondition
from jouet.handoff.pickup import pick_up
from jouet.handoff.write import Request, hand_off, hand_off_unasked
from jouet.sync import enabling, run, saved_work
from tests.support.sandbox import run as run_command
from tests.sync.machines import Machine
from tests.sync.test_unpushed_work import TOKEN, state, sync

LINES = "".join(f"line {n}\n" for n in range(9))
KILLED = """
import os
from jouet.cli import app
from jouet.handoff import restoring
restoring._move = lambda *_: os.kill(os.getpid(), 9)
app.run(["pickup", "--restore"])
"""


def send(sender, receiver, note=None):
    hand_off(sender.checkout, Request(note=note, with_changes=True, pr=False))
    sync(sender, receiver)


def share(*machines):
    for machine in machines:
        enabling.to_remote(machine.checkout, "origin", ["handoffs", "receipts"])


@pytest.fixture
def moved(laptop, desktop):
    """The desktop has restored the laptop's work, and changed the same lines again."""
    share(laptop, desktop)
    laptop.repo.write({"README.md": LINES + "laptop\n", "new.txt": LINES + "laptop\n", "tmp": "t"})
    send(laptop, desktop, "laptop 2")
    pick_up(desktop.checkout, restore=True)
    desktop.repo.write({"README.md": LINES + "desktop\n", "new.txt": LINES + "desktop\n"})


@pytest.mark.parametrize("then", [(), ("add", "."), ("commit", "-am", "Go on"), ("clean", "-f")])
def test_work_comes_back_and_goes_out_again(moved, laptop, desktop, then):
    if then:
        desktop.repo.git(*then)
    send(desktop, laptop)

    warnings = pick_up(laptop.checkout, restore=True).warnings

    assert state(laptop.repo) == state(desktop.repo)
    assert any("new.txt, tmp gave way" in line for line in warnings) == ("clean" in then)
    laptop.repo.write({"README.md": LINES + "laptop again\n"})
    send(laptop, desktop)
    pick_up(desktop.checkout, restore=True)
    assert state(desktop.repo) == state(laptop.repo)


def test_edits_made_meanwhile_are_merged(moved, laptop, desktop):
    (desktop.repo.path / "tmp").unlink()
    send(desktop, laptop)
    mine = "first\n" + LINES
    laptop.repo.write({"README.md": mine + "laptop\n", "new.txt": mine + "laptop\n", "tmp": "u"})

    assert pick_up(laptop.checkout, restore=True).restored.merged == ("README.md", "new.txt")

    files = state(laptop.repo)[0]
    assert files["README.md"] == files["new.txt"] == f"{mine}desktop\n".encode()
    assert files["tmp"] == b"u"


def test_an_edit_that_conflicts_stops_all_of_it(moved, laptop, desktop):
    desktop.repo.git("commit", "-am", "Go on")
    (desktop.repo.path / "tmp").unlink()
    send(desktop, laptop)
    laptop.repo.write({"new.txt": LINES + "laptop, later\n"})
    before = state(laptop.repo)

    with pytest.raises(Precondition, match=r"new\.txt"):
        pick_up(laptop.checkout, restore=True)

    assert state(laptop.repo) == before


def test_work_that_was_discarded_here_comes_back_whole(moved, laptop, desktop):
    send(desktop, laptop)
    laptop.repo.git("stash", "--include-untracked")

    pick_up(laptop.checkout, restore=True)

    assert state(laptop.repo) == state(desktop.repo)


@pytest.fixture
def tracked(laptop, desktop):
    """The laptop's work is an edit to the first line of a tracked file."""
    share(laptop, desktop)
    laptop.repo.commit({"a": LINES, "b": LINES})
    laptop.repo.git("push")
    desktop.repo.git("pull")
    laptop.repo.write({"a": "laptop\n" + LINES})
    send(laptop, desktop)
    pick_up(desktop.checkout, restore=True)


@pytest.mark.parametrize("is_committed", [False, True])
def test_work_that_was_discarded_comes_back_into_a_file_changed_since(
    tracked, laptop, desktop, is_committed
):
    theirs = "laptop\n" + LINES.replace("line 4", "desktop")
    desktop.repo.write({"a": theirs})
    send(desktop, laptop)
    (laptop.repo.commit if is_committed else laptop.repo.write)({"a": LINES + "hotfix\n"})

    pick_up(laptop.checkout, restore=True)

    assert (laptop.repo / "a").read_text() == theirs + "hotfix\n"


def test_work_that_gives_way_is_saved_and_named(tracked, laptop, desktop):
    desktop.repo.commit({"a": LINES + "hotfix\n"})
    send(desktop, laptop)

    (warning,) = pick_up(laptop.checkout, restore=True).warnings
    laptop.jouet("snapshots", "restore")

    assert "changes to a gave way" in warning
    assert (laptop.repo / "a").read_text() == f"laptop\n{LINES}hotfix\n"


def test_work_on_another_branch_takes_nothing_back(tracked, laptop, desktop):
    desktop.repo.git("switch", "-c", "fix")
    desktop.repo.commit({"a": LINES + "hotfix\n"})
    send(desktop, laptop)
    before = state(laptop.repo)

    with pytest.raises(Precondition, match="in the way"):
        pick_up(laptop.checkout, restore=True, source="fix")

    assert state(laptop.repo) == before


@pytest.mark.parametrize("tries_again", [False, True])
def test_what_a_killed_restore_had_set_aside_comes_back(tracked, laptop, desktop, tries_again):
    desktop.repo.git("commit", "-am", "Go on")
    desktop.repo.write({"b": "theirs\n"})
    send(desktop, laptop)
    laptop.repo.write({"b": "mine\n"})
    run_command(sys.executable, "-c", KILLED, cwd=laptop.repo, env=laptop.env, code=-9)

    (warning,) = pick_up(laptop.checkout).warnings
    if tries_again:
        laptop.jouet("pickup", "--restore", code=4)
    else:
        laptop.jouet(*re.search(r"`jouet (.+)`", warning)[1].split())

    assert (laptop.repo / "a").read_text() == "laptop\n" + LINES
    assert not pick_up(laptop.checkout).warnings


@pytest.mark.parametrize("way", ["git", "snapshots restore"])
def test_work_that_arrived_another_way_is_not_waited_for(tracked, laptop, desktop, way):
    desktop.repo.write({"b": "desktop\n"})
    send(desktop, laptop)
    saved = pick_up(desktop.checkout).handoff.changes.snapshot
    if way == "git":
        desktop.repo.git("commit", "-am", "Finish")
        desktop.repo.git("push")
        laptop.repo.git("pull", "--autostash")
    else:
        laptop.jouet("snapshots", "restore", saved)
    hand_off_unasked(laptop.checkout, None)

    assert pick_up(laptop.checkout).accurate


def test_a_restore_with_no_id_takes_no_handoffs_work(tracked, laptop):
    laptop.repo.git("restore", "a")

    assert "no work was saved before a command" in laptop.jouet("snapshots", "restore", code=3).err


def test_work_comes_back_by_way_of_a_third_machine(moved, laptop, desktop, origin, tmp_path):
    server = Machine(tmp_path / "server", origin)
    share(server)
    send(desktop, server)
    pick_up(server.checkout, restore=True)
    server.repo.write({"tmp": "server"})
    send(server, laptop)

    pick_up(laptop.checkout, restore=True)

    assert state(laptop.repo) == state(server.repo)


def test_an_automatic_handoff_does_not_hide_work_that_was_never_restored(moved, laptop, desktop):
    send(desktop, laptop, "desktop 2")
    (pointer,) = pick_up(laptop.checkout).see_also
    assert pointer.count("--from") == 1 and "a note" in pointer and "--restore" in pointer
    assert hand_off_unasked(laptop.checkout, None).changes is None

    (advice,) = sync(laptop).stays_here
    assert "pickup --restore" in advice and "--with-changes" not in advice
    assert [drift.code for drift in pick_up(laptop.checkout).drift] == ["not_restored"]

    pick_up(laptop.checkout, restore=True)
    assert state(laptop.repo) == state(desktop.repo)
    hand_off_unasked(laptop.checkout, None)
    assert pick_up(laptop.checkout).accurate


def test_a_secret_fails_the_sync_only_while_it_is_in_the_latest_work(laptop):
    share(laptop)
    laptop.repo.write({"config.js": TOKEN, "a.txt": "1"})
    hand_off(laptop.checkout, Request(with_changes=True, pr=False))
    laptop.repo.write({"a.txt": "2"})
    latest = hand_off_unasked(laptop.checkout, None).changes.snapshot

    (problem,) = sync(laptop).problems
    run.sync_in_background(laptop.caller())

    assert f"jouet snapshots drop {latest}" in problem and "--stop-changes" in problem
    assert not hook_log.faults(laptop.caller().places)
    (laptop.repo.path / "config.js").unlink()
    clean = hand_off_unasked(laptop.checkout, None).changes.snapshot
    assert sync(laptop).problems == []
    sent = laptop.origin.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/jouet/snapshots")
    assert sent.split() == [clean]


def test_what_no_handoff_saves_is_named_once(laptop):
    share(laptop)
    repo = laptop.repo
    repo.git("switch", "-c", "side")
    repo.commit({"side.txt": "s"})
    repo.git("switch", "main")
    repo.commit({".gitattributes": "*.psd filter=lfs\n", ".gitignore": ".env\nnode_modules\n"})
    repo.commit({"art/logo.psd": "pointer"})
    repo.write({".env": "A=1", "node_modules/x.js": ""})

    written = hand_off(laptop.checkout, Request(with_changes=True, pr=False))

    assert saved_work.with_route(laptop.checkout, written).stays_here == (
        "what Git LFS holds for art/logo.psd; `git push` sends it",
        "the unpushed commits of other branches: side",
        "ignored files: .env",
    )
    assert sync(laptop).stays_here == ()


def test_enabling_only_recall_says_that_handoffs_stay(laptop, personal):
    laptop.jouet("sync", "init", personal.path)

    for command in (("enable", "--recall"), ("status",)):
        said = laptop.jouet("sync", *command).out
        assert "handoffs and notes, until you run `jouet sync enable`" in said
    assert "Everything is in sync" not in said
    assert "jouet sync enable" in laptop.jouet("pickup", code=3).err
