"""Find a command that fails every time, and the command that worked in its place."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, field

from jouet.base.text import comma_set
from jouet.ledger import Entry
from jouet.shell import replayable
from jouet.shell.checks import check_kind
from jouet.shell.failure_statuses import is_answer
from jouet.shell.model import Command
from jouet.wind.note import Note, RuleDraft, key_of
from jouet.wind.patterns import command_purpose
from jouet.wind.patterns.bounded_counts import Evidence, put, touch
from jouet.wind.patterns.rule_drafts import Drafter

NOT_EXECUTABLE = 126
NOT_FOUND = 127
STOPPED = frozenset({124, 130, 137, 141, 143})
"""A timeout, Ctrl-C, a kill or a closed pipe ended it, which says nothing of whether it works."""
CIRCUMSTANTIAL = comma_set(
    """git, gh, glab, jj, hg, svn, curl, wget, http, ssh, scp, sftp, rsync, ping, nc, dig, nslookup,
    npm, pnpm, yarn, bun, cargo, go, docker, docker-compose, podman, kubectl, helm, terraform, aws,
    gcloud, az, psql, pg_isready, mysql, redis-cli, mongosh, sqlite3, systemctl"""
)
"""These fail for the state of a repository, a server, a login or the network."""
USAGE_ERRORS = {"git": 129, "curl": 2, "wget": 2, "rsync": 1, "jj": 2, "aws": 252}
"""The others have no status that is kept for bad usage."""
SCRIPT_SUFFIXES = (".sh", ".bash", ".zsh", ".py", ".rb", ".pl", ".php", ".js", ".mjs", ".ts")
"""A shape keeps only a program's base name, so this is the one sign that it was run by its path."""


def to_blame(command: Command, code: int) -> bool:
    """Whether the fault is the command's, and not that of what it was given or where it ran."""
    if command.program.endswith(SCRIPT_SUFFIXES) or command_purpose.runs_task(command):
        return False
    if command_purpose.runs_script(command):
        return code == NOT_FOUND and command.program not in ("sh", "bash", "zsh", "npx")
    chores = command_purpose.LOOKING | command_purpose.FILE_CHORES
    if check_kind(command) or command_purpose.among(command, chores):
        return code == NOT_FOUND
    if command.program in CIRCUMSTANTIAL:
        return code in (NOT_EXECUTABLE, NOT_FOUND) or _misused(command, code)
    return code not in STOPPED


def _misused(command: Command, code: int) -> bool:
    # Outside a repository, a sound `git diff` ends as a usage error too.
    return code == USAGE_ERRORS.get(command.program) and command.subcommands != ("diff",)


EQUIVALENTS = tuple(
    map(
        comma_set,
        (
            "rg, grep, egrep, ag, ack, git grep",
            "fd, fdfind, find",
            "bat, batcat, cat",
            "python, py",
            "pip, uv pip",
            "node, nodejs",
            "npm, pnpm, yarn, bun",
            "curl, wget",
            "docker, podman",
            "docker-compose, docker compose, podman-compose",
            "apt, apt-get, dnf, yum, brew",
            "sed, gsed",
            "awk, gawk",
            "md5, md5sum",
            "shasum, sha256sum",
            "netstat, ss",
            "open, xdg-open",
        ),
    )
)


def stands_in(other: Command, failed: Command) -> bool:
    """`python3` stands in for `python`, and `gh pr list` for `gh pr view`, but `gh api` doesn't."""
    if command_purpose.asks_about_itself(other):
        return False
    if _words(other)[0] == _words(failed)[0] and _words(other)[1:2] == _words(failed)[1:2]:
        return True
    for group in EQUIVALENTS:
        ours, theirs = _verb(failed, group), _verb(other, group)
        if ours is not None and theirs is not None:
            return ours == theirs or not (ours and theirs)
    return False


def _words(command: Command) -> tuple[str, ...]:
    """Its program, less any version, and its subcommands."""
    return command.program.rstrip("0123456789.") or command.program, *command.subcommands


def _verb(command: Command, group: frozenset[str]) -> tuple[str, ...] | None:
    """The subcommand after its name in the group, if it has one. None if it is not in the group."""
    words = _words(command)
    if " ".join(words[:2]) in group:
        return words[2:3]
    return words[1:2] if {words[0], command.program} & group else None


MIN_FAILURES = 3
RECOVERY_CALLS = 3
"""A success within so many calls of a failure may be what worked instead."""
MAX_WORKED = 5000
MAX_FAILING = 500
MAX_RECOVERING = 50
MAX_REMEDIES = 6

MEANINGS = {NOT_EXECUTABLE: ", not executable", NOT_FOUND: ", not found"}
UNWRAPPED = "return #jouet.command.wrappers == 0"


class Usage(NamedTuple):
    command: Command
    phrase: str
    key: str
    """The phrase and the flags, which is all that a drafted matcher tells apart."""


class Failing(Struct):
    evidence: Evidence = field(default_factory=Evidence)
    last_exit: int = 0
    remedies: dict[str, Evidence] = {}


