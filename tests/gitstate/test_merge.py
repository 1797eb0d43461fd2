import pytest

from gitstate import Conflict
from tests.gitstate.stories import as_git_reads, collection, edit_by_hand, put, stored_paths


@pytest.fixture
def replicas(repo):
    """Two copies of a collection that agree so far."""
    ours, theirs = collection(repo), collection(repo, "theirs")
    put(ours, a="base", b="base")
    theirs.merge(ours.ref)
    return ours, theirs


def test_clones_exchange_changes_through_plain_git(any_repo):
    clone = any_repo.clone("clone")
    ours, theirs = collection(any_repo), collection(clone)
    put(ours, a="base", b="base", c="base")
    clone.git("fetch", "origin", "refs/app/notes:refs/app/notes")
    put(ours, a="edited", same="alike")
    put(theirs, b=None, d="new", same="alike")

    any_repo.git("fetch", clone.path, "refs/app/notes:refs/app/incoming")

    assert ours.merge("refs/app/incoming") == []
    assert as_git_reads(any_repo) == {"a": "edited", "c": "base", "d": "new", "same": "alike"}
    assert next(ours.history()).changed == ()
    any_repo.fsck()


def test_a_replica_that_is_only_behind_makes_no_commit(replicas):
    ours, theirs = replicas
    stale = theirs.read().commit
    tip = put(ours, a=None).commit

    theirs.merge(ours.ref)
    ours.merge(stale)

    assert ours.read().commit == theirs.read().commit == tip


def test_both_versions_are_kept_and_both_sides_reach_the_same_commit(replicas):
    ours, theirs = replicas
    left, right = put(ours, a="left"), put(theirs, a="right")

    [kept] = ours.merge(right.commit)

    assert theirs.merge(left.commit) == [kept]
    assert ours.read().commit == theirs.read().commit
    assert kept.id == "a"
    assert {ours.read()[id] for id in (kept.id, kept.other_id)} == {"left", "right"}
    assert put(ours, a="both", **{kept.other_id: None}) == {"a": "both", "b": "base"}


def test_a_deletion_stands_and_the_edit_is_kept_beside_it(replicas):
    ours, theirs = replicas
    put(ours, a=None, b="our edit")
    put(theirs, a="their edit", b=None)

    kept = {each.id: each.other_id for each in ours.merge(theirs.ref)}

    assert ours.read() == {kept["a"]: "their edit", kept["b"]: "our edit"}


def test_keeping_both_never_overwrites_a_copy_that_was_edited(replicas):
    ours, theirs = replicas
    put(ours, a=None)
    put(theirs, a="edit")
    [first] = ours.merge(theirs.ref)
    put(ours, a="again", **{first.other_id: "precious"})
    theirs.merge(ours.ref)
    put(ours, a=None)
    put(theirs, a="edit")

    [second] = ours.merge(theirs.ref)

    assert ours.read() == {"b": "base", first.other_id: "precious", second.other_id: "edit"}


def test_a_resolver_settles_what_it_can(repo, replicas):
    ours, theirs = replicas
    put(ours, a="left", b=None)
    put(theirs, a="right", b="edit")
    asked = []

    def join(conflict):
        asked.append(conflict)
        return {conflict.id: f"{conflict.ours}+{conflict.theirs}"} if conflict.ours else None

    [kept] = collection(repo, resolve=join).merge(theirs.ref)

    assert set(asked) == {
        Conflict("a", "base", "left", "right"),
        Conflict("b", "base", None, "edit"),
    }
    assert ours.read() == {"a": "left+right", kept.other_id: "edit"}


def test_a_resolver_that_fails_changes_nothing(repo, replicas):
    ours, theirs = replicas
    before = put(ours, a="left")
    put(theirs, a="right", c="new")

    with pytest.raises(ZeroDivisionError):
        collection(repo, resolve=lambda _: 1 / 0).merge(theirs.ref)

    assert ours.read().commit == before.commit


def test_a_damaged_version_is_kept_without_asking_the_resolver(repo, replicas):
    ours, theirs = replicas
    put(ours, a="left")
    edit_by_hand(repo, {stored_paths(repo)["a"]: "{"}, theirs.ref)

    assert len(collection(repo, resolve=pytest.fail).merge(theirs.ref)) == 1

    found, damaged = ours.read().readable()
    assert (sorted(found.values()), len(damaged)) == (["base", "left"], 1)


def test_deletions_survive_replicas_that_merged_each_other(repo, replicas):
    ours, theirs = replicas
    left, right = put(ours, left="new"), put(theirs, right="new")
    put(ours, a="edited")
    put(theirs, b="edited")
    ours.merge(right.commit)
    theirs.merge(left.commit)
    put(ours, right=None)
    put(theirs, left=None)
    assert len(repo.git("merge-base", "--all", ours.ref, theirs.ref).split()) == 2

    assert ours.merge(theirs.ref) == []

    assert ours.read() == {"a": "edited", "b": "edited"}
    repo.fsck()


def test_unrelated_histories_are_united(repo):
    ours, theirs = collection(repo), collection(repo, "theirs")
    put(ours, a="ours", same="alike", clash="left")
    put(theirs, b="theirs", same="alike", clash="right")

    [kept] = ours.merge(theirs.ref)

    assert kept.id == "clash"
    assert sorted(ours.read().values()) == ["alike", "left", "ours", "right", "theirs"]
    repo.fsck()
