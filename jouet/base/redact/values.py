"""Find the value after a secret's name, and tell it from code and prose."""

import re
from collections.abc import Callable
from functools import cache, lru_cache, partial

from jouet.base.redact.names import CUES, FAINTLY, LIKELY, MAYBE, SURELY, secrecy

REDACTED = "<redacted>"
LONGEST_NAME = 80
LONGEST_REREAD = 32
# This many spaces after a flag lead to its description in a page of help.
HELP_GAP = 4

compiled: Callable[[str], re.Pattern[str]] = cache(partial(re.compile, flags=re.ASCII))

_QUOTED = r"""\\"[^"\n]*(?=\\")|"(?:[^"\\\n]|\\.)*+(?=")|\$?'[^'\n]*+(?=')"""
_WORD = r"""(?:[^\s"'`;&|\\]|\\[^\snrt"'])++"""
_CUT_SHORT = r"""["']\w[^\s"']*+$"""
VALUE = rf"(?P<value>{_QUOTED}|{_WORD}|{_CUT_SHORT})"

_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
# It is tried on text in lower case. Its name runs to the end of the word that holds the cue.
_ASSIGNMENT = (
    rf"(?:{'|'.join(CUES)})[\w.-]{{0,{LONGEST_NAME}}}+"
    r"""(?P<sign>\\?["']?\]?[ \t]*+(?:[:+?]=|=>|=(?!=)|:(?!:))[ \t]*+|[ \t]++)"""
)
# After these commands of Dockerfiles, csh, Windows and fish, a space stands for `=`.
_SETS = r"\b(?:ENV|setenv|setx|set(?: -[gxlU]+)+) \Z"
_NOT_A_SECRET = (
    r"(?i)\$[a-z_{(].*|\$[\d@*]|[<{\[(%].*[>}\])]|<.*|\{\{.*|%\(?\w*\)?[sdrvq]|\W*|x{3,}"
    r"|(?:~|\.\.?|/[a-z]+)/.*|true|false|none|null|nil|undefined|include|same-origin|your[_-].*"
    r"|\d(?:\.\d+){4,}|\d\*[<a-z].*|.{0,12}(?:\.\.\.|…)|#[0-9a-f]{6}|(?:%s\W?)+"
)
_CODE = r"[*&!@]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[<{].*|\)[.\[].*|[,:)\]}]*)"
_TYPE = r"(?i).*(?:pass|secret|key|token).*|string|boolean|object|number|required|optional"
# Under a name that is not surely a secret's, these are taken at face value.
_ORDINARY = (
    r"-?\d{1,5}(?:\.\d+)?[a-zA-Z%]{0,2}|(?i:yes|no|on|off|auto|default|(?:en|dis)abled)"
    r"|(?:[A-Z]:\\|/|\w+://).*|[\w./-]*\.[a-z]{1,5}"
)
# In "pass --token to log in" the flag is followed by prose, in a usage line by TOKEN, and for
# openssl by where to find the password.
_NO_VALUE = (
    r"-.*|[A-Z_]+\W*|(?:to|is|or|and|for|with|string|(?:flag|option)s?)\W*|(?:pass|env|file|fd):.*"
)
_MIXED = r"(?=\S*\d)(?=\S*[A-Za-z])\S{6,}"
_RANDOM = (
    r"(?=[^,]*\d)(?=[^,]*[a-z])(?=[^,]*[A-Z])(?![A-Za-z]+\d+$)[\w+/-]{8,}+=?=?(?:,[\w+/=,-]*)?"
)


