"""Find the issues and pull requests that a memory waits for, and ask their state.

In the patterns here, `@` is the reference that is being judged, and `§` is any other.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Literal

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Failed, Precondition
from jouet.github import batch_lookup, hosts
from jouet.github.batch_lookup import Reference, Release, State
from jouet.github.hosts import OTHER_NAMES, PUBLIC
from jouet.wind.memories.listing import SPAN

# What GitHub said of each reference. An answer that is settled is never asked for again.

FRESH_SECONDS = 20 * 3600


class Known(msgspec.Struct, omit_defaults=True):
    state: State | None = None
    asked: float | None = None
    release: Release | None = None
    """The first release that was seen to have its merge."""
    compared: float | None = None


class Answers:
    def __init__(self, caller: Caller) -> None:
        self.asked: set[Reference] = set()
        self.problems: list[str] = []
        self._caller = caller
        self._path = caller.places.state / "wind-memories.json"
        self._known: dict[str, Known] = {}
        with suppress(OSError, ValueError, msgspec.DecodeError):  # They can all be asked again.
            self._known = msgspec.json.decode(self._path.read_bytes(), type=dict[str, Known])

    def __getitem__(self, reference: Reference) -> Known:
        return self._known.setdefault(f"{reference.host}/{reference}", Known())

    def update(self, wanted: Collection[Reference], to_release: Collection[Reference]) -> None:
        """Ask what is due. What was answered before a failure is kept."""
        for host in sorted({reference.host for reference in wanted}):
            try:
                self._ask(host, sorted(r for r in wanted if r.host == host), to_release)
            except Failed as error:
                self.problems.append(f"claims about {host} were skipped: {error.message}")
        if self.asked:
            try:
                files.replace(self._path, msgspec.json.encode(self._known))
            except OSError as error:
                self.problems.append(f"can't keep the answers in {self._path}: {error.strerror}")

    def _ask(self, name: str, wanted: list[Reference], to_release: Collection[Reference]) -> None:
        caller, now = self._caller, self._caller.clock()
        if not (host := hosts.known(caller).get(name)):
            raise Failed(f"jouet doesn't know that host; {hosts.HOW_TO_ADD}")
        due = [reference for reference in wanted if self._state_is_due(self[reference])]
        for reference, state in batch_lookup.states(caller, host, due):
            self[reference].state, self[reference].asked = state, now
            self.asked.add(reference)
        merges = {r: oid for r in wanted if r in to_release and (oid := self._unreleased(self[r]))}
        for reference, release in batch_lookup.releases(caller, host, merges):
            self[reference].release, self[reference].compared = release, now
            self.asked.add(reference)

    def _state_is_due(self, known: Known) -> bool:
        return not (known.state and known.state.closed) and self._is_old(known.asked)

    def _unreleased(self, known: Known) -> str | None:
        """The merge commit, if it is time to look for it in a release."""
        merge = known.state and known.state.merge_commit
        return merge.oid if merge and not known.release and self._is_old(known.compared) else None

    def _is_old(self, moment: float | None) -> bool:
        return moment is None or not 0 <= self._caller.clock() - moment < FRESH_SECONDS


Place = tuple[str, str]
"""A host and a repository on it."""
Origin = Callable[[], Place | None]

MAX_MENTIONS = 1000
REACH = 160  # Characters on either side of a reference that can speak of it.

_NAME = r"[A-Za-z0-9][\w-]{0,38}/[\w.-]{0,99}[\w-]"
_NUMBER = r"[1-9]\d{0,8}(?!\w)"
MENTION = re.compile(
    rf"https?://(?P<host>[\w.-]+)/(?P<linked>{_NAME})/(?:pull|issues)/(?P<page>{_NUMBER})[\w/#-]*"
    rf"|(?:(?<![\w./-])(?P<named>{_NAME})`?(?:'s)?(?: ?| (?:PR|issue|pull request) )"
    rf"|(?<![\w&/])(?P<nickname>(?!PR#)[\w-]{{1,100}})|(?<![\w&/])(?:PR)?)#(?P<number>{_NUMBER})",
    re.ASCII,
)
HOME_PAGE = re.compile(rf"(?<![\w.])github\.com/({_NAME})", re.ASCII)


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?<![\w-])(?:{each})(?![\w-])" for each in patterns), re.I)


_WORDS = r"(?:[\w'.-]+ ){0,5}?"
_US = r"\(?(?:§(?:,|,? and|,? or) )*@"
_THEN = r"@(?:(?:,|,? and|,? or) §)*\)?[,:]? \(?(?:which |that )?"
_IF = rf"(?:until|till|once|when|after|as soon as) {_WORDS}{_US}"
_BECOMES = r"(?:is|are|gets?|has been|have been) (?:\w+ and )?"
_NOT = r"(?:not|isn't|hasn't|aren't|haven't)(?: yet)?(?: been)?"
_DONE = r"(?:merged|closed|landed|fixed|resolved|shipped|released|reverted)"

NOT_A_REFERENCE = _any(r"(?:priority|step|rule|item|option|colou?r|attempt|line|reason) @")
EXAMPLE = _any(r"(?:like|such as|e\.g\.,?) (?:PR )?@")
OVER = _any(
    rf"(?:was|were|had been|had to|used to|no longer|not|isn't|aren't) (?:be |still )?"
    rf"(?:blocked|wait\w*|pending) {_WORDS}{_US}",
    rf"{_THEN}(?:was|is no longer) (?:still )?(?:open|pending|unreleased)",
    rf"{_THEN}(?:\w+ ){{0,3}}?(?<!not )(?<!yet )(?<!n't )"
    r"(?:shipped|released) (?:in|as|with) v?\d\S*",
)
SETTLED = _any(
    rf"{_THEN}(?:(?:is|was|were|got|has|been|since|now|already) )*{_DONE}",
    rf"{_DONE}(?: upstream)?(?::| in| by| as| via| with)? (?:PR )?{_US}",
)
RELEASE = _any(
    rf"{_IF}(?:(?:,| and) §)*\)? "
    rf"(?:ships?|(?:makes it|gets) into a release"
    rf"|{_BECOMES}(?:released|shipped|published|in a release))",
    rf"@[^§;]*?(?:{_NOT} (?:released|shipped|in (?:a|any) (?:\w+ )?release)|unreleased)",
    r"@[^§]*?(?:predates (?:it|that|this|the fix)|(?:waits?|waiting|until) (?:for |on )?"
    r"(?:the next|a) release)",
    rf"(?:predates|unreleased|(?:until|once|for|next) (?:a |the next )?release \w+) {_WORDS}{_US}",
)
FUTURE = _any(
    rf"{_IF}(?:(?:,|,? and|,? or) §)*\)?"
    rf" (?:merges?|lands?|closes?|goes in|is in|{_BECOMES}{_DONE})",
)
WAIT = _any(
    rf"(?:(?:waits?|waiting) (?:on|for)|blocked (?:on|by)|awaiting|awaits|pending(?: in| on)?):?"
    rf" (?:(?:the|an?|upstream|fix|bug|PR|issue|review|merge|of|for|in) )*{_US}",
    rf"{_THEN}(?:(?:is|are|still|remains|sits|currently) )*"
    rf"(?:open(?! (?!as |and |so |upstream)\w)|pending|unmerged|unresolved"
    rf"|(?:in|under|awaiting) review|{_NOT} {_DONE})",
    rf"(?:until|once|waiting for) {_WORDS}(?:merges|fixes|to merge|to fix) (?:PR )?{_US}",
    r"@ (?:landing|merging) first",
    rf"when to (?:drop|remove|delete)[^:]*: {_WORDS}{_US}",
    rf"@[^§]*?(?:until|once|when) (?:it|that|this)(?:'s {_DONE}| merges| lands| {_BECOMES}{_DONE})",
)


def waits(
    sentences: Sequence[str], origin: Origin
) -> Iterator[tuple[Literal["wait", "release"], Reference]]:
    if sum(len(MENTION.findall(sentence)) for sentence in sentences) > MAX_MENTIONS:
        raise Precondition(f"it has more than {MAX_MENTIONS} references")
    named = {place for sentence in sentences for place in _places(sentence)}
    said: dict[Reference, set[str]] = {}
    for sentence in sentences:
        for mention in MENTION.finditer(sentence):
            context = _context(mention)
            if not NOT_A_REFERENCE.search(context) and (place := _place(mention, named, origin)):
                reference = Reference(*place, int(mention["page"] or mention["number"]))
                said.setdefault(reference, set()).add(_meaning(context))
    for reference, meanings in said.items():
        if "release" in meanings and "over" not in meanings:
            yield "release", reference
        elif "wait" in meanings and not meanings & {"over", "settled"}:
            yield "wait", reference


def _meaning(context: str) -> str:
    # "Until @ is merged" holds the words of "@ is merged", so the order matters.
    readings = (("release", RELEASE), ("wait", FUTURE), ("settled", SETTLED), ("wait", WAIT))
    if EXAMPLE.search(context):
        return ""
    if OVER.search(context) and not re.search(_IF, context, re.I):
        return "over"
    return next((meaning for meaning, pattern in readings if pattern.search(context)), "")


def _context(mention: re.Match[str]) -> str:
    def plain(text: str) -> str:
        return MENTION.sub("§", text.replace("@", " "))

    before = mention.string[max(mention.start() - REACH, 0) : mention.start()]
    after = mention.string[mention.end() : mention.end() + REACH]
    text = f"{plain(before)}@{plain(after)}"
    return SPAN.sub(lambda span: span[1] if span[1] in "@§" else "code", text).replace("`", "")


def _places(sentence: str) -> Iterator[Place]:
    yield from filter(None, map(_stated, MENTION.finditer(sentence)))
    yield from ((PUBLIC, name.lower().removesuffix(".git")) for name in HOME_PAGE.findall(sentence))


def _stated(mention: re.Match[str]) -> Place | None:
    host = (mention["host"] or PUBLIC).lower()
    name = mention["linked"] or mention["named"]
    return (OTHER_NAMES.get(host, host), name.lower()) if name else None


def _place(mention: re.Match[str], named: set[Place], origin: Origin) -> Place | None:
    if stated := _stated(mention):
        return stated
    if nickname := mention["nickname"]:  # As in `mise#12`.
        known = filter(None, named or [origin()])
        return _only({place for place in known if place[1].endswith(f"/{nickname.lower()}")})
    before = mention.string[max(mention.start() - REACH, 0) : mention.start()]
    if earlier := [place for each in MENTION.finditer(before) if (place := _stated(each))]:
        return earlier[-1]
    return _only(named) if named else origin()


def _only(places: set[Place]) -> Place | None:
    return next(iter(places)) if len(places) == 1 else None
