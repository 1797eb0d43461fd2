"""Unpushed commits and uncommitted work, on their way to another machine."""

import pytest

from jouet.base.errors import Precondition, Usage
from jouet.handoff import saving
from jouet.handoff.pickup import pick_up
from jouet.handoff.write import Request, forget, hand_off, hand_off_unasked, stop_saving
from jouet.sync import enabling, run, saved_work
from tests.sync.machines import state_refs

TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
WITH_CHANGES = Request(with_changes=True, pr=False)


def state(repo):
    files = {p.name: p.read_bytes() for p in repo.path.iterdir() if p.is_file()}
    listed = ("rev-parse HEAD", "ls-files --stage", "status --short", "branch --show-current")
    return files, [repo.git(*command.split()) for command in listed]


def sync(*machines):
    first, *_ = [run.sync(machine.caller(), prompts=False) for machine in machines]
    return first


@pytest.fixture
def shared(laptop, desktop):
    """Both machines share handoffs, and the laptop has a commit and an edit of its own."""
    for machine in (laptop, desktop):
        enabling.to_remote(machine.checkout, "origin", ["handoffs", "receipts"])
    laptop.repo.commit({"tax.py": "RATE = 2\n"}, "Add tax")
    laptop.repo.write({"README.md": "edited\n"})


def send(laptop, desktop):
    hand_off(laptop.checkout, WITH_CHANGES)
    return sync(laptop, desktop)


def test_the_other_machine_gets_the_same_head_index_and_files(laptop, desktop, personal):
    for machine in (laptop, desktop):
        machine.join(personal.path)
    hand_off_unasked(desktop.checkout, None)
    laptop.repo.commit({"tax.py": "RATE = 2\n"}, "Add tax")
    laptop.repo.write({"README.md": "staged\n"})
    laptop.repo.git("add", "README.md")
    said = laptop.jouet("handoff", "--no-pr", "--with-changes").out
    laptop.repo.commit({"more.py": "1\n"}, "More")
    laptop.repo.write({"README.md": "edited\n", "new.txt": "new\n", "tax.py": "RATE = 3\n"})
    laptop.repo.git("add", "tax.py")
    assert "Stays on this machine: the latest changes" in laptop.jouet("sync").out
    laptop.session.hook("session-end")

    assert "Stays" not in laptop.jouet("sync").out
    desktop.jouet("sync")
    picked = desktop.jouet("pickup", "--restore", code=1).out

    assert state(desktop.repo) == state(laptop.repo)
    assert "2 commits restored, by fast-forwarding main" in picked
    assert str(personal.path) in said and "jouet handoff --stop-changes" in said
    assert not any("snapshots" in ref for ref in state_refs(laptop.repo))
    desktop.repo.fsck()
    personal.fsck()


def test_saving_ends_once_the_work_is_restored_elsewhere(shared, laptop, desktop):
    send(laptop, desktop)
    pick_up(desktop.checkout, restore=True)
    sync(desktop, laptop)
    for machine in (laptop, desktop):
        machine.repo.write({"later.txt": "later\n"})
        hand_off_unasked(machine.checkout, None)

        assert [one.paths for one in machine.checkout.snapshots().list()] == [("README.md",)]


@pytest.mark.parametrize("ending", ["push", "stop", "forget"])
def test_saving_ends(shared, laptop, ending):
    first = hand_off(laptop.checkout, WITH_CHANGES).handoff
    if ending == "push":
        laptop.repo.commit()
        laptop.repo.git("push")
        hand_off_unasked(laptop.checkout, None)
    elif ending == "stop":
        assert stop_saving(laptop.checkout)
    else:
        forget(laptop.checkout, first.id)
    laptop.repo.write({"later.txt": "later\n"})

    hand_off_unasked(laptop.checkout, None)

    assert not any("later.txt" in one.paths for one in laptop.checkout.snapshots().list())


