"""Decide whether a user's prompt corrects the agent. When in doubt, it doesn't."""

from __future__ import annotations

import re

# People correct in their first few sentences. Words further on are most often pasted.
OPENING = 300
LONGEST_READ = 4000

_QUOTED = re.compile(r'(?s)```.*?(?:```|$)|`[^`\n]*`|"[^"\n]*"')
_PASTED = re.compile(r"\s*(?:[#>$\u276f\[{<|*-]|\d+[.)] |implement the following plan)")
_PASTE_FOLLOWS = re.compile(r":\s|\n\s*\n")
_LEAD = r"^(?:(?:ok(?:ay)?|oh|hm+|ah|uh|sorry|please|but|or|hey|well)\b[\s,.!]*)*"
_STOP = r"\s*(?:[,.!:;\u2014\u2013-]|$)"

_NEGATION = re.compile(
    rf"{_LEAD}(?:(?:no+|nope|nah)(?:{_STOP}|\s+(?:no|i|you|that|it|use|do|don'?t|not|just|the)\b)"
    r"(?!\s*(?:thank|that'?s (?:all|fine|it|ok)|it'?s (?:fine|ok)|all good))"
    rf"|stop(?:{_STOP}|\s+(?:\w+ing|that|it|there)\b)|(?:wait|hold on|hang on)(?:{_STOP}| no\b)"
    r"|(?:don'?t|do not|never) (?!forget|worry|know|hesitate|think|mind|understand)"
    r"|actually\b(?!.*\?)(?!,? (?:that|it|this) (?:works|worked|looks|is fine))|instead\b(?!.*\?)"
    r"|not (?:that|this|there|like that|quite)\b|wrong\b)"
)
_PHRASES = {
    "repeat": r"(?<!like )(?<!as )\bi (?:already |just )?(?:said|told you|asked you)\b"
    r"|^(?:as|like) i said|\bi didn'?t (?:ask|tell|say|mean)|\b(?:what i mean is|i meant)\b",
    "objection": r"\b(?:that|this)(?:'?s| is) (?:not (?:what|right|correct|the|how|true)|wrong)"
    r"|\bwhy (?:did|didn'?t|have|are) you\b|\bwhy are we (?:not|still)\b"
    r"|(?<!if )(?<!did )(?<!have )\byou(?:'ve| have| just)* (?:forgot|missed|broke|ignored"
    r"|misunderstood|didn'?t|did not|shouldn'?t have|should have|were supposed)\b"
    rf"|(?:{_LEAD}|\b(?:can|could) you )(?:revert|undo) (?:that|this|it|your|the last)\b"
    r"|\bi (?:don'?t|do not) (?:like|want (?:you|that|this)|think (?:we|you) (?:need|should))\b",
    "persists": r"\bstill (?:fail(?:s|ing)|broken|wrong|not work|(?:doesn'?t|does not|isn'?t) work"
    r"|(?:get(?:ting)?|see(?:ing)?) (?:the same|an? error|this error))"
    r"|^(?:that|it|this) (?:didn'?t|did not|doesn'?t|does not) (?:work|help|fix)",
}
_KINDS = {"negation": _NEGATION} | {kind: re.compile(text) for kind, text in _PHRASES.items()}
_RATHER = re.compile(r"\b(?:rather than|instead of) (?:(?:the|an?|\w+ing) )*`?([\w./-]*\w)")
_CARRY_ON = re.compile(
    r"(?:(?:sorry|oops|ok(?:ay)?|please|my bad)\b.{0,30}?)?"
    r"\b(?:continue|go on|go ahead|carry on|keep going|proceed|resume|try again)"
    r"(?:\b.{0,10}$| and )"
)
_ASIDE = re.compile(
    rf"{_LEAD}(?:also|and also|btw|by the way|never ?mind|one more thing|unrelated|in addition"
    r"|(?:can|could) you also|(?:\w+ ){0,3}(?:a|quick|side|another) question)\b"
)


def kind(prompt: str, *, asked: bool, just_did: str) -> str | None:
    """`asked` is whether the agent ended on a question, and `just_did` its last turn's calls."""
    text = prompt[:LONGEST_READ].lower().replace("\u2019", "'").strip()
    if _PASTED.match(text):
        return None
    own = _QUOTED.sub("…", text)
    if len(own) > OPENING:
        own = _PASTE_FOLLOWS.split(own[:OPENING], maxsplit=1)[0]
    for name, pattern in _KINDS.items():
        # A short no to a question is an answer.
        if pattern.search(own) and not (asked and re.fullmatch(r"(?:no|nope|nah)\W*", own)):
            return name
    if len(text) <= OPENING and "?" not in own and re.search("rather than|instead of", own):
        unwanted = _RATHER.search(text)
        if unwanted and unwanted[1] in just_did.lower().split():
            return "preference"
    return None


def carries_on(prompt: str, previous: str) -> bool:
    """Whether the prompt after an interruption only takes the work up again, or adds to it."""
    text = prompt.strip()
    opening = text[:OPENING].lower()
    return text.startswith(previous.strip()) or bool(
        _CARRY_ON.match(opening) or _ASIDE.match(opening)
    )
