"""Measure how often recall puts the right session among its first five hits, beside plain BM25.

    python -m tests.bench.eval_recall HOME QUESTIONS [--model FOLDER]

HOME is a throwaway home folder with transcripts. Each line of QUESTIONS is JSON with a `question`,
the start of the right `session`'s id, and a label for its `wording`. Every repository is searched.
"""

import argparse
import json
import os
import re
import sqlite3
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.socket_servers import stop_all
from jouet.notes import semantic
from jouet.recall import hits, index

FIRST = 5


def plain_bm25(caller):
    """The same turns, each as one text, with no stems, weights, pairs or synonyms."""
    source, db = index.Index(index.place(caller)), sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE turns USING fts5(session UNINDEXED, text)")
    for row, id in source.rows("SELECT t.row, id FROM turns t JOIN sessions s ON s.row = session"):
        turn = source.turn(row)
        commands = (ran.command for ran in turn.commands)
        texts = turn.request, turn.answer, *turn.said, *commands, *turn.errors, *turn.files
        db.execute("INSERT INTO turns VALUES (?, ?)", (id, " ".join(texts)))

    def search(question):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        found = db.execute("SELECT session FROM turns WHERE text MATCH ? ORDER BY rank", [words])
        return list(dict.fromkeys(id for (id,) in found))[:FIRST]

    return search


def recall(caller, nearest=None):
    def search(question):
        while (found := hits.search(caller, hits.Query(question, True), nearest)).warnings:
            print(*found.warnings, end="\r")
            time.sleep(5)
        return [hit.session_id for hit in found.hits]

    return search


def report(name, search, questions):
    right = defaultdict(list)
    for each in questions:
        found = any(id.startswith(each["session"]) for id in search(each["question"]))
        right["all"].append(found)
        right[each["wording"]].append(found)
    print(f"{name:70}", *(f"{label} {sum(one)}/{len(one)}" for label, one in right.items()))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("home", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--model", type=Path)
    given = parser.parse_args()
    questions = [json.loads(line) for line in given.questions.read_text().splitlines()]
    with tempfile.TemporaryDirectory() as run:
        env = {"HOME": str(given.home.resolve()), "PATH": os.defpath, "XDG_RUNTIME_DIR": run}
        env |= {"JOUET_NOTES_MODEL_FOLDER": str(given.model.resolve())} if given.model else {}
        caller = Caller(given.home.resolve(), env, os.getpid()).serve()
        try:
            report("recall, by words", recall(caller), questions)
            report("plain BM25", plain_bm25(caller), questions)
            if given.model:
                report(
                    "recall, with meaning", recall(caller, semantic.for_recall(caller)), questions
                )
        finally:
            stop_all(env)


if __name__ == "__main__":
    main()
