"""Work is saved in one worktree and comes back in another."""

import json
import os
import random
import resource
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from gitstate import Damaged, GitStateError, Locked, NewerFormat, Repository, TooLarge
from gitstate.snapshots import RestoreConflict, Snapshots
from tests.support.readonly import read_only
from tests.support.repos import Repo
from tests.support.sandbox import run

NOW, DAY = datetime(2026, 1, 1, tzinfo=UTC), timedelta(days=1)
NAMESPACE = "refs/app/snapshots"
POEM = "".join(f"line {n}\n" for n in range(10))
FIRST, LAST = POEM.replace("line 0", "first"), POEM.replace("line 9", "last")
BOTH = FIRST.replace("line 9", "last")


def snapshots(repo):
    return Snapshots(Repository.find(repo), NAMESPACE)


def save(repo, **options):
    return snapshots(repo).save(**{"label": "work", "now": NOW, "keep_for": DAY} | options)


def state(repo):
    """All that a user could see of a worktree's files and index."""
    files = {
        path.relative_to(repo): (
            path.lstat().st_mode,
            os.readlink(path) if path.is_symlink() else path.read_bytes(),
        )
        for path in repo.path.rglob("*")
        if ".git" not in path.relative_to(repo).parts and (path.is_symlink() or path.is_file())
    }
    return files, repo.git("ls-files", "-sv"), repo.git("status", "--porcelain=v2", "-uall")


def round_trip(source, target):
    before, index = state(source), (source.git_dir / "index").read_bytes()
    saved = save(source)
    assert (source.git_dir / "index").read_bytes() == index
    assert snapshots(target).restore(saved.id).written == saved.paths
    assert state(target) == before
    assert snapshots(target).restore(saved.id).unchanged == saved.paths
    assert state(target) == before
    target.fsck()


def refused(repo, saved):
    before = state(repo)
    with pytest.raises(RestoreConflict) as caught:
        snapshots(repo).restore(saved.id)
    assert state(repo) == before
    return caught.value.paths


def make_a_mess(repo):
    repo.write({"README.md": "staged\n", "src/new": "new\n", "src/soon*": "x", "src/gone": "x"})
    repo.git("add", "README.md", "src/new")
    repo.git("add", "-N", "src/soon*", "src/gone")
    repo.write({"README.md": "unstaged\r\n", 'a "b"\n-->': b"\0\xff", "src/private": "x"})
    (repo / "src/gone").unlink()
    (repo / "src/private").chmod(0o600)
    (repo / "src/app.py").chmod(0o755)
    (repo / "link").symlink_to("nowhere")


@pytest.mark.parametrize(
    "kind", ["plain", "sha256", "reftable", "split", "sparse", "sparse-index", "partial"]
)
def test_work_comes_back_in_every_kind_of_repository(kind, tmp_path, request):
    if kind == "reftable":
        request.getfixturevalue("reftable_git")
    options = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}
    repo = Repo.init(tmp_path / "repo", *options.get(kind, []))
    repo.commit({"README.md": "old\n", "far/away": "x"})
    repo.commit({"README.md": "hello\n", "src/app.py": "print(1)\n"})
    if kind == "partial":
        repo.git("config", "uploadpack.allowFilter", "true")
        repo = repo.clone("partial", "--filter=blob:none")
    source, target = repo.add_worktree("source"), repo.add_worktree("target")
    for worktree in (source, target):
        if kind == "split":
            worktree.git("update-index", "--split-index")
        if kind.startswith("sparse"):
            index = "--sparse-index" if kind == "sparse-index" else "--no-sparse-index"
            worktree.git("sparse-checkout", "set", "--cone", index, "src")
    make_a_mess(source)
    round_trip(source, target)


def test_work_outlives_its_worktree_and_gc(repo):
    source = repo.add_worktree("source")
    make_a_mess(source)
    before, saved = state(source), save(source)
    repo.remove_worktree(source)
    repo.git("gc", "--prune=now")
    snapshots(repo).restore(saved.id)
    assert state(repo) == before


