"""The few steps that most of these tests share."""

import json

from gitstate import Collection, Repository

REF = "refs/app/notes"


def collection(path, name="notes", type=str, **options):
    return Collection(Repository.find(path), f"refs/app/{name}", type, **options)


def put(records, **changes):
    return records.update(lambda _: changes, " ".join(changes))


def stored_paths(repo, ref=REF):
    """Where git finds each record, by its id."""
    paths = repo.git("ls-tree", "-r", "--name-only", ref, "records").split()
    return {path.rpartition("/")[2].removesuffix(".json"): path for path in paths}


def as_git_reads(repo, ref=REF):
    paths = stored_paths(repo, ref)
    return {id: json.loads(repo.git("show", f"{ref}:{path}")) for id, path in paths.items()}


def edit_by_hand(repo, files, ref=REF):
    """Commit to a collection as another program would: in a checkout, with plain git."""
    repo.git("switch", "--detach", ref)
    repo.git("update-ref", ref, repo.commit(files))
    repo.git("switch", "main")
