"""Precision, recall and silence of what `orient` serves, on labelled requests.

    python -m tests.bench.eval_retrieval REPOSITORY FOLDER [--model FOLDER] [--mistakes]

FOLDER holds `notes.jsonl`, as `jouet notes add` reads it, and `requests.jsonl`, where a line has
`request`, `group`, and in `relevant` the titles of the notes that would help. REPOSITORY is only
read: the notes are added to a copy, in a throwaway home.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from jouet.base import socket_servers
from jouet.notes import semantic, serving
from jouet.notes.index import Index
from tests.support.notes import add_notes, caller_in
from tests.support.repos import Repo
from tests.support.sandbox import sealed_environment

MODEL_ATTEMPTS = 20


class Outcome(NamedTuple):
    request: str
    group: str
    relevant: set[str]
    served: set[str]


def read(path):
    return [json.loads(line) for line in path.read_text("utf-8-sig").split("\n") if line.strip()]


def ask(caller, case):
    served = {note.title for note in serving.orient(caller, case["request"], via="orient").notes}
    return Outcome(case["request"], case["group"], set(case["relevant"]), served)


def share(part, whole):
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "-"


def figures(outcomes):
    right = sum(len(each.served & each.relevant) for each in outcomes)
    unanswerable = [each for each in outcomes if not each.relevant]
    return (
        share(right, sum(len(each.served) for each in outcomes)),
        share(right, sum(len(each.relevant) for each in outcomes)),
        share(sum(not each.served for each in unanswerable), len(unanswerable)),
    )


def report(title, outcomes, mistakes):
    groups = {each.group: [o for o in outcomes if o.group == each.group] for each in outcomes}
    rows = [(name, *figures(group)) for name, group in (groups | {"all": outcomes}).items()]
    for row in [(title, "precision", "recall", "silence"), *rows]:
        print("".join(f"{cell:16}" for cell in row).rstrip())
    for each in outcomes if mistakes else ():
        if each.served != each.relevant:
            print(f"{each.request[:80]!r} got {sorted(each.served)}, not {sorted(each.relevant)}")
    print()


def wait_for_model(caller):
    """Otherwise figures by words would pass for the model's."""
    with Index.open(caller) as index:
        attempts = range(MODEL_ATTEMPTS)
        if not any(semantic.similar(caller, index, "ready?", patient=True) for _ in attempts):
            sys.exit("the model doesn't answer")


def evaluate(scratch, options):
    repo = Repo.init(scratch / "repo")
    without_git = shutil.ignore_patterns(".git")
    shutil.copytree(options.repository, repo, ignore=without_git, symlinks=True, dirs_exist_ok=True)
    repo.commit()
    add_notes(repo, read(options.folder / "notes.jsonl"))
    cases = read(options.folder / "requests.jsonl")
    caller = caller_in(repo, JOUET_NOTES_SEMANTIC="false")
    report("By words", [ask(caller, case) for case in cases], options.mistakes)
    if options.model:
        caller = caller_in(repo, JOUET_NOTES_MODEL_FOLDER=str(options.model.absolute()))
        wait_for_model(caller)
        report("With meaning", [ask(caller, case) for case in cases], options.mistakes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="also measure with the model in this folder")
    parser.add_argument("--mistakes", action="store_true", help="list each wrong answer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        env = sealed_environment(Path(scratch))
        with mock.patch.dict(os.environ, env, clear=True):
            try:
                evaluate(Path(scratch), options)
            finally:
                for address in socket_servers.addresses(env):
                    socket_servers.stop(address)


if __name__ == "__main__":
    main()