class Failures(Struct):
    worked: dict[str, str] = {}
    """A shape of each usage that has ever succeeded."""
    failing: dict[str, Failing] = {}
    recovering: dict[str, tuple[str, int]] = {}
    """For a session, the usage that last failed and how many more calls may be its remedy."""

    def see(self, entry: Entry) -> None:
        session = entry.session or ""
        failed, calls_left = self.recovering.pop(session, ("", 0))
        if calls_left > 1:
            self.recovering[session] = failed, calls_left - 1
        for shape, code in _credited(entry):
            if not (usage := _usage(shape)):
                continue
            if code == 0 or is_answer(shape, code):
                put(self.worked, usage.key, shape, MAX_WORKED)
                self.failing.pop(usage.key, None)
                if code == 0 and (failing := self.failing.get(failed)) and _mends(usage, failing):
                    touch(failing.remedies, usage.key, Evidence, MAX_REMEDIES).add(entry, shape)
            elif usage.key not in self.worked and to_blame(usage.command, code):
                failing = touch(self.failing, usage.key, Failing, MAX_FAILING)
                failing.evidence.add(entry, shape)
                failing.last_exit = code
                put(self.recovering, session, (usage.key, RECOVERY_CALLS), MAX_RECOVERING)

    def notes(self, drafter: Drafter) -> Iterator[Note]:
        """One for each program and subcommands, about the flags that failed most."""
        noted = set()
        for failing in sorted(self.failing.values(), key=lambda each: -each.evidence.count):
            evidence, shapes = failing.evidence, failing.evidence.commonest()
            usage = _usage(shapes[0]) if evidence.reaches(MIN_FAILURES) else None
            if not usage or usage.phrase in noted:
                continue
            noted.add(usage.phrase)
            ended = f"last {_ending(failing.last_exit)}"
            noticed = f"`{shapes[0]}` failed {evidence} ({ended}) and never worked"
            if draft := self._draft(drafter, usage, failing, noticed):
                yield Note(
                    key=_note_key(usage),
                    kind="rule",
                    noticed=noticed,
                    created=drafter.now,
                    shapes=shapes,
                    count=evidence.count,
                    sessions=evidence.sessions,
                    draft=draft,
                )

    def disproves(self, note: Note) -> bool:
        """Whether the note is of a command that never worked, and that has worked since."""
        usage = _usage(note.shapes[0]) if note.shapes else None
        if not usage or note.key != _note_key(usage):
            return False
        was_missing = _ending(NOT_FOUND) in note.noticed
        return usage.key in self.worked or (was_missing and self._installed(usage))

    def _kin(self, usage: Usage) -> dict[str, Usage]:
        """The uses of its program that have worked, by shape, the latest first."""
        program = usage.command.program
        return {
            shape: other
            for shape in reversed(self.worked.values())
            if program in shape and (other := _usage(shape)) and other.command.program == program
        }

    def _installed(self, usage: Usage) -> bool:
        kin = self._kin(usage).values()
        return any(other.command.wrappers == usage.command.wrappers for other in kin)

    def _draft(
        self, drafter: Drafter, usage: Usage, failing: Failing, noticed: str
    ) -> RuleDraft | None:
        program, kin = usage.command.program, self._kin(usage)
        fires = [replayable(shape) for shape in failing.evidence.commonest()]
        if (failing.last_exit == NOT_FOUND and self._installed(usage)) or drafter.covered(fires[0]):
            return None
        remedy = _remedy(failing)
        match = {"command": usage.phrase, "exact_flags": command_purpose.flags(usage.command)}
        what = usage.key
        if failing.last_exit == NOT_FOUND:  # No flag or subcommand will make it appear.
            what = " ".join((*command_purpose.wrapper_words(usage.command), program))
            match = {"command": what}
        elif glued := command_purpose.glued_flags(usage.command):
            match["value_flags"] = glued
        fields: dict[str, object] = {
            "why": f"{noticed}.",
            "message": f"`{what}` has never worked on this machine"
            f" ({_ending(failing.last_exit)})."
            + (f" What worked instead: `{remedy}`." if remedy else ""),
            "match": match,
        }
        if not usage.command.wrappers and any(other.command.wrappers for other in kin.values()):
            # A matcher sees through wrappers, and `uv run x` may work where `x` does not.
            fields["script"] = UNWRAPPED
        # The last is for a program that never worked at all: asking after it is not running it.
        quiet = map(replayable, [*filter(None, [remedy]), *kin, f"which {program}"])
        return drafter.draft(f"{usage.phrase} fails", fields, fires=fires, quiet=quiet)


def _credited(entry: Entry) -> Iterator[tuple[str, int]]:
    """A command's shape has lost its wrappers, so those that provide its program are put back."""
    for place, (shape, code) in enumerate(entry.commands):
        if code is None:
            continue
        # Only a line that starts otherwise than the command can have wrapped it.
        line = () if entry.shape.startswith(shape) else command_purpose.commands(entry.shape)
        if len(line) == len(entry.commands) and command_purpose.provided(line[place]):
            shape = " ".join((*command_purpose.wrapper_words(line[place]), shape))
        yield shape, code


@lru_cache(4096)
def _usage(shape: str) -> Usage | None:
    commands = command_purpose.commands(shape)
    if not commands or command_purpose.VALUE in commands[0].program:
        return None
    phrase = command_purpose.phrase(commands[0])
    return Usage(commands[0], phrase, " ".join((phrase, *command_purpose.flags(commands[0]))))


def _note_key(usage: Usage) -> str:
    return key_of("rule", "fails", usage.phrase)


def _ending(code: int) -> str:
    return f"exit {code}{MEANINGS.get(code, '')}"


def _mends(usage: Usage, failing: Failing) -> bool:
    failed = _usage(failing.evidence.commonest()[0])
    return failed is not None and stands_in(usage.command, failed.command)


def _remedy(failing: Failing) -> str | None:
    """What stood in for it in the most sessions."""
    ranked = [
        (each.sessions, each.count, each.commonest()[0]) for each in failing.remedies.values()
    ]
    return max(ranked)[-1] if ranked else None
