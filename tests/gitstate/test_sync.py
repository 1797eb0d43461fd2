import shutil
import sys

import pytest

import gitstate
from gitstate import Moved
from tests.gitstate.replicas import APP, NOW, Replica, empty, reachable, sync_all
from tests.gitstate.stories import REF, as_git_reads, collection, put
from tests.support.repos import Repo
from tests.support.sandbox import run


class Killed(BaseException):
    pass


def die_after_the_push(replica):
    class Dying(gitstate.Remote):
        def push(self, *args, **options):
            super().push(*args, **options)
            raise Killed

    with pytest.raises(Killed):
        gitstate.sync(Dying(replica.repository, replica.remote.name), APP)


def test_edits_and_deletions_travel_both_ways(laptop, desktop, hub):
    assert laptop.put(a="1", b="1").sync().collections == {"notes": Moved(pushed=2)}
    assert desktop.put(c="1").sync().collections == {"notes": Moved(pulled=2, pushed=1)}
    laptop.put(a=None)
    desktop.put(b="2")
    sync_all(laptop, desktop, laptop)

    assert laptop.records == desktop.records == as_git_reads(hub) == {"b": "2", "c": "1"}
    assert [one.changed for one in laptop.notes.history()] == [("b",), ("c",), ("a",), ("a", "b")]
    for repo in (laptop.repo, hub):
        repo.fsck()


def test_every_format_of_repository_syncs(any_repo, tmp_path):
    hub = any_repo.clone("bare.git", "--bare")
    one, other = Replica(any_repo, hub), Replica(any_repo.clone("other"), hub)
    one.put(a="1").save("work")
    sync_all(one, other)
    assert (other.records, other.saved) == ({"a": "1"}, {"work"})


def test_a_conflict_keeps_both_unless_a_resolver_settles_it(laptop, desktop):
    laptop.put(a="left", b="left").sync()
    report = desktop.put(a="right", b="right").sync(
        resolvers={"notes": lambda conflict: {"b": "both"} if conflict.id == "b" else None}
    )
    [kept] = report.collections["notes"].kept_both
    records = desktop.records
    assert {records.pop(kept.id), records.pop(kept.other_id)} == {"left", "right"}
    assert records == {"b": "both"}


def test_only_wanted_collections_move_whatever_they_hold(laptop, desktop, hub):
    put(collection(laptop.repo, "future", dict), x={"unknown": [1]})
    laptop.put(a="private").sync(there="refs/app/repos/1", wanted=lambda name: name != "notes")
    desktop.sync(there="refs/app/repos/1")

    assert hub.git("for-each-ref", "--format=%(refname)") == "refs/app/repos/1/future"
    assert gitstate.collections(desktop.repository, APP) == ["future"]
    assert dict(collection(desktop.repo, "future", dict).read()) == {"x": {"unknown": [1]}}


def test_a_dry_run_counts_and_moves_nothing(laptop, desktop, hub):
    laptop.put(a="1").save("theirs")
    laptop.sync()
    desktop.put(b="1").save("ours")
    before = [repo.git("for-each-ref") for repo in (desktop.repo, hub)]

    report = desktop.sync(dry_run=True)

    assert [repo.git("for-each-ref") for repo in (desktop.repo, hub)] == before
    assert report.collections == {"notes": Moved(1, 1), "snapshots": Moved(1, 1)}
    assert desktop.sync() == report


def test_with_nothing_to_do_it_runs_two_gits_and_loads_no_library(laptop, hub, tmp_path):
    gone, _ = laptop.put(a="1").save("gone"), laptop.save("work")
    laptop.sync()
    laptop.snapshots.delete(gone)
    laptop.sync()
    script = f"""
import sys, gitstate
remote = gitstate.Remote(gitstate.Repository.find(), {str(hub.path)!r})
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and print("git"))
gitstate.sync(remote, {APP!r}, snapshots=bool)
print("dulwich" in sys.modules)
"""
    assert run(sys.executable, "-c", script, cwd=laptop.repo).out.split() == ["git", "git", "False"]


def test_a_first_sync_publishes_no_old_history(laptop, hub):
    laptop.put(a="regretted").put(a="fine").sync()
    assert "regretted" not in reachable(hub)


def test_an_emptied_remote_deletes_nothing_and_a_stale_refill_revives_nothing(laptop, desktop, hub):
    laptop.put(a="1", b="1").save("work")
    sync_all(laptop, desktop)
    laptop.put(a=None, c="1").sync()
    empty(hub)
    sync_all(desktop, laptop, desktop)

    assert laptop.records == desktop.records == as_git_reads(hub) == {"b": "1", "c": "1"}
    assert laptop.saved == desktop.saved == {"work"}


def test_a_rewound_remote_deletes_nothing_even_once_it_is_built_on(laptop, desktop, hub):
    laptop.put(a="1", b="1").sync()
    backup = hub.git("rev-parse", REF)
    laptop.put(a="2", b=None, c="1").sync()
    hub.git("update-ref", REF, backup)
    desktop.put(d="1")
    sync_all(desktop, laptop, desktop)

    assert laptop.records == desktop.records == {"a": "2", "c": "1", "d": "1"}


