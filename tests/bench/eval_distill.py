"""The size of the distill prompt for every transcript in a folder. Exits 1 if one is too large.

    python -m tests.bench.eval_distill FOLDER [--prompts FOLDER]

FOLDER is only read. Each session is briefed in an empty repository in a throwaway home.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from jouet.base.errors import Precondition
from jouet.base.settings import LEARN_QUIET_CALLS
from jouet.notes.learning.distill import prompt
from jouet.notes.learning.distill.undistilled import Stretch
from tests.support.notes import caller_in
from tests.support.repos import Repo
from tests.support.sandbox import sealed_environment

LIMIT_TOKENS = 15_000


def measure(caller, folder, prompts):
    tokens, quiet, slowest = {}, 0, 0
    for path in sorted(folder.rglob("*.jsonl*")):
        started = time.process_time()
        try:
            stretch = Stretch.read(caller, path)
        except Precondition as error:
            print(error.message)
            continue
        made = prompt.brief(caller, stretch)
        slowest = max(slowest, time.process_time() - started)
        tokens[path] = made.tokens
        quiet += stretch.is_quiet(caller.settings[LEARN_QUIET_CALLS])
        if prompts:
            (prompts / f"{path.stem}.md").write_text(made.prompt)
    largest = max(tokens, key=tokens.get)
    print(f"{len(tokens)} transcripts, {quiet} of them quiet; the slowest took {slowest:.2f} s")
    print(f"median {statistics.median(tokens.values()):,.0f} tokens")
    print(f"largest {tokens[largest]:,} tokens: {largest.name}")
    return tokens[largest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prompts", type=Path, help="an existing folder to write the prompts to")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, sealed_environment(Path(scratch)), clear=True),
    ):
        caller = caller_in(Repo.init(Path(scratch, "repo")))
        return measure(caller, given.folder.resolve(), given.prompts) >= LIMIT_TOKENS


if __name__ == "__main__":
    sys.exit(main())
