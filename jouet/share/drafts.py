"""The exact title and text that would be posted. Making them sends nothing."""

from __future__ import annotations

from collections.abc import Sequence
from difflib import unified_diff

from jouet import __version__
from jouet.caller import Caller
from jouet.errors import Precondition, Usage
from jouet.records import Record
from jouet.redact import holds_secret, require_rules
from jouet.settings import SHARE_REPLY_FOOTER
from jouet.share import anonymity, names
from jouet.share.idea import Idea, Place
from jouet.text import printable, shorten
from jouet.wind.privacy import visible

MAX_TITLE = 200
MAX_TEXT = 60_000  # GitHub takes 65,536 characters.
DISCLOSURE = "_Drafted by jouet from the work of an AI agent, and posted with its user's approval._"


class Draft(Record, frozen=True):
    key: str
    goes_to: Place
    title: str
    text: str
    diff: str = ""
    """What making it anonymous changed. This is never posted."""


def draft(caller: Caller, idea: Idea, words: Sequence[str] = ()) -> Draft:
    if not all(word.strip() for word in words):
        raise Usage("--redact needs a word")
    if len(idea.text) > MAX_TEXT:
        raise Precondition(f"{idea.key} is longer than the {MAX_TEXT} characters of a post")
    # Whoever approves the text must be able to see all of it.
    lines = [idea.title, *idea.text.expandtabs(4).splitlines()]
    before = "\n".join(printable(visible(line)) for line in lines)
    # A secret is looked for first, since one that had lost a part might no longer look like one.
    _refuse_secret(anonymity.without_words(before, words))
    after = anonymity.anonymous(before, names.known(caller, idea), words)
    title, _, text = after.partition("\n")
    footer = caller.settings[SHARE_REPLY_FOOTER].strip() or DISCLOSURE
    text = f"{text}\n\njouet {__version__}\n\n{footer}"
    _refuse_secret(f"{title}\n{text}")
    diff = unified_diff(before.split("\n"), after.split("\n"), "yours", "posted", n=0, lineterm="")
    return Draft(idea.key, idea.goes_to, shorten(title, MAX_TITLE), text, "\n".join(diff))


def _refuse_secret(text: str) -> None:
    found = holds_secret(text)
    require_rules()
    if found:
        raise Precondition(
            "the text holds what looks like a secret",
            hint="remove it at its source, or name it with --redact",
        )
