"""Commands that handle credentials. A password can look like any word, so they go by purpose."""

from __future__ import annotations

import re

from jouet.gitleaks import Gitleaks
from jouet.redact import holds_secret
from jouet.shell.checks import check_kind
from jouet.shell.model import Command, Line
from jouet.wind.privacy import visible

KEEPERS = re.compile(
    r"vault|op|bw|(?:go|l|ssh)?pass|(?:ht|ch)?passwd|security|secret-tool|keyring|keytool|kinit"
    r"|ssh-add|ssh-keygen|(?:docker|git)-credential-.+"
)
VERBS = re.compile(
    r"(?i)(?:\w+[:-])*(?:log-?(?:in|out)|sign-?in|adduser|auth|authenticate|(?:auth)?token"
    r"|secrets?|secretsmanager|keyvault|credentials?|password)(?:\.(?:sh|py))?"
)
_NAME = r"(?:pass(?:word|wd|phrase|in|out)?|token|secret|(?:api|access)[_-]?key)"
SETTINGS = re.compile(
    rf"""(?ix) (?<![\w-]) --? (?:\w+-)* (?:store|key)? {_NAME} (?:-stdin|-file|-fd)? (?![\w-])
    | (?<![a-z]) _auth (?:token)? \b | \b pass: | \w [._] {_NAME} (?=["']?[ =]["']?\w)
    | \b (?:http-basic|pypi-token|github-oauth) \."""
)


def are_in(line: Line, theirs: Gitleaks | None) -> bool:
    """Whether it holds a secret, by jouet's patterns or the user's, or is there to pass one on."""
    text = visible(line.text)
    if holds_secret(text) or (theirs and theirs.spans(text)):
        return True
    return bool(SETTINGS.search(text)) or any(map(_handles_them, line.commands))


def _handles_them(command: Command) -> bool:
    if any(map(KEEPERS.fullmatch, (command.program, *command.wrappers))):
        return True
    # In `pytest -k login`, the word only picks tests.
    words = (command.program, *command.argv[1:])
    return check_kind(command) is None and any(map(VERBS.fullmatch, words))
