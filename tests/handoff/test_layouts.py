"""The facts agree with git in every kind of checkout, and the index is left alone."""

import os

import pytest

from tests.support.repos import Repo


def of_bare(repo):
    return repo.clone("bare.git", "--bare").add_worktree("work")


def submodule(repo):
    repo.git("submodule", "add", repo.clone("library").path, "library")
    return Repo(repo / "library")


def detached(repo):
    repo.git("switch", "--detach")
    return repo


def partial(repo):
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo.clone("partial", "--filter=blob:none")


def sparse(repo, *options):
    repo.commit({"elsewhere/file": "x"})
    repo.git("sparse-checkout", "set", *options, "src")
    return repo


def split_index(repo):
    repo.git("update-index", "--split-index")
    return repo


def fresh(repo, option):
    other = Repo.init(repo.path.parent / "other", option)
    other.commit({"README.md": "hello\n", "src/app.py": "print(1)\n"})
    return other


LAYOUTS = {
    "clone": lambda repo: repo.clone("clone"),
    "linked": lambda repo: repo.add_worktree("linked"),
    "of a bare repository": of_bare,
    "submodule": submodule,
    "unborn": lambda repo: Repo.init(repo.path.parent / "unborn"),
    "detached": detached,
    "shallow": lambda repo: repo.clone("shallow", "--depth=1"),
    "partial": partial,
    "sparse": sparse,
    "sparse index": lambda repo: sparse(repo, "--sparse-index"),
    "split index": split_index,
    "sha256": lambda repo: fresh(repo, "--object-format=sha256"),
    "reftable": lambda repo: fresh(repo, "--ref-format=reftable"),
}

OPERATIONS = {
    "merge": ["merge theirs"],
    "rebase": ["rebase theirs"],
    "rebase (apply)": ["rebase --apply theirs"],
    "am": ["format-patch -1 theirs -o ../patch", "am -3 ../patch/0001-change.patch"],
    "cherry-pick": ["cherry-pick theirs"],
    "cherry-pick (between commits)": ["cherry-pick theirs main~", "commit -am settled"],
    "revert": ["revert HEAD~"],
    "bisect": ["bisect start HEAD HEAD~2"],
}


def check_against_git(repo, jouet):
    """Hand off and pick up while the index is locked, so that taking its lock would fail."""
    index = repo.git_dir / "index"
    os.utime(repo / "README.md", (1, 1))  # A plain `git status` would now rewrite the index.
    before = index.read_bytes(), index.stat().st_mtime_ns
    jouet("handoff", "--with-changes", cwd=repo)
    jouet("pickup", cwd=repo)
    index.with_suffix(".lock").touch()
    handoff = jouet("handoff", "--with-changes", "--json", cwd=repo).json["handoff"]
    jouet("pickup", "--from", handoff["id"], cwd=repo)
    index.with_suffix(".lock").unlink()
    assert (index.read_bytes(), index.stat().st_mtime_ns) == before

    def git(*args):
        return repo.git(*args, code=None) or None

    short = [
        f"{row['code']} {' -> '.join(filter(None, [row.get('renamed_from'), row['path']]))}"
        for row in handoff.get("uncommitted", [])
    ] + [f"?? {path}" for path in handoff.get("untracked", [])]
    assert sorted(short) == sorted(repo.git("status", "--short", "-uall").splitlines())
    assert handoff["worktree"] == git("rev-parse", "--show-toplevel")
    assert handoff.get("branch") == git("branch", "--show-current")
    assert handoff.get("head", {}).get("commit") == git("rev-parse", "-q", "--verify", "HEAD")
    assert handoff.get("upstream", {}).get("name") == git("rev-parse", "--abbrev-ref", "@{u}")
    repo.fsck()
    return handoff


@pytest.mark.parametrize("layout", LAYOUTS)
def test_in_each_layout(repo, jouet, request, layout):
    if layout == "reftable":
        request.getfixturevalue("reftable_git")
    checkout = LAYOUTS[layout](repo)
    checkout.write({"src/staged": "s", "src/intended": "i", "src/new/untracked": "u"})
    checkout.write({"README.md": "hello\n"})
    if layout != "sparse index":  # There, git 2.39 corrupts its own index in `git mv`.
        checkout.git("mv", "src/app.py", "src/main.py", code=None)
    checkout.git("add", "src/staged")
    checkout.git("add", "--intent-to-add", "src/intended")

    assert "operation" not in check_against_git(checkout, jouet)


@pytest.mark.parametrize("refs", ["files", "reftable"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_in_the_middle_of_each_operation(repo, jouet, request, operation, refs):
    if refs == "reftable":
        request.getfixturevalue("reftable_git")
        repo = LAYOUTS[refs](repo)
    repo.git("switch", "-c", "theirs")
    repo.commit({"src/app.py": "theirs\n"})
    repo.git("switch", "main")
    repo.commit({"src/app.py": "ours\n"})
    repo.commit({"src/app.py": "ours again\n"})
    for command in OPERATIONS[operation]:
        repo.git(*command.split(), code=None)

    handoff = check_against_git(repo, jouet)

    assert handoff["operation"] == operation.split()[0]
    assert handoff.get("branch", handoff.get("returns_to")) == "main"
