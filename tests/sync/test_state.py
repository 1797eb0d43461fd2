import json

import pytest

import gitstate
from tests.support.repos import Repo


def hand_off(jouet, *args, **options):
    return jouet("handoff", "--no-pr", "--json", *args, **options).json["handoff"]["id"]


def everything_in(repo):
    repo.git("gc", "--prune=now")
    return repo.git("cat-file", "--batch-all-objects", "--batch")


def test_what_is_stored_can_be_seen(jouet):
    first, second = hand_off(jouet, "--note", "the plan"), hand_off(jouet)

    assert jouet("state", "show").out == "handoffs\t2\n"
    assert set(jouet("state", "show", "handoffs", "--json").json["records"]) == {first, second}
    assert json.loads(jouet("state", "show", "handoffs", first).out)["note"] == "the plan"
    log = jouet("state", "log", "-n", "1", "--json").json
    assert ([change["changed"] for change in log["changes"]], log["more"]) == ([[second]], True)
    jouet("state", "show", "nothing", code=3)
    jouet("state", "show", "handoffs", "nothing", code=3)


def test_an_export_brings_everything_to_another_clone(repo, jouet, tmp_path):
    clone, file = repo.clone("clone"), tmp_path / "backup.json"
    repo.write({"new.txt": "work"})
    hand_off(jouet, "--with-changes")
    future = {"a": {"empty": [], "off": False, "nothing": None}}
    unknown = gitstate.Collection(gitstate.Repository.find(repo), "refs/jouet/future", dict)
    unknown.update(lambda _: future, "Write")

    assert "saved changes are left out" in jouet("state", "export").err
    jouet("state", "export", file, "--with-changes")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))

    assert "Added 2 records and 1 snapshot." in jouet("state", "import", file, cwd=clone).out
    assert "Added 0 records" in jouet("state", "import", file, cwd=clone).out
    assert jouet("state", "export", cwd=clone).json["collections"]["future"] == future
    jouet("pickup", "--restore", cwd=clone, code=1)
    assert (clone / "new.txt").read_text() == "work"
    clone.fsck()


def test_an_import_keeps_the_version_here_unless_told(jouet):
    def imported(value, *args):
        document = json.dumps({"jouet_state": 1, "collections": {"c": {"a": {"v": value}}}})
        jouet("state", "import", "-", *args, stdin=document)
        return jouet("state", "show", "c", "a", "--json").json["record"]["v"]

    assert [imported(1), imported(2), imported(3, "--replace")] == [1, 1, 3]
    assert imported("DB_PASSWORD=" + "hunter22", "--replace") == "DB_PASSWORD=<redacted>"


@pytest.mark.parametrize(
    "document",
    [
        "not JSON",
        '{"jouet_state": 2}',
        '{"jouet_state": 1, "collections": {"../heads/main": {"a": {}}}}',
        '{"jouet_state": 1, "collections": {"c": {"../a": {}}}}',
    ],
)
def test_a_bad_import_is_refused(repo, jouet, document):
    jouet("state", "import", "-", stdin=document, code=4)

    assert repo.git("for-each-ref", "refs/jouet") == ""


def test_an_export_never_overwrites_other_work(repo, jouet):
    jouet("state", "export", "README.md", code=4)

    assert (repo / "README.md").read_text() == "hello\n"


@pytest.mark.parametrize("synced", [False, True])
def test_compacting_really_erases_what_was_forgotten(repo, jouet, tmp_path, synced):
    remote = Repo.init(tmp_path / "personal.git", "--bare")
    if synced:
        jouet("sync", "init", remote.path)
        jouet("sync", "enable")
    regretted, kept = hand_off(jouet, "--note", "regretted words"), hand_off(jouet)
    jouet("sync", code=None)
    jouet("handoff", "--forget", regretted)
    assert "nothing was changed" in jouet("state", "compact", code=4).err
    assert "regretted words" in everything_in(remote if synced else repo)

    jouet("state", "compact", "--yes")

    assert "regretted words" not in everything_in(repo) + everything_in(remote)
    assert jouet("pickup", "--from", kept, "--json").json["accurate"]


def test_purging_leaves_no_trace(repo, jouet):
    other = repo.add_worktree("other")
    before = {path.relative_to(repo.path) for path in repo.path.rglob("*")}
    jouet("setup", "--git", "--yes")
    jouet("setup", "claude", "--project", "--yes")
    other.write({"new.txt": "work"})
    hand_off(jouet, "--with-changes", cwd=other)
    jouet("job", "start", "--name", "j", "--", "sleep", "60")

    assert "jobs are running" in jouet("state", "purge", "--yes", code=4).err
    jouet("job", "stop", "j")
    assert "1 snapshot of uncommitted work" in jouet("state", "purge", code=4).err
    jouet("state", "purge", "--yes")

    assert repo.git("for-each-ref", "refs/jouet") == ""
    after = {path.relative_to(repo.path) for path in repo.path.rglob("*")}
    assert {path for path in after - before if "objects" not in path.parts} == set()
    assert "no trace" in jouet("state", "purge").out


@pytest.fixture
def personal(jouet, tmp_path):
    remote = Repo.init(tmp_path / "personal.git", "--bare")
    jouet("sync", "init", remote.path)
    jouet("sync", "enable")
    return remote


def test_compacting_erases_a_forgotten_snapshot_on_the_remote(repo, jouet, personal):
    repo.write({"new.txt": "regretted work"})
    id = hand_off(jouet, "--with-changes")
    jouet("sync")
    assert "regretted work" in everything_in(personal)
    jouet("handoff", "--forget", id)

    assert "keeps its copy" not in jouet("state", "compact", "--yes").out

    assert "regretted work" not in everything_in(repo) + everything_in(personal)


def test_compacting_erases_here_what_a_former_remote_still_has(repo, jouet, personal):
    id = hand_off(jouet, "--note", "regretted words")
    jouet("sync")
    jouet("sync", "disable")
    jouet("handoff", "--forget", id)

    assert "keeps its copy of handoffs" in jouet("state", "compact", "--yes").out

    assert "regretted words" not in everything_in(repo)
    jouet("sync", "enable")
    jouet("sync")
    assert jouet("state", "show").out == "handoffs\t0\n"


def test_an_imported_snapshot_outlasts_its_earlier_deletion(repo, jouet, personal, tmp_path):
    repo.write({"new.txt": "wanted work"})
    id = hand_off(jouet, "--with-changes")
    jouet("sync")
    jouet("state", "export", tmp_path / "backup.json", "--with-changes")
    jouet("handoff", "--forget", id)
    jouet("sync")

    jouet("state", "import", tmp_path / "backup.json")
    jouet("sync")

    assert jouet("state", "show", "--json").json["snapshots"] == 1
    assert "wanted work" in everything_in(personal)
