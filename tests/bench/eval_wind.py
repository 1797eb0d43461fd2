"""Every suggestion that winding makes from past sessions, with no daily cap, for reading.

    python -m tests.bench.eval_wind FOLDER

FOLDER is laid out as a home folder, with `.claude` or `.codex` in it. It is only read: the ledger
is built in a throwaway home. The near misses that follow the notes are where to look for what
winding should have noticed.
"""

import os
import sys
import tempfile
import textwrap
import time
from collections import defaultdict
from pathlib import Path

from jouet import ledger
from jouet.base.caller import Caller
from jouet.sessions import catalog
from jouet.wind import importing, repeated_instructions
from jouet.wind.patterns import command_purpose
from tests.wind.ledgers import notice

SHOWN = 15


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for agent in folder.resolve().glob(".*"):
            if agent.name in (".claude", ".codex", ".gemini"):
                (home / agent.name).symlink_to(agent)
        caller = Caller(home, {"HOME": scratch, "PATH": os.defpath}, os.getpid())
        transcripts = catalog.find(caller, project=None, subagents=True)
        importing.run(caller, transcripts, lambda found, _: found)
        calls = list(ledger.calls(caller.places))
        started = time.process_time()
        notes = notice(caller)
        took = time.process_time() - started
        notes += repeated_instructions.notice(caller, None)
        size = (caller.places.state / "tally.json").stat().st_size
    sessions = len({call.session for call in calls})
    print(f"{len(transcripts)} transcripts, {sessions} sessions, {len(calls)} calls")
    print(f"{len(notes)} notes in {took:.2f} s, from a tally of {size >> 10} KiB\n")
    for note in notes:
        print(f"{note.kind}: {note.noticed}", f"({note.repository})" if note.repository else "")
        if note.proposal:
            print(f"    Add to the instruction file: {note.proposal.draft}")
            print(textwrap.indent(note.proposal.why, "    "))
        print(note.draft.toml if note.draft else "".join(f"    {s}\n" for s in note.shapes))
    noted = {shape for note in notes for shape in note.shapes}
    rest = [call for call in calls if call.shape not in noted]
    near_misses("Failed", [call for call in rest if call.exit_code])
    near_misses("Slept", [call for call in rest if "sleep" in call.shape])
    near_misses("Succeeded", [call for call in rest if call.exit_code == 0 and works(call.shape)])


def works(shape):
    return any(
        c.program != "git" and not command_purpose.looks_around(c)
        for c in command_purpose.commands(shape)
    )


def near_misses(title, calls):
    sessions = defaultdict(list)
    for call in calls:
        sessions[call.shape].append(call.session)
    repeated = [(len(set(s)), len(s), shape) for shape, s in sessions.items() if len(s) > 1]
    print(f"\n{title} more than once, with no note: {len(repeated)} shapes (sessions, calls)")
    for in_sessions, count, shape in sorted(repeated, reverse=True)[:SHOWN]:
        print(f"{in_sessions:4} {count:4}  {shape}")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
