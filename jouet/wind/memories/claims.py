"""What a memory depends on. Whether each claim still holds is checked elsewhere."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from jouet.github.references import Reference
from jouet.rules.library import BUILT_IN
from jouet.wind.memories.sentences import SPAN, sentences
from jouet.wind.memories.waits import Origin, waits

Kind = Literal["wait", "release", "command", "rule", "file", "task"]

PAST = re.compile(
    r"(?i)\b(?:used to|no longer|formerly|previously|removed|deleted|renamed|replaced|moved|dropped"
    r"|gone|retired|old|was|were|there is no|there's no|has no|(?:does not|doesn't) exist)\b"
)
GETS_PAST = re.compile(
    r"(?i)\b(?:overrid(?:e|ing)|bypass(?:ing)?|(?:work|get) (?:around|past)|misfires"
    r"|false positives?|(?:fires|triggers|blocks) (?:wrongly|incorrectly|by mistake)"
    r"|(?:wrongly|incorrectly) (?:fires|triggers|blocks|denies))\b"
)
FORBIDS = re.compile(r"(?i)\b(?:never|don't|do not|not to|must not) (?:\w+ ){0,2}(?:overr|bypass)")
TASK = re.compile(r"mise (?:run|r) (\w[\w:.-]*)(?: |$)")
# A relative path with a folder or an extension, none of whose steps is `..`.
FILE = re.compile(r"(?:\./)?((?=.*[./])(?:\.?\w[\w.-]*/)*\.?\w[\w.-]*)/?(?::\d+| .*)?")
LONGEST_SPAN = 300


class Claim(NamedTuple):
    kind: Kind
    subject: str
    reference: Reference | None = None


def claims_in(text: str, origin: Origin) -> list[Claim]:
    """`origin` gives the repository of the memory's project, if it has one."""
    said = list(sentences(text))
    claims = [Claim(kind, str(reference), reference) for kind, reference in waits(said, origin)]
    claims += [claim for sentence in said for claim in _in_code_spans(sentence)]
    return list(dict.fromkeys(claims))


def _in_code_spans(sentence: str) -> Iterator[Claim]:
    prose = SPAN.sub("code", sentence)
    if PAST.search(prose):
        return
    gets_past = GETS_PAST.search(prose) and not FORBIDS.search(prose)
    for span in SPAN.findall(sentence):
        if len(span) > LONGEST_SPAN:
            continue
        if span.startswith("jouet "):
            yield Claim("command", span)
        elif gets_past and span in _built_in_rules():
            yield Claim("rule", span)
        elif task := TASK.match(span):
            yield Claim("task", task[1])
        elif file := FILE.fullmatch(span):
            yield Claim("file", file[1])


@cache
def _built_in_rules() -> frozenset[str]:
    return frozenset(path.stem for path in BUILT_IN.glob("*.toml"))
