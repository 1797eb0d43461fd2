"""Precision, recall and silence of what `orient` serves, on labelled requests.

    python -m tests.bench.eval_retrieval REPOSITORY FOLDER [--model FOLDER] [--rerank] [--mistakes]

FOLDER holds `notes.jsonl`, as `jouet notes add` reads it, and `requests.jsonl`, where a line has
`request`, `group`, and in `relevant` the titles of the notes that would help. REPOSITORY is only
read: the notes are added to a copy, in a throwaway home. `--few` measures with five notes at a
time, and `--among FILE` with that file's notes added, of which none counts as relevant.
"""

import argparse
import json
import os
import re
import shutil
import sqlite3
import sys
import tempfile
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from jouet.base import socket_servers
from jouet.notes import semantic, serving, store
from jouet.notes.index import Index
from jouet.search.english import is_filler
from tests.support.notes import add_notes, caller_in, checkout_of
from tests.support.repos import Repo
from tests.support.sandbox import sealed_environment

MODEL_ATTEMPTS = 100
FEW = 5
BM25_GATE = 7.0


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


def plain_bm25(notes, cases, gate):
    """The baseline: the best note by FTS5 alone, if it scores above `gate`."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(title, text, tokenize = porter)")
    rows = [(note.title, " ".join((*note.answers, note.body))) for note in notes]
    db.executemany("INSERT INTO notes VALUES (?, ?)", rows)
    for case in cases:
        telling = filterfalse(is_filler, re.findall(r"\w+", case["request"].lower()))
        words = " OR ".join(f'"{word}"' for word in set(telling))
        query = "SELECT title, -rank FROM notes(?) ORDER BY rank LIMIT 1"
        served = {title for title, score in db.execute(query, (words or '""',)) if score > gate}
        yield Outcome(case["request"], case["group"], set(case["relevant"]), served)


def rankings(repo, options):
    yield "By words", caller_in(repo, JOUET_NOTES_SEMANTIC="false")
    if options.model:
        folder = {"JOUET_NOTES_MODEL_FOLDER": str(options.model.absolute())}
        wait_for_model(caller_in(repo, **folder))
        yield "With meaning", caller_in(repo, **folder)
        if options.rerank:
            reranking = caller_in(repo, **folder, JOUET_NOTES_RERANK="true")
            if semantic.rerank(reranking, "ready?", [], patient=True) is None:
                sys.exit("the cross-encoder doesn't answer")
            yield "Reranked", reranking


def own_words(caller, notes):
    """How many titles and questions bring their own note."""
    asked = [(text, note.title) for note in notes for text in (note.title, *note.answers)]
    answers = (serving.orient(caller, text, via="orient").notes for text, _ in asked)
    found = [
        title in {n.title for n in got} for (_, title), got in zip(asked, answers, strict=True)
    ]
    return share(sum(found), len(found))


def evaluate(scratch, options):
    repo = Repo.init(scratch / "repo")
    without_git = shutil.ignore_patterns(".git")
    shutil.copytree(options.repository, repo, ignore=without_git, symlinks=True, dirs_exist_ok=True)
    repo.commit()
    typed, cases = read(options.folder / "notes.jsonl"), read(options.folder / "requests.jsonl")
    others = add_notes(repo, read(options.among)) if options.among else []
    size = FEW if options.few else len(typed)
    outcomes = {}
    for start in range(0, len(typed) - size + 1, size):
        notes = add_notes(repo, typed[start : start + size])
        titles = {note.title for note in notes}
        asked = [case | {"relevant": titles.intersection(case["relevant"])} for case in cases]
        outcomes.setdefault("Plain BM25", []).extend(
            plain_bm25(notes + others, asked, options.bm25_gate)
        )
        for name, caller in rankings(repo, options):
            outcomes.setdefault(name, []).extend(ask(caller, case) for case in asked)
            if options.own_words:
                print(f"{name}, found by their own title or question: {own_words(caller, notes)}")
        gone = dict.fromkeys(note.id for note in notes)
        store.change(checkout_of(repo), lambda _, gone=gone: gone, "Remove")
    for name, found in outcomes.items():
        report(name, found, options.mistakes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("repository", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, help="also measure with the model in this folder")
    parser.add_argument("--rerank", action="store_true", help="and with its `reranker` folder")
    parser.add_argument("--few", action="store_true", help=f"with {FEW} notes at a time")
    parser.add_argument("--among", type=Path, help="with the notes in this file too")
    parser.add_argument("--own-words", action="store_true", help="ask each title and question")
    parser.add_argument("--bm25-gate", type=float, default=BM25_GATE)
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