def test_a_published_compaction_erases_and_a_stale_replica_replays_only_its_own(
    laptop, desktop, hub
):
    laptop.put(a="regretted", b="1")
    sync_all(laptop, desktop)
    desktop.put(b="2")
    laptop.put(a=None).publish()
    sync_all(desktop, laptop)

    assert laptop.records == desktop.records == {"b": "2"}
    assert not any("regretted" in reachable(repo) for repo in (hub, laptop.repo, desktop.repo))


def test_a_local_compaction_leaves_the_remotes_history_alone(laptop, hub):
    laptop.put(a="published").sync()
    tip = hub.git("rev-parse", REF)
    laptop.put(a="regretted").put(a="fine").notes.compact()
    assert "regretted" not in reachable(laptop.repo)

    laptop.sync()

    assert (hub.git("rev-parse", f"{REF}^"), as_git_reads(hub)) == (tip, {"a": "fine"})


def test_a_compaction_merges_what_arrives_just_before_its_push(laptop, desktop, hub):
    class Overtaken(gitstate.Remote):
        def push(self, *args, **options):
            desktop.put(late="1").sync()
            return super().push(*args, **options)

    laptop.put(a="1").sync()
    gitstate.publish_compaction(Overtaken(laptop.repository, str(hub.path)), APP)

    assert as_git_reads(hub) == {"a": "1", "late": "1"}
    assert hub.git("rev-list", "--count", REF) == "1"


def test_a_push_that_was_never_heard_of_does_not_undo_a_compacted_deletion(laptop, desktop):
    die_after_the_push(laptop.put(a="1", b="1"))
    desktop.sync()
    desktop.put(a=None).publish()
    laptop.put(b="2").sync()

    assert laptop.records == {"b": "2"}


def test_a_copied_repository_is_a_replica_of_its_own(laptop, hub, tmp_path):
    laptop.put(a="1").sync()
    twin = Replica(Repo(shutil.copytree(laptop.repo, tmp_path / "twin")), hub)
    laptop.put(b="1").sync()
    empty(hub)
    twin.put(c="1").sync()
    twin.put(d="1")
    sync_all(twin, laptop)

    assert set(laptop.records) == set("abcd")


def test_a_deletion_stands_when_the_record_came_through_another_remote(laptop, desktop, tmp_path):
    team = Repo.init(tmp_path / "team.git", "--bare")
    laptop.put(a="regretted", b="1")
    sync_all(laptop, desktop)
    laptop.put(a=None, b="2").sync(team)
    desktop.sync(team)
    assert desktop.records == {"b": "2"}

    for url in (team, None):
        laptop.publish(url)
    assert "regretted" not in reachable(laptop.repo)


def test_only_allowed_snapshots_leave_and_they_restore_elsewhere(laptop, desktop, hub):
    shared, _ = laptop.save("shared"), laptop.save("private")
    laptop.sync(snapshots=lambda id: id == shared)
    assert desktop.sync(snapshots=None).pulled == 0

    desktop.sync()
    desktop.snapshots.restore(shared)

    assert (desktop.repo / "work.txt").read_text() == "shared"
    assert "private" not in reachable(hub)


def test_deleted_and_expired_snapshots_go_everywhere_and_stay_gone(laptop, desktop, server, hub):
    deleted = laptop.save("regretted")
    laptop.save("expired", days=0)
    laptop.save("kept")
    sync_all(laptop, desktop, server)
    desktop.snapshots.delete(deleted)
    desktop.snapshots.expire(NOW)
    sync_all(desktop, laptop)
    assert laptop.saved == {"kept"}
    assert not any("regretted" in reachable(repo) for repo in (hub, laptop.repo, desktop.repo))

    empty(hub)
    sync_all(server, laptop, server, desktop)

    assert laptop.saved == desktop.saved == server.saved == {"kept"}
    assert "regretted" not in reachable(hub)


def test_a_deleted_version_does_not_return_as_the_copy_from_a_conflict(laptop, desktop, server):
    sync_all(laptop.put(a="old"), desktop)
    sync_all(laptop.put(a="regretted"), server)
    desktop.put(a=None).sync()
    sync_all(server.put(a=None), laptop)

    assert laptop.records == server.records == {}


def test_replicas_with_and_without_a_private_store_sync_and_can_take_one_later(laptop, desktop):
    def take_a_store(replica):
        replica.open(replica.repository.with_private_store("app/store.git"))
        gitstate.recover(replica.repository, APP)

    dropped, _ = laptop.put(a="1").save("dropped"), laptop.save("kept")
    sync_all(laptop, desktop)
    take_a_store(laptop)
    laptop.put(b="2").save("new")
    desktop.put(a=None).snapshots.delete(dropped)
    sync_all(desktop, laptop, desktop)
    take_a_store(desktop)
    sync_all(desktop, laptop)

    for replica in (laptop, desktop):
        assert (replica.records, replica.saved) == ({"b": "2"}, {"kept", "new"})
        assert replica.repo.git("for-each-ref", f"{APP}/snapshots") == ""