def test_before_the_first_commit(tmp_path):
    source, target = Repo.init(tmp_path / "a"), Repo.init(tmp_path / "b")
    source.write({"src/app.py": "x"})
    make_a_mess(source)
    saved = save(source)
    target.git("fetch", source.path, f"{NAMESPACE}/*:{NAMESPACE}/*")
    snapshots(target).restore(saved.id)
    assert (saved.head, state(target)) == (None, state(source))


def test_a_name_that_is_not_utf8(repo):
    name, target = os.fsdecode(b"caf\xe9"), repo.add_worktree("target")
    try:
        repo.write({name: "x"})
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    repo.git("add", ".")
    round_trip(repo, target)


def test_swaps_untracking_and_gitlinks(repo):
    head = repo.commit({"kept": "x", "lib/a": "x", "again": "x"})
    target = repo.add_worktree("target")
    repo.git("rm", "-r", "src", "README.md")
    repo.git("rm", "--cached", "kept", "again")
    repo.write({"src": "a file", "README.md/inner": "in a folder", "other/a": "y"})
    repo.git("add", "src")
    repo.git("add", "-N", "again")
    shutil.rmtree(repo / "lib")
    (repo / "lib").symlink_to("other")
    (repo / "module").mkdir()
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{head},module")
    round_trip(repo, target)


def test_in_the_middle_of_a_merge(repo):
    repo.add_worktree("other").commit({"README.md": "theirs\n", "added": "x"})
    repo.commit({"README.md": "ours\n"})
    target = repo.add_worktree("target")
    repo.git("merge", "other", code=1)
    round_trip(repo, target)


@pytest.mark.parametrize("seed", range(8))
def test_any_work_comes_back(repo, seed):
    chance = random.Random(seed)
    names = ["a", "a/b", "a/b/c", "d e", "d e/f", "g", "src", "src/app.py"]

    def stir():
        for name in chance.choices(names, k=12):
            path = repo / name
            for parent in reversed(path.relative_to(repo).parents):
                if (repo / parent).is_symlink() or (repo / parent).is_file():
                    (repo / parent).unlink()
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            if (roll := chance.random()) < 0.6:
                path.write_bytes(chance.choice([b"", b"one\n", b"two\r\n", b"\0"]))
                path.chmod(chance.choice([0o644, 0o755]))
            elif roll < 0.8:
                path.symlink_to(chance.choice(["missing", "README.md"]))
            if roll < 0.8 and chance.random() < 0.5:
                repo.git("add", *chance.choice([[], [], ["-N"]]), name)

    stir()
    repo.commit()
    target = repo.add_worktree("target")
    stir()
    round_trip(repo, target)


@pytest.mark.parametrize("committed", [True, False])
def test_other_changes_are_merged(repo, committed):
    repo.commit({"poem": POEM})
    target = repo.add_worktree("target")
    (target.commit if committed else target.write)({"poem": LAST})
    repo.write({"poem": FIRST})
    repo.git("add", "poem")
    saved = save(repo)
    assert snapshots(target).restore(saved.id).merged == ("poem",)
    assert (target / "poem").read_text() == BOTH
    assert target.git("show", ":poem") + "\n" == (BOTH if committed else FIRST)
    assert snapshots(target).restore(saved.id).unchanged == ("poem",)


