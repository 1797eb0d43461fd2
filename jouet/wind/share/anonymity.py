"""Replace whatever in a text says who wrote it, and where. In doubt, it is replaced."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from jouet import ledger
from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.store.config_repo import login
from jouet.wind import rule_statistics
from jouet.wind.share.fault_kinds import own_files
from jouet.wind.share.posted_ideas import Idea

GIT_SECONDS = 5
KEYS = r"^(user\.(name|email)|github\.user|remote\..*\.(push)?url)$"
REMOTE = re.compile(r"(?:[\w+]+://)?(?:[^/]*@)?(?P<host>[\w.-]+):?\d*[:/](?P<path>.+?)/?")
# These identify nobody, and a post would be hard to read without them.
PUBLIC = {"", "jouet", "wind", "git", "github.com"}
MAIL_PROVIDERS = {
    "example",
    "github",
    "gitlab",
    "gmail",
    "hotmail",
    "icloud",
    "live",
    "mail",
    "me",
    "outlook",
}
# The label before the suffix, as in `eng.acme.com` and `acme.co.uk`.
ORGANIZATION = re.compile(r"([\w-]+)(?:\.(?:ac|com?|edu|gov|net|org))?\.\w+$")


def known(caller: Caller, idea: Idea) -> dict[str, str]:
    """Each name, in lower case, and what it is a name of."""
    found = {name.lower(): kind for kind, name in _names(caller, idea)}
    return {name: kind for name, kind in found.items() if name not in PUBLIC and len(name) > 1}


def _names(caller: Caller, idea: Idea) -> Iterator[tuple[str, str]]:
    folders = {Path(call.repository) for call in rule_statistics.window(caller) if call.repository}
    worktrees = [caller.worktree]
    if idea.project:
        folders.add(Path(idea.project))
        worktrees.append(Worktree.around(Path(idea.project)))
    for worktree in filter(None, worktrees):
        folders |= {worktree.root, Path(ledger.repository_of(worktree))}
    yield from (("repo", folder.name.removesuffix(".git")) for folder in folders)
    for folder in filter(os.path.isdir, sorted({caller.cwd, *folders})):
        yield from _configured(caller, folder)
    for machine in (os.uname().nodename, caller.env.get("HOSTNAME", "")):
        yield from (("host", machine), ("host", machine.partition(".")[0]))
    variables = ("USER", "LOGNAME", "GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME")
    for person in (idea.author, login(caller), *(caller.env.get(name, "") for name in variables)):
        yield from _person(person)


def _configured(caller: Caller, folder: Path) -> Iterator[tuple[str, str]]:
    argv = ["git", "config", "-z", "--get-regexp", KEYS]
    try:
        said = subprocesses.ask(argv, cwd=folder, env=caller.env, seconds=GIT_SECONDS)
    except subprocesses.Refused:  # None of the keys is set.
        return
    for entry in said.decode(errors="replace").split("\0"):
        key, _, value = entry.partition("\n")
        if not key.startswith("remote."):
            yield from _person(value)
        elif remote := REMOTE.fullmatch(value):
            yield "host", remote["host"]
            yield from (("repo", part) for part in remote["path"].removesuffix(".git").split("/"))


def _person(name_or_email: str) -> Iterator[tuple[str, str]]:
    name, _, domain = name_or_email.lower().partition("@")
    if (match := ORGANIZATION.search(domain)) and match[1] not in MAIL_PROVIDERS:
        yield "host", match[1]
    yield from (("user", part) for part in (name.strip(), *name.split()))


# A shorter name is replaced only as a whole word, or it would be found inside ordinary ones.
DISTINCT_LENGTH = 5
REDACTED = "<redacted>"
# Stands in for a word meanwhile, so that a host or a path around it is still known as one.
WORD = "_redacted_"

DOT = r"\\{0,2}\."  # A rule's regular expression escapes it, and TOML escapes that.
FIRST_LABEL = r"(?<![\w-]\.)(?<![\w-]\\\.)(?<![\w-]\\\\\.)"  # Each name is then read once.
SUFFIXES = (
    "com|net|org|edu|gov|biz|info|app|dev|cloud|tech|xyz|internal|intranet|local|localdomain|lan"
    "|corp|home|svc|example|invalid"
)
EXTENSIONS = (
    "py|js|ts|rs|go|md|sh|rb|cc|cs|kt|tf|gz|c|h|cpp|java|jsx|tsx|css|html|lua|json|toml|ya?ml|txt"
    "|lock|log"
)
LAST_LABEL = rf"(?!(?:{EXTENSIONS})\b)[a-z]"  # That of a host, and not of a file.
LABEL = rf"(?:[\w-]++{DOT})"
HOST_START = rf"(?<![\w-]){FIRST_LABEL}"

BACKSLASH = r"\\{1,2}+"  # TOML and Lua double it.
PART = r"[^\s\\\"'`:]++"
# A space is inside a path if a backslash soon follows it, or a capital does.
PARTS = rf"(?:{BACKSLASH}{PART}(?:(?: {PART}){{1,3}}(?=\\+\w))?)++(?: (?-i:[A-Z])\w++)*+"
ESCAPE = r"(?-i:[bdnrstw]|[xuU][\da-fA-F]{2})"

FORMS = (
    ("url", r"(?<![\w+])[a-z][\w+]*+://[^\s\"'`]*[^\s\"'`.,;)\\]"),
    (
        "email",
        rf"(?<![\w.+-])[\w.+-]++@(?=[a-z_]|[\w-]++\.[a-z]{{2}})[\w-]++(?:{DOT}[\w-]++)*+"
        r"(?::[\w~./-]++)?",
    ),
    ("path", rf"\b[a-z]:{PARTS}"),
    # A share starts with twice its separator, which tells it from a pattern such as `\\bgit\\s`.
    ("path", rf"(?<![\w\\])(?P<slash>\\\\?)(?P=slash)[\w.$-]{{2,}}+(?=(?P=slash)\w){PARTS}"),
    # A relative path needs a part that can't be an escape, as those of `one\ntwo` could.
    (
        "path",
        rf"(?<![\w.~%$\\-])[\w.~%$-]++"
        rf"(?=(?:{BACKSLASH}[\w-]++)*?{BACKSLASH}(?!{ESCAPE})\w{{3}}){PARTS}",
    ),
    ("path", r"(?<![\w.~$*@+-])[\w.~$*@+-]*+(?:/[\w.~$*@+-]*+)++"),
    (
        "host",
        rf"{HOST_START}(?:\d{{1,3}}(?:{DOT}\d{{1,3}}){{3}}"
        rf"|{LABEL}+(?:{SUFFIXES}|{LAST_LABEL}[a-z]))(?![\w(-])",
    ),
    ("host", r"(?<![\w:])(?=[\da-f:]{0,39}::|(?:[\da-f]{1,4}:){7})[\da-f]{1,4}:[\da-f:]++(?!\w)"),
    ("host", rf"{HOST_START}{LABEL}*+{LAST_LABEL}[\w-]*+(?=:\d{{2,5}}\b)"),
    ("user", r"(?<=@)(?<![\w$]@)(?<!---@)\w[\w-]*+"),
)
DOTTED = rf"{HOST_START}{LABEL}{{2,}}{LAST_LABEL}[a-z]++(?![\w(-]|\.\w)"
# A dotted name is code if it starts with one of these, or with a variable that the text declares.
CODE_ROOTS = {"jouet", "rule", "match", "examples"}
DECLARATION = re.compile(
    r"\blocal ([\w, ]{1,80})=|\bfor ([\w, ]{1,80}?) in \w+[(.:]|\bfunction[\w ]{0,80}\(([\w, ]*+)\)"
)
COMMON = re.compile(r"[/.*~]*(?:\*\.\w+)?|/dev/null|and/or|origin/(?:main|master)|localhost")
PLACEHOLDER = r"<(?:arg|n|redacted|url|email|path|host|repo|user)>"


def without_words(text: str, words: Iterable[str], mark: str = REDACTED) -> str:
    longest_first = sorted(words, key=len, reverse=True)
    pattern = "|".join(map(re.escape, longest_first))
    return re.sub(pattern, mark, text, flags=re.IGNORECASE) if pattern else text


def anonymous(text: str, names: Mapping[str, str], words: Iterable[str] = ()) -> str:
    """`names` says of each name what it names: a user, a host or a repo."""
    text = without_words(text, words, WORD)
    ours = "|".join([PLACEHOLDER, *(re.escape(file) for file in own_files() if file in text)])
    for kind, form in FORMS:
        text = _replace(text, form, kind, ours)
    text = _without_dotted_names(text)
    for name in sorted(names, key=len, reverse=True):
        text = _replace(text, _spellings(name), names[name], ours)
    return text.replace(WORD, REDACTED)


def _without_dotted_names(text: str) -> str:
    declared = " ".join(map("".join, DECLARATION.findall(text)))
    roots = CODE_ROOTS | set(declared.replace(",", " ").split())

    def replacement(match: re.Match[str]) -> str:
        return match[0] if match[0].partition(".")[0] in roots else "<host>"

    return re.sub(DOTTED, replacement, text, flags=re.IGNORECASE)


def _spellings(name: str) -> str:
    """`zebrapay` doesn't show where its parts meet, so any two letters may have a mark between."""
    parts = re.split(r"(?<=[^\W_])[-_. ](?=[^\W_])", name)
    if len(name) < DISTINCT_LENGTH:
        return rf"(?<![^\W\d_]){'[-_.]?'.join(map(re.escape, parts))}(?![^\W\d_])"
    return "[-_. ]?".join("[-_.]?".join(map(re.escape, part)) for part in parts)


def _replace(text: str, form: str, kind: str, ours: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        found = match[0]
        public = match["ours"] or found in own_files() or COMMON.fullmatch(found)
        return found if public else f"<{kind}>"

    return re.sub(rf"(?P<ours>(?<![/.])(?:{ours}))|{form}", replacement, text, flags=re.IGNORECASE)
