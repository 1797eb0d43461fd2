"""The issues and pull requests that a memory names, and which of them it waits for.

In the patterns here, `@` is the reference that is being judged, and `§` is any other.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from jouet.errors import Precondition
from jouet.github.hosts import OTHER_NAMES, PUBLIC
from jouet.github.references import Reference
from jouet.wind.memories.sentences import SPAN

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