def test_a_change_among_repeated_lines_is_merged_only_once(repo):
    chance = random.Random(1)
    texts = {f"file-{n}": chance.choices(["a\n", "b\n", "c\n"], k=14) for n in range(40)}

    def edited(lines):
        lines = list(lines)
        for at in chance.sample(range(12), 2):
            lines[at : at + 1] = chance.choices(["a\n", "b\n"], k=chance.randrange(3))
        return "".join(lines)

    repo.commit({name: "".join(lines) for name, lines in texts.items()})
    target = repo.add_worktree("target")
    target.commit({name: edited(lines) for name, lines in texts.items()})
    repo.write({name: edited(lines) for name, lines in texts.items()})
    repo.git("add", ".")
    clashing = refused(target, save(repo))
    saved = save(repo, only=lambda path: path not in clashing)
    assert snapshots(target).restore(saved.id).merged
    assert snapshots(target).restore(saved.id).unchanged == saved.paths


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_autocrlf_neither_corrupts_nor_conflicts(repo, ending):
    repo.git("config", "core.autocrlf", "true")
    repo.commit({"poem": POEM})
    same, moved = repo.add_worktree("same"), repo.add_worktree("moved")
    moved.commit({"poem": LAST.replace("\n", "\r\n")})
    repo.write({"poem": FIRST.replace("\n", ending)})
    saved = save(repo)
    snapshots(same).restore(saved.id)
    snapshots(moved).restore(saved.id)
    assert (same / "poem").read_bytes() == (repo / "poem").read_bytes()
    assert (moved / "poem").read_bytes() == BOTH.replace("\n", "\r\n").encode()
    assert snapshots(moved).restore(saved.id).unchanged == ("poem",)


def test_filters_neither_corrupt_nor_conflict(repo):
    for direction in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{direction}", "tr a-z n-za-m")
    repo.commit({".gitattributes": "poem filter=rot\n", "poem": POEM})
    same, moved = repo.add_worktree("same"), repo.add_worktree("moved")
    moved.commit({"poem": LAST})
    repo.write({"poem": FIRST})
    repo.git("add", "poem")
    round_trip(repo, same)
    snapshots(moved).restore(save(repo).id)
    assert ((moved / "poem").read_text(), moved.git("diff")) == (BOTH, "")


def test_everything_in_the_way_is_named_and_nothing_changes(repo, tmp_path):
    tracked = ["assumed", "clash", "deleted", "skipped"]
    repo.commit(dict.fromkeys(tracked, "old\n"))
    target = repo.add_worktree("target")
    blocked = [*tracked, "file/x", "folder", "ignored", "link/x", "staged"]
    repo.write(dict.fromkeys([*blocked, "fine"], "saved\n"))
    repo.git("add", "staged")
    (repo / "deleted").unlink()
    target.commit({"deleted": "edited\n", ".gitignore": "ignored\n", "staged/x": "x"})
    shutil.rmtree(target / "staged")
    target.write(dict.fromkeys(["clash", "file", "folder/x", "ignored"], "mine\n"))
    target.git("update-index", "--assume-unchanged", "assumed")
    target.git("update-index", "--skip-worktree", "skipped")
    (tmp_path / "outside").mkdir()
    (target / "link").symlink_to(tmp_path / "outside")
    assert refused(target, save(repo)) == tuple(sorted(blocked))


def test_a_merge_without_its_base_is_refused(repo, tmp_path):
    repo.commit({"poem": POEM})
    repo.write({"poem": FIRST})
    saved, target = save(repo), Repo.init(tmp_path / "stranger")
    target.commit({"poem": LAST})
    target.git("fetch", repo.path, f"{NAMESPACE}/*:{NAMESPACE}/*")
    assert refused(target, saved) == ("poem",)


def test_a_locked_index_stops_a_restore_but_not_a_save(repo):
    target = repo.add_worktree("target")
    make_a_mess(repo)
    before = state(target)
    for worktree in (repo, target):
        (worktree.git_dir / "index.lock").touch()
    with pytest.raises(Locked):
        snapshots(target).restore(save(repo).id)
    assert state(target) == before
    assert (target.git_dir / "index.lock").exists()


def test_a_read_only_git_dir(repo):
    make_a_mess(repo)
    saved = save(repo)
    store = f"Snapshots(Repository.find(), {snapshots(repo).namespace!r})"
    script = f"from gitstate import *; {store}.restore({saved.id!r})"

    refused = run(*read_only(repo.git_dir), sys.executable, "-c", script, cwd=repo, code=1)

    assert "ReadOnly" in refused.err


def test_running_out_of_room_changes_nothing(repo):
    target = repo.add_worktree("target")
    make_a_mess(repo)
    repo.write({"z/large": bytes(2_000_000)})
    saved, before = save(repo), state(target)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(GitStateError, match="nothing was restored"):
            snapshots(target).restore(saved.id)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert state(target) == before