def test_updates_replace_each_other_but_never_what_was_asked_for(shared, laptop):
    first = hand_off(laptop.checkout, WITH_CHANGES).handoff.changes.snapshot
    assert hand_off_unasked(laptop.checkout, None) is None
    for number in range(saving.UPDATES_KEPT + 1):
        laptop.repo.write({"untracked.txt": f"{number}\n"})
        assert hand_off_unasked(laptop.checkout, None)

    kept = [one.id for one in laptop.checkout.snapshots().list()]

    assert first in kept and len(kept) == saving.UPDATES_KEPT + 1


@pytest.mark.parametrize("where", ["key.txt", "the message"])
def test_a_secret_in_an_earlier_commit_keeps_the_work_here(shared, laptop, desktop, where):
    in_file = where == "key.txt"
    laptop.repo.commit({"key.txt": TOKEN if in_file else "x"}, "Key" if in_file else TOKEN)
    named = f"{where} of commit {laptop.repo.git('rev-parse', 'HEAD')[:12]}"
    laptop.repo.commit({"key.txt": "gone\n"})

    written = saved_work.with_route(laptop.checkout, hand_off(laptop.checkout, WITH_CHANGES))

    assert named in written.stays_here[0]
    assert named in sync(laptop, desktop).problems[0]
    assert not desktop.checkout.snapshots().list().snapshots


def test_commits_that_are_too_large_are_named_on_both_machines(shared, laptop, desktop):
    laptop.env["JOUET_SNAPSHOTS_MAX_MB"] = "1"
    laptop.repo.commit({"big.bin": bytes(2 << 20)})
    laptop.repo.write({"new.txt": "new\n"})

    assert "2 unpushed commits, past the limit" in send(laptop, desktop).stays_here[0]
    assert "only files were restored" in pick_up(desktop.checkout, restore=True).warnings[0]


def test_a_branch_that_has_moved_is_left_alone(shared, laptop, desktop):
    send(laptop, desktop)
    desktop.repo.commit({"mine.txt": "mine\n"})
    before = state(desktop.repo)

    with pytest.raises(Precondition, match="can't fast-forward"):
        pick_up(desktop.checkout, restore=True)
    with pytest.raises(Precondition, match="exists"):
        pick_up(desktop.checkout, restore=True, new_branch="main")
    with pytest.raises(Usage):
        pick_up(desktop.checkout, restore=True, new_branch="--force")
    assert state(desktop.repo) == before

    pick_up(desktop.checkout, restore=True, new_branch="laptop")
    assert state(desktop.repo)[0] == state(laptop.repo)[0]
    assert desktop.repo.git("rev-parse", "main") == before[1][0]


@pytest.mark.parametrize(
    ("in_the_way", "new_branch"), [("tax.py", None), ("README.md", None), ("README.md", "other")]
)
def test_nothing_changes_when_a_file_is_in_the_way(shared, laptop, desktop, in_the_way, new_branch):
    send(laptop, desktop)
    desktop.repo.write({in_the_way: "mine\n", "staged.txt": "x", ".git/info/exclude": "tax.py\n"})
    desktop.repo.git("add", "staged.txt")
    before = state(desktop.repo), desktop.repo.git("branch")

    with pytest.raises(Precondition, match=in_the_way):
        pick_up(desktop.checkout, restore=True, new_branch=new_branch)

    assert (state(desktop.repo), desktop.repo.git("branch")) == before


def test_a_branch_that_the_other_machine_lacks_is_created_after_a_fetch(shared, laptop, desktop):
    laptop.repo.git("push")
    laptop.repo.git("switch", "-c", "feature")
    laptop.repo.commit({"feature.py": "1\n"})
    send(laptop, desktop)
    with pytest.raises(Precondition, match="isn't here"):
        pick_up(desktop.checkout, source="feature", restore=True)
    desktop.repo.git("fetch")

    pick_up(desktop.checkout, source="feature", restore=True)

    assert state(desktop.repo) == state(laptop.repo)
