"""Whether a formatter changes any hash, and whether any change to a token leaves one as it was.

python -m tests.bench.eval_formatters FOLDER... --formatter "black -q -l 60" [--mutations 500]

The folders are copied first. The formatter is given the copies' paths, to rewrite in place.
"""

import argparse
import random
import shlex
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from jouet.notes.symbols import language_of, outline
from tests.notes.symbols.mutations import mutants

MUTATIONS_PER_FILE = 10


def compare(path, before, after, counts):
    old, new = outline(path.name, before), outline(path.name, after)
    counts.update({"files": 1, "reformatted": int(before != after)})
    if old.hash != new.hash:
        counts["files changed"] += 1
        print(f"changed: {path}")
    for name, definition in old.definitions.items():
        kind = "definitions" if definition.believed else "unbelieved"
        counts[kind] += 1
        if name not in new.definitions or new.definitions[name].hash != definition.hash:
            counts[f"{kind} changed"] += 1
            print(f"changed: {path}:{name} ({kind})")


def reformat(files, formatter, counts):
    with tempfile.TemporaryDirectory() as scratch:
        copies = [Path(scratch, *path.parts[1:]) for path in files]
        for path, copy in zip(files, copies, strict=True):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes())
        subprocess.run([*shlex.split(formatter), *copies], stdout=subprocess.DEVNULL, check=False)
        for path, copy in zip(files, copies, strict=True):
            compare(path, path.read_bytes(), copy.read_bytes(), counts[language_of(path.name)])


def mutate(files, total, counts):
    chance = random.Random(0)
    for path in chance.choices(files, k=total // MUTATIONS_PER_FILE):
        tally = counts[language_of(path.name)]
        for old, data, what in mutants(path.name, path.read_bytes(), chance, MUTATIONS_PER_FILE):
            new = outline(path.name, data).definitions.get(old.name)
            tally["mutations"] += 1
            if new and new.hash == old.hash:
                tally["mutations missed"] += 1
                print(f"missed: {path}:{old.name} {what}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--formatter")
    parser.add_argument("--mutations", type=int, default=0)
    given = parser.parse_args()
    found = (path for folder in given.folders for path in folder.resolve().rglob("*"))
    files = sorted(path for path in found if language_of(path.name) and path.is_file())
    counts = defaultdict(Counter)
    if given.formatter:
        reformat(files, given.formatter, counts)
    mutate(files, given.mutations, counts)
    for language, tally in counts.items():
        print(f"{language}:", ", ".join(f"{number} {what}" for what, number in tally.items()))


if __name__ == "__main__":
    main()