def test_choosing_what_to_save(repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "secret"})
    assert save(repo) is None
    repo.write({"a": "staged", "b": "x" * 1000})
    repo.git("add", "a")
    repo.write({"a": "unstaged"})
    saved = save(repo, only=lambda path: path != "b", also=[".env"], max_bytes=100)
    contents = sorted(snapshots(repo).contents(saved.id))
    assert contents == [(".env", b"secret"), ("a", b"staged"), ("a", b"unstaged")]
    with pytest.raises(TooLarge, match=r"largest are 'b' \(1,000\)"):
        save(repo, max_bytes=100)


def test_what_cannot_be_saved_is_named(repo):
    Repo.init(repo / "module").commit({"a": "x"})
    repo.commit()
    repo.git("config", "diff.ignoreSubmodules", "all")
    Repo.init(repo / "nested").commit({"a": "x"})
    repo.git("update-index", "--assume-unchanged", "README.md", "src/app.py")
    repo.write({"module/a": "edited", "README.md": "edited"})
    saved = save(repo)
    assert (saved.paths, saved.left_out) == ((), ("README.md", "module", "nested"))


def test_listing_expiring_and_deleting(repo):
    repo.write({"a": "x"})
    old, new, store = save(repo), save(repo, now=NOW + DAY), snapshots(repo)
    repo.git("update-ref", f"{NAMESPACE}/bad", "HEAD")
    assert (list(store.list()), list(store.list().damaged)) == ([new, old], ["bad"])
    assert store.expire(NOW + DAY) == (old.id,)
    assert store.get(new.id) == new
    store.delete(new.id)
    for id in (old.id, new.id, "bad^{tree}"):
        with pytest.raises(KeyError):
            store.get(id)


def rewrite(repo, saved, edit):
    """Replace a snapshot's manifest, as a remote could."""
    ref = f"{NAMESPACE}/{saved.id}"
    manifest = json.loads(repo.git("show", f"{ref}:manifest.json"))
    edit(manifest)
    new = repo.git("hash-object", "-w", "--stdin", stdin=json.dumps(manifest))
    rows = repo.git("ls-tree", ref).replace(repo.git("rev-parse", f"{ref}:manifest.json"), new)
    tree = repo.git("mktree", stdin=rows + "\n")
    repo.git("update-ref", ref, repo.git("commit-tree", "-m", "edited", tree))


@pytest.mark.parametrize("path", ["../x", ".git/x", "a/.GIT/x", "a//x", "link/x", "LINK/x", "\0"])
def test_a_manifest_with_a_bad_path_is_damaged(repo, path):
    repo.write({"a": "x"})
    (repo / "link").symlink_to("src")
    saved = save(repo)
    rewrite(repo, saved, lambda manifest: manifest["items"][0].update(path=path))
    with pytest.raises(Damaged, match=saved.id):
        snapshots(repo).restore(saved.id)


def test_a_newer_format_is_refused_and_kept(repo):
    repo.write({"a": "x"})
    saved = save(repo)
    rewrite(repo, saved, lambda manifest: manifest.update(format=3))
    assert snapshots(repo).expire(NOW + 9 * DAY) == ()
    with pytest.raises(NewerFormat):
        snapshots(repo).get(saved.id)


def test_more_files_take_no_more_processes(repo, tmp_path):
    def processes(count):
        names = [f"{count}/{n}" for n in range(count)]
        repo.commit(dict.fromkeys(names, "old"))
        target = repo.add_worktree(f"target-{count}")
        repo.write({name: name for name in names})
        repo.git("add", ".")
        trace = tmp_path / f"trace-{count}"
        os.environ["GIT_TRACE"] = str(trace)
        snapshots(target).restore(save(repo).id)
        del os.environ["GIT_TRACE"]
        return trace.read_text().count("built-in: git")

    assert 0 < processes(2) == processes(150)
