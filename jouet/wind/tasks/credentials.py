"""Commands that handle credentials. A password can look like any word, so they go by purpose."""

from __future__ import annotations

import re

from jouet.redact import holds_secret
from jouet.redact.names import MAYBE, secrecy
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
# A flag, with any word for how its value comes, or a setting of several words before its value.
NAMES = re.compile(
    r"""(?<![\w-])(--?\w[\w-]*?)(?:-stdin|-file|-fd|(?<=-pass)(?:in|out))?(?![\w-])"""
    r"""|(?<![\w.])(\w*[._][\w.]++)(?=["']?[ =]["']?\w)"""
)
SETTINGS = re.compile(
    r"(?i)(?<![a-z])_auth(?:token)?\b|\bpass:|\b(?:http-basic|pypi-token|github-oauth)\."
)


def are_in(line: Line) -> bool:
    """Whether it holds a secret, or is there to pass one on."""
    text = visible(line.text)
    if holds_secret(text) or SETTINGS.search(text):
        return True
    named = (secrecy(flag or setting) >= MAYBE for flag, setting in NAMES.findall(text))
    return any(named) or any(map(_handles_them, line.commands))


def _handles_them(command: Command) -> bool:
    if any(map(KEEPERS.fullmatch, (command.program, *command.wrappers))):
        return True
    # In `pytest -k login`, the word only picks tests.
    words = (command.program, *command.argv[1:])
    return check_kind(command) is None and any(map(VERBS.fullmatch, words))
