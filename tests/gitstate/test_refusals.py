import pytest

from gitstate.layout import shard_of
from gitstate.records import MAX_RECORD_BYTES
from tests.gitstate.replicas import APP, plant, reachable, sync_all
from tests.gitstate.stories import REF, collection, put

A = f"records/{shard_of('a')}/a.json"
FAULTS = {
    "malformed": (A, "{", "100644", "record a is damaged"),
    "oversized": (A, None, "100644", "record a is larger than 16 MiB"),
    "symlink": (A, '"elsewhere"', "120000", "record a is not a plain file"),
    "misplaced": ("records/00/a.json", "1", "100644", "'records/00/a.json' is not where"),
    "leaving": ("records/../a.json", "1", "100644", "'records/..' is not a folder of records"),
    "git dir": (".git/config", "1", "100644", "'.git' is no part of a collection"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_entry_is_named_and_left_alone_while_the_rest_syncs(fault, laptop, desktop, hub):
    path, content, mode, reason = FAULTS[fault]
    sync_all(laptop.put(a="good"), desktop)
    plant(hub, path, content or "1" * (MAX_RECORD_BYTES + 1), mode)
    planted = hub.git("rev-parse", f"{REF}:{path}")

    desktop.put(b="1").sync()
    [line] = laptop.put(c="1").sync().refused
    desktop.sync()

    assert reason in line
    assert laptop.records == desktop.records == {"a": "good", "b": "1", "c": "1"}
    assert hub.git("rev-parse", f"{REF}:{path}") == planted
    laptop.repo.fsck()


def test_a_record_that_is_mended_by_hand_arrives(laptop, hub):
    laptop.put(a="good").sync()
    for content in ("{", '"better"', '"best"'):
        plant(hub, A, content)
        report = laptop.sync()
    assert (laptop.records, report.refused) == ({"a": "best"}, [])


def test_a_newer_format_is_neither_read_nor_rewritten(laptop, hub):
    laptop.put(a="1").sync()
    plant(hub, "format", "2\n")
    tip = hub.git("rev-parse", REF)
    put(collection(laptop.repo, "other"), x="1")

    report = laptop.put(b="1").sync()

    assert report.refused == ["notes: the remote's copy has format 2; this version knows 1"]
    assert (report.pushed, hub.git("rev-parse", REF)) == (1, tip)


def test_the_projects_commits_are_carried_neither_way(repo, laptop, desktop, hub):
    laptop.put(a="1").sync()
    head = repo.git("rev-parse", "HEAD")
    repo.git("push", hub.path, "main", f"main:{APP}/snapshots/{head[:12]}")
    merge = hub.git("commit-tree", "-p", REF, "-p", head, "-m", "Merge", f"{REF}^{{tree}}")
    hub.git("update-ref", REF, merge)
    desktop.repo.git("update-ref", f"{APP}/mistake", desktop.repo.commit({"code": "unpublished"}))

    assert desktop.sync().refused == [
        "mistake: the copy here is not a collection: it has no format version",
        f"notes: commit {head[:12]} is not a collection: it has no format version",
        f"snapshots: snapshot {head[:12]}: it has no manifest",
    ]
    assert "unpublished" not in reachable(hub)
    assert head not in desktop.repo.git("rev-list", "--all")
