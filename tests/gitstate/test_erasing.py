import json

import pytest

import gitstate
from tests.gitstate.replicas import APP, empty, plant, reachable, sync_all
from tests.gitstate.stories import REF, as_git_reads
from tests.support.repos import Repo


@pytest.fixture
def backup(laptop, desktop, hub):
    """The remote's tip from before the laptop erased `a` and the first `b`, as the desktop has."""
    sync_all(laptop.put(a="regretted", b="regretted too", c="1"), desktop)
    tip = hub.git("rev-parse", REF)
    laptop.put(a=None, b="2").publish()
    laptop.repo.git("gc", "--prune=now")
    return tip


@pytest.mark.parametrize("rewound", [True, False])
def test_an_erased_record_does_not_return_from_a_rewound_or_refilled_remote(
    rewound, backup, laptop, desktop, server, hub, tmp_path
):
    server.sync()
    hub.git("update-ref", REF, backup) if rewound else empty(hub)
    sync_all(desktop.put(c=None, d="new"), server, laptop, desktop)
    team = Repo.init(tmp_path / "team.git", "--bare")
    laptop.sync(team)

    assert laptop.records == desktop.records == server.records == {"b": "2", "d": "new"}
    assert "regretted" not in reachable(team)
    for repo in (laptop.repo, server.repo, hub):
        repo.git("gc")
        repo.fsck()


def test_a_copy_that_is_thousands_of_versions_old_brings_no_deleted_record_back(
    laptop, desktop, hub
):
    laptop.put(a="1", b="1").sync()
    desktop.sync()
    laptop.put(a=None).publish()
    outline = json.loads(hub.git("show", f"{REF}:past.json"))
    outline += ([{**outline[-1][0], "f" * 16: [n + 1, "f" * 8]}, {}] for n in range(2100))
    plant(hub, "past.json", json.dumps(outline))

    laptop.put(b="2").publish()
    assert len(json.loads(hub.git("show", f"{REF}:past.json"))) > 2100
    empty(hub)
    sync_all(desktop, laptop, desktop)

    assert laptop.records == desktop.records == {"b": "2"}


def test_an_edit_of_an_erased_record_is_kept_beside_it(backup, laptop, desktop, hub):
    empty(hub)
    sync_all(desktop.put(a="edited"), laptop)
    assert sorted(laptop.records.values()) == ["1", "2", "edited"]


def test_an_erased_record_can_be_written_again(backup, laptop, desktop, hub):
    desktop.sync()
    empty(hub)
    sync_all(desktop.put(a="regretted"), laptop)
    assert laptop.records["a"] == "regretted"


def test_a_damaged_copy_of_an_erased_record_leaves_the_repository_sound(backup, laptop, hub):
    hub.git("update-ref", REF, backup)
    plant(hub, "records/ca/a.json", "not JSON")
    assert "record a is damaged" in laptop.sync().refused[0]
    assert laptop.records == {"b": "2", "c": "1"}
    laptop.repo.fsck()


@pytest.mark.parametrize("outline", ["not JSON", '[[{}, {"../a": "no blob"}]]'])
def test_a_damaged_outline_does_not_stop_a_sync(outline, backup, laptop, hub):
    plant(hub, "past.json", outline)
    laptop.put(d="1").publish()
    assert as_git_reads(hub) == {"b": "2", "c": "1", "d": "1"}


def test_a_forgotten_remote_keeps_nothing_here_and_can_be_synced_again(laptop, desktop):
    sync_all(laptop.put(a="regretted", b="1", c="1"), desktop)
    desktop.put(b=None).publish()
    laptop.put(a=None)
    assert not gitstate.forget_remotes(laptop.repository, APP, "notes", keep=[(laptop.remote, APP)])

    assert gitstate.forget_remotes(laptop.repository, APP, "notes")
    laptop.notes.compact()

    assert "regretted" not in reachable(laptop.repo)
    sync_all(laptop, desktop)
    assert laptop.records == desktop.records == {"c": "1"}


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_snapshot_that_is_brought_back_stays_and_travels(elsewhere, laptop, desktop, server):
    id = laptop.save("work")
    sync_all(laptop, desktop)
    laptop.snapshots.delete(id)
    sync_all(laptop, desktop)
    restorer = server if elsewhere else laptop
    assert restorer.save("work") == id

    assert restorer.sync(dry_run=True).collections == {"snapshots": gitstate.Moved(pushed=1)}
    sync_all(restorer, desktop, laptop, server)
    assert laptop.saved == desktop.saved == server.saved == {"work"}

    desktop.snapshots.delete(id)
    sync_all(desktop, restorer)
    assert restorer.saved == set()
