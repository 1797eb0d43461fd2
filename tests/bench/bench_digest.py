import json
import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from jouet.caller import Caller
from jouet.sessions import catalog, commands, reading
from jouet.wind.digest import budget, report, text
from jouet.wind.privacy import Privacy
from tests.bench import CORPUS
from tests.bench.timing import Figure, peak_memory, ratio
from tests.support.transcripts import Claude

TRANSCRIPT_BYTES = 400_000_000
BUDGETS = (300, 500, 1000, 4000)


def measure(folder):
    large = ("jouet", "wind", "digest", write_large(Path(os.environ["HOME"])))
    yield peak_memory("digest of 400 MB, peak memory", *large, cwd=folder, target=150)
    if not CORPUS:
        print("skipped digest: `make bench CORPUS=FOLDER` names a home folder with transcripts")
        return
    caller = Caller(folder, {**os.environ, "HOME": CORPUS}, os.getpid())
    paths = [each.path for each in catalog.find(caller, subagents=True)]

    def digest():
        commands._remembered.cache_clear()
        commands._skims.cache_clear()
        for path in paths:
            text.of(report(caller, [path]), 4000)

    def load():
        for path in paths:
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError):
                        json.loads(line)

    yield ratio("digest of the corpus / json.loads", digest, load, target=1.5, rounds=3)
    digests = report(caller, paths).sessions
    over = sum(budget.tokens(text.one(one, most)) > most for one in digests for most in BUDGETS)
    yield Figure("digests over a budget", over, 0, "", f"of {len(digests)} at {BUDGETS}")
    public = [name for path in paths for name in hashes_and_paths(path)]
    privacy = Privacy(folder, None)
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
    with path.open("a") as file:
        while file.tell() < TRANSCRIPT_BYTES:
            at = file.tell()
            session.prompt(f"no, try {at}").shell(f"go test ./p{at}", "error: boom\n" * 200, 1)
            for number in range(6):
                session.shell(f"cd src && sed -n 1,90p f{at}{number}.go | head", "code\n" * 1500)
            file.writelines(json.dumps(record) + "\n" for record in session.records)
            session.records.clear()
    return path
