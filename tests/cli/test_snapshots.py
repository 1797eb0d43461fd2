import os
from datetime import timedelta

import pytest

from jouet.base.caller import Caller
from jouet.snapshots import store
from jouet.store.checkout import Checkout


@pytest.fixture
def discarded(repo):
    """The id of a snapshot of work that `git reset --hard` then destroyed."""
    repo.write({"README.md": "mine\n"})
    checkout = Checkout.of(Caller(repo.path, dict(os.environ), os.getpid()))
    snapshot = store.save(checkout, label="before git reset", keep_for=timedelta(days=1))
    repo.git("reset", "--hard")
    return snapshot.id


def test_discarded_work_is_listed_restored_and_dropped(repo, jouet, discarded):
    assert f"{discarded}\tjust now\tmain\tbefore git reset\tREADME.md" in jouet("snapshots").out
    assert jouet("snapshots", "--json").json["snapshots"][0]["paths"] == ["README.md"]

    assert jouet("snapshots", "restore", discarded).out == "Restored 1 file: README.md\n"
    assert (repo / "README.md").read_text() == "mine\n"
    assert jouet("snapshots", "restore", discarded, "--json").json["unchanged"] == ["README.md"]

    jouet("snapshots", "drop", discarded)
    assert jouet("snapshots").out == "No snapshots.\n"


def test_a_restore_never_overwrites_newer_work(repo, jouet, discarded):
    repo.write({"README.md": "newer\n"})

    refused = jouet("snapshots", "restore", discarded, code=4)

    assert "README.md" in refused.err
    assert "new worktree at" in refused.err
    assert (repo / "README.md").read_text() == "newer\n"

    jouet(*refused.err.split("`")[1].split()[1:])

    assert (repo / f"../saved-{discarded}/README.md").read_text() == "mine\n"
    assert (repo / "README.md").read_text() == "newer\n"


@pytest.mark.parametrize("taken", [".", "README.md"])
def test_files_are_only_written_into_a_new_or_empty_folder(repo, jouet, discarded, taken):
    assert "new or empty" in jouet("snapshots", "restore", discarded, "--to", taken, code=4).err
    assert repo.git("status", "--porcelain") == ""


def test_a_deletion_gives_way_until_it_is_committed(repo, jouet, discarded):
    repo.git("rm", "README.md")
    jouet("snapshots", "restore", discarded)
    assert (repo / "README.md").read_text() == "mine\n"
    assert repo.git("diff", "--cached") == ""

    repo.git("rm", "-f", "README.md")
    repo.git("commit", "-m", "Remove")
    jouet("snapshots", "restore", discarded, code=4)


@pytest.mark.parametrize("action", ["restore", "drop"])
def test_an_unknown_id_is_not_found(jouet, action):
    assert "no snapshot ../heads/main" in jouet("snapshots", action, "../heads/main", code=3).err
