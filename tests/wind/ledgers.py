"""Writing a ledger in process, with the lines that the hooks and an import write."""

import os
from itertools import count

from jouet import ledger, shell
from jouet.agents.events import Outcome
from jouet.base.caller import Caller
from jouet.ledger import imported
from jouet.wind import scan_ledger


def notice(caller, **budget):
    """Every pattern that passes its thresholds, whether or not it has a note yet."""
    tally = scan_ledger.read(caller, **budget)
    return tally.notes(caller) if tally else []


class Ledger:
    def __init__(self, home):
        self.now = 1_800_000_000.0
        self.caller = Caller(home, dict(os.environ), os.getpid(), lambda: self.now)
        self.journal = ledger.journal(self.caller.places)
        self.keys = count()

    def fields(self, key, command, session, repository="/project", rules=()):
        call = ledger.call(key, None, "shell", shell.parse(command), rules)
        whose = {"agent": "claude", "session": session, "repository": repository}
        return call | whose | {"at": self.now}

    def start(self, command, session="a", **options):
        key = f"call-{next(self.keys)}"
        self.journal.append(self.fields(key, command, session, **options))
        return key, session

    def end(self, call, exit_code, seconds=0.1):
        key, session = call
        result = ledger.result(key, Outcome(key, exit_code, round(seconds * 1000)))
        self.journal.append(result | {"at": self.now, "session": session})

    def ran(self, command, exit_code=0, sessions="aab", seconds=0.1, **options):
        """One call for each letter of `sessions`."""
        for session in sessions:
            self.end(self.start(command, session, **options), exit_code, seconds)

    def imports(self, key, command, exit_code, session):
        call = imported.encode(self.fields(key, command, session))
        imported.add(self.caller.places, [imported.Row(key.encode(), self.now, call, exit_code, 1)])

    def notes(self, **options):
        return notice(self.caller, **options)

    def counts(self):
        return [(note.count, note.sessions) for note in self.notes()]
