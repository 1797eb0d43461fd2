import json
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from jouet.base.caller import Caller
from jouet.sessions import call_categories, catalog, reading
from jouet.shell import line as shell_line
from jouet.wind.digest import report, text
from jouet.wind.redacted_quotes import Privacy
from tests.bench import CORPUS, SCALE, history
from tests.bench.timing import Figure, fewer, peak_memory, ratio
from tests.support.transcripts import Claude

TRANSCRIPT_BYTES = 400_000_000 * SCALE
BUDGETS = (300, 500, 1000, 4000)


def measure(folder):
    large = write_large(Path(os.environ["HOME"]))
    name = f"digest of one {history.megabytes(TRANSCRIPT_BYTES)} transcript, peak memory"
    yield peak_memory(name, "jouet", "wind", "digest", large, cwd=folder, target=150)
    large.unlink()
    if not CORPUS:
        print("skipped digest: `make bench CORPUS=FOLDER` names a home folder with transcripts")
        return
    caller, paths = transcripts(folder, CORPUS)
    yield from soundness(caller, paths)
    if SCALE > 1:
        history.fill(folder / "copies", CORPUS, size_of(paths) * SCALE)
        caller, paths = transcripts(folder, folder / "copies")

    def digest():
        shell_line._cached.cache_clear()
        call_categories._skims.cache_clear()
        for path in paths:
            text.of(report(caller, [path]), 4000)

    def load():
        for path in paths:
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError):
                        json.loads(line)

    name = f"digest of {history.megabytes(size_of(paths))} / json.loads"
    yield ratio(name, digest, load, target=1.5, rounds=fewer(5))


def transcripts(folder, home):
    caller = Caller(folder, {**os.environ, "HOME": str(home)}, os.getpid())
    return caller, [each.path for each in catalog.find(caller, subagents=True)]


def size_of(paths):
    return sum(path.stat().st_size for path in paths)


def soundness(caller, paths):
    digests = report(caller, paths).sessions
    over = sum(text.tokens(text.one(one, most)) > most for one in digests for most in BUDGETS)
    yield Figure("digests over a budget", over, 0, "", f"of {len(digests)} at {BUDGETS}")
    public = [name for path in paths for name in hashes_and_paths(path)]
    privacy = Privacy(caller.cwd, None)
    hidden = sum("<redacted>" in privacy.quote(name, len(name)) for name in public)
    yield Figure("commit hashes and paths redacted", hidden, 0, "", f"of {len(public)}")


def hashes_and_paths(path):
    session = reading.read(path)
    said = msgspec.json.encode([session.prompts, session.uses]).decode()
    files = {name for use in session.uses for name in use.call.paths}
    return files | set(re.findall(r"\b(?:[0-9a-f]{40}|[0-9a-f]{7,12})\b", said))


def write_large(home):
    session = Claude(home)
    path = session.write()
    with path.open("ab") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            at = file.tell()
            session.prompt(f"no, try {at}").shell(f"go test ./p{at}", "error: boom\n" * 200, 1)
            for number in range(6):
                session.shell(f"cd src && sed -n 1,90p f{at}{number}.go | head", "code\n" * 1500)
            file.writelines(msgspec.json.encode(record) + b"\n" for record in session.records)
            session.records.clear()
    return path
