import gc
from dataclasses import dataclass, field

import psutil
import pytest

from gitstate import Collection, Repository, TooLarge
from tests.gitstate.stories import REF, as_git_reads, collection, put
from tests.support.repos import Repo


@dataclass
class Task:
    title: str
    tags: set[str] = field(default_factory=set)
    votes: dict[int, str] = field(default_factory=dict)


def test_records_are_written_changed_and_deleted_as_git_sees_it(any_repo):
    notes = collection(any_repo)
    assert notes.read() == {}
    assert notes.read().commit is None

    put(notes, a="one", b="two", c="três\n")
    after = put(notes, a="uno", b=None)

    assert after == notes.read() == as_git_reads(any_repo) == {"a": "uno", "c": "três\n"}
    assert after.commit == any_repo.git("rev-parse", REF)
    assert "b" not in after
    assert put(notes, a=None, c=None) == {}
    any_repo.fsck()


def test_records_read_the_same_loose_packed_and_borrowed(any_repo):
    notes = collection(any_repo)
    many = {f"n{i}": f"a long and repetitive note, number {i} " * 9 for i in range(300)}
    put(notes, **many)
    held = put(notes, loose="one")
    everything = many | {"loose": "one"}

    any_repo.git("gc", "--aggressive", "--prune=now")
    any_repo.git("multi-pack-index", "write")
    borrower = any_repo.clone("borrower", "--mirror", f"--reference={any_repo.path}")

    assert held == notes.read() == collection(borrower).read() == everything
    assert put(notes, more="two") == everything | {"more": "two"}
    any_repo.fsck()


def test_a_reader_keeps_its_version_through_writes_and_repacks(repo, notes):
    many = {f"n{i}": str(i) for i in range(200)}
    put(notes, **many)
    held = notes.read()

    put(notes, n1="changed", n2=None)
    repo.git("gc", "--prune=now")

    assert held == many


def test_typed_records_come_back_typed(repo):
    task = Task("ship", {"b", "a"}, {2: "yes", 1: "no"})

    assert put(collection(repo, type=Task), t1=task) == {"t1": task}


def test_equal_values_are_stored_alike(repo):
    tags = "abcdefghij"
    put(collection(repo, type=Task), t1=Task("ship", set(tags)))

    assert as_git_reads(repo)["t1"]["tags"] == list(tags)


def test_clean_runs_before_anything_is_stored(repo):
    put(collection(repo, clean=lambda text: text.replace("hunter2", "***")), a="it is hunter2")

    assert "hunter2" not in repo.git("grep", "", REF)
    assert as_git_reads(repo) == {"a": "it is ***"}


def test_a_change_that_changes_nothing_makes_no_commit(notes):
    assert put(notes, absent=None).commit is None
    first = put(notes, a="one")

    assert put(notes, a="one", absent=None).commit == first.commit


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        ({"../up": "x"}, ValueError, "not a record id"),
        ({"": "x"}, ValueError, "not a record id"),
        ({"line\n": "x"}, ValueError, "not a record id"),
        ({"x" * 129: "x"}, ValueError, "not a record id"),
        ({"number": 7}, ValueError, "record number .*Expected `str`"),
        ({"half": "\udcff"}, ValueError, "record half .*surrogate"),
        ({"big": "x" * (16 << 20)}, TooLarge, "record big is larger than 16 MiB"),
    ],
)
def test_one_bad_record_stops_the_whole_transaction(notes, bad, error, words):
    before = put(notes, a="one")

    with pytest.raises(error, match=words):
        notes.update(lambda _: {"a": "two"} | bad, "half good")

    assert notes.read().commit == before.commit
    assert put(notes, b="next") == {"a": "one", "b": "next"}


def test_a_transaction_runs_again_when_another_program_moves_the_ref(any_repo):
    counts = collection(any_repo, type=int)
    first, second = put(counts, n=1), put(counts, n=10)
    any_repo.git("update-ref", REF, first.commit)
    seen = []

    def increment(records):
        seen.append(records["n"])
        any_repo.git("update-ref", REF, second.commit)
        return {"n": records["n"] + 1}

    assert counts.update(increment, "count") == {"n": 11}
    assert seen == [1, 10]


@pytest.mark.parametrize(
    "ref", ["refs/heads/main", "refs/stash", "HEAD", "refs/app/a..b", "refs/app/a.lock", "-d"]
)
def test_a_ref_that_git_uses_or_rejects_is_refused(repo, ref):
    with pytest.raises(ValueError, match="is not a ref such as"):
        Collection(Repository.find(repo), ref, str)


def test_history_tells_who_changed_and_what_it_was(notes):
    assert list(notes.history()) == []
    notes.update(lambda _: {"a": "one", "b": "two"}, "add")
    notes.update(lambda _: {"b": "dos"}, "translate\n\nwith a body")
    notes.update(lambda _: {"a": None}, "forget")

    assert [(each.message, each.changed) for each in notes.history()] == [
        ("forget", ("a",)),
        ("translate\n\nwith a body", ("b",)),
        ("add", ("a", "b")),
    ]
    assert [notes.read(each.commit).get("a") for each in notes.history("a")] == [None, "one"]


def test_an_earlier_version_can_be_named_as_git_names_it(notes):
    first = put(notes, a="one")
    put(notes, a="two")

    assert notes.read(f"{REF}~1") == notes.read(first.commit[:10]) == {"a": "one"}
    assert notes.read(f"{REF}~1").commit == first.commit


def test_state_comes_last_in_the_log_of_everything(repo, notes):
    put(notes, a="one")
    repo.commit(message="second commit")
    put(notes, b="two")

    for options in ((), ("--topo-order",)):
        subjects = repo.git("log", "--all", "--format=%s", *options).split("\n")
        assert subjects == ["second commit", "first commit", "b", "a"]


def test_a_write_leaves_the_project_and_its_hooks_alone(repo, notes):
    repo.git("config", "core.logAllRefUpdates", "always")
    hook = repo / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    watched = [repo / ".git/index", repo / ".git/HEAD", repo / ".git/refs/heads/main"]
    before = [path.stat().st_mtime_ns for path in watched]

    assert put(notes, a="one") == {"a": "one"}

    assert [path.stat().st_mtime_ns for path in watched] == before
    assert repo.git("status", "--porcelain") == ""
    assert not (repo / ".git/logs" / REF).exists()


def test_no_commit_and_no_identity_are_needed(tmp_path, home):
    (home / ".gitconfig").unlink()
    repo = Repo.init(tmp_path / "new")

    put(collection(repo), a="one")

    assert as_git_reads(repo) == {"a": "one"}


@pytest.mark.filterwarnings("error")
def test_thousands_of_reads_leave_no_file_open(repo, notes):
    commit = put(notes, a="one").commit
    repo.git("gc")
    gc.collect()
    before = psutil.Process().num_fds()

    gc.disable()  # A long-lived program can't count on the collector coming in time.
    try:
        for _ in range(2000):
            assert notes.read(commit)["a"] == "one"
        for number in range(10):
            assert put(notes, b=str(number))["a"] == notes.read()["a"]
            assert next(notes.history()).changed == ("b",)
        assert psutil.Process().num_fds() == before
    finally:
        gc.enable()