def hide_named(text: str) -> str:
    lower = (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()
    if not any(map(lower.__contains__, CUES)):
        return text
    kept, done, read = [], 0, 0
    for sign in compiled(_ASSIGNMENT).finditer(lower):
        head = text[max(0, sign.start() - LONGEST_NAME) : sign.start("sign")]
        before = head.rstrip(_NAME_CHARACTERS)
        name = head[len(before) :]
        assigns = sign["sign"]
        if sign.start() < read or not secrecy(name):
            continue
        if assigns in ("+=", "?=") or (assigns.isspace() and compiled(_SETS).search(before)):
            assigns = "="
        elif assigns.isspace() and name[0] != "-":
            continue
        if not (match := compiled(VALUE).match(text, sign.end())):
            continue
        quote, value = unquote(match[0])
        if _is_assigned_secret(before, name, assigns, match):
            kept += [text[done : match.start()], quote, REDACTED]
            done = read = match.start() + len(quote + (value if quote else value.rstrip(",)}")))
        elif not quote and len(value) > LONGEST_REREAD:
            # Reading a long word again for each name inside it would take quadratic time.
            read = match.end() - LONGEST_REREAD
    return "".join([*kept, text[done:]])


def hide_elements(text: str) -> str:
    """Hide the text of each XML element whose name is a secret's, as in Maven's settings."""

    def hide(match: re.Match[str]) -> str:
        name, value = match.groups()
        is_hidden = secrecy(name) >= LIKELY and is_literal(value)
        return f"<{name}>{REDACTED}" if is_hidden else match[0]

    return compiled(r"<([\w.-]++)>([^<\n]++)(?=</\1>)").sub(hide, text)


def is_secret(name: str, value: str, *, plainly: bool) -> bool:
    """Judge a value by its name. It is `plainly` a value where no code can be, as after a flag."""
    level = secrecy(name)
    if not level or not is_literal(value):
        return False
    if level >= LIKELY:
        return True
    if compiled(_ORDINARY).fullmatch(value):
        return False
    if level == FAINTLY:
        return bool(compiled(_RANDOM).fullmatch(value))
    return plainly or bool(compiled(_MIXED).fullmatch(value))


def is_secret_field(name: str, value: str) -> bool:
    """Judge the value of a field in JSON."""
    if holds_only_secrets(name):
        return is_literal(value)
    return is_secret(name, value, plainly=name.isupper())


@lru_cache(maxsize=4096)
def holds_only_secrets(name: str) -> bool:
    """Tell whether all that a field or a variable holds is secret, whatever it looks like."""
    return secrecy(name) >= LIKELY or name.lower() in ("authorization", "cookie")


def is_literal(value: str) -> bool:
    """Rule out what only stands for a secret: a variable, a placeholder, the path of a file."""
    return not compiled(_NOT_A_SECRET).fullmatch(value)


def unquote(value: str) -> tuple[str, str]:
    """Split off the opening quote. No pattern here takes in the closing one."""
    length = 2 if value.startswith(('\\"', "$'")) else int(value.startswith(('"', "'")))
    return value[:length], value[length:]


def _is_assigned_secret(before: str, name: str, sign: str, match: re.Match[str]) -> bool:
    """Tell a secret from code and prose. The more the syntax says, the less the value has to."""
    (quote, value), level = unquote(match[0]), secrecy(name)
    flag = name.startswith("-")
    # A variable in a shell, or a part of a URL's query or of a connection string.
    setting = sign == "=" and (name.isupper() or not before.endswith(("(", ", ", "{")))
    bare = value if quote else value.rstrip(",)}")
    if not (is_literal(value) and is_secret(name, bare, plainly=flag or setting)):
        return False
    if sign.isspace():
        is_word = compiled(r"--\w.*|-[a-z-]+").fullmatch(name) and not before[-1:].isalnum()
        return bool(is_word) and len(sign) < HELP_GAP and not compiled(_NO_VALUE).fullmatch(value)
    mixed = bool(compiled(_MIXED).fullmatch(value))
    if quote:
        spills = compiled(r"^[\s,)]|\s$|\{\w*\}|\$[{(]").search(value)
        label = compiled(r"[A-Z]+(?:_[A-Z]+)+|(?i:[a-z_. -]*(?:password|token|key):?)").fullmatch
        if sign == "=" and (name.isupper() or flag):
            return not spills
        return not spills and not label(value) and (mixed or level == SURELY or sign[0] in '\\"')
    code = compiled(_CODE).fullmatch(value)
    if sign == "=":
        if flag or before.endswith(("?", "&")):
            return True
        if level <= MAYBE and code and not name.isupper() and not value.isalnum():
            return False
        argument = before.endswith(("(", ", ")) or not value[-1].isalnum()
        return not (code and (argument or name.startswith("self.")))
    if value[0] in "([{" or (code and not compiled(r"\w+").fullmatch(value)):
        return False
    if level <= MAYBE and (name == "PASS" or sign == ":"):
        return False  # As in a test's report, `PASS: TestV2`, and the script `auth:setup2`.
    if mixed:
        return not compiled(r"0x\w+|(?:u?int|float|base|sha|utf|token)\d+").fullmatch(value)
    # A lone word is a password in a line of YAML, and is not one in a sentence or an annotation.
    line = compiled(r"(?m)(?:[a-z]{6,}|\d{4,})\r?$").match(match.string, match.start())
    yaml = sign == ": " and not before.rpartition("\n")[2].strip()
    return bool(line) and yaml and level == SURELY and not compiled(_TYPE).fullmatch(value)
