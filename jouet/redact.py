"""Find secrets in text and put `<redacted>` in their place.

A secret gives itself away by its shape (`ghp_…`), by its place (`https://me:…@host`), by its name
(`GH_TOKEN=…`) or by being long and random. Patterns stay strings until a text needs them, since
every command imports this module. Each repeat in them is bounded or scans a stretch of text once,
which keeps the time linear.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

REDACTED = "<redacted>"
SHORTEST_KEY = 32
LONGEST_NAME = 80
# This many spaces after a flag lead to its description in a page of help.
HELP_GAP = 4
# Words make up about a fifth of a random key and nearly all of a name that someone chose.
READABLE_SHARE = 0.55

_compiled: Callable[[str], re.Pattern[str]] = cache(partial(re.compile, flags=re.ASCII))

# A word also starts after an escape such as `\n` or `%20`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
_QUOTED = r"""\\"[^"\n]*(?=\\")|"(?:[^"\\\n]|\\.)*+(?=")|'[^'\n]*+(?=')"""
_WORD = r"""(?:[^\s"'`;&|\\]|\\[^\snrt"'])++"""
_CUT_SHORT = r"""["']\w[^\s"']*+$"""
_VALUE = rf"(?P<value>{_QUOTED}|{_WORD}|{_CUT_SHORT})"

_PREFIXED = _START + (
    r"(?:(?:gh[pousr]|npm|hf|gsk|r8|whsec|lin_api|ntn|do[opr]_v1|shp(?:at|ss|ca))_[A-Za-z0-9]{30,}"
    r"|github_pat_\w{30,}|gl(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"
    r"|(?:xox[abeprs]|xapp)-\d[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,}|(?:sk|xai|pplx)-[A-Za-z0-9]{20,}"
    r"|AIza[\w-]{35,}|(?:GOCSPX-|ya29\.|hvs\.|dckr_pat_|pypi-Ag|AGE-SECRET-KEY-1)[\w-]{24,}"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|SG\.[\w-]{22}\.[\w-]{43}"
    r"|(?<![_-])eyJ[\w-]{8,}+\.[\w-]{3,}+\.[\w.-]*[\w-])"
)
# No prefixed secret and no key is shorter than this.
_LONG_WORD = r"(?<![\w.+/-])[\w.+/-]{16}"
_LONG_ENOUGH_FOR_A_KEY = rf"(?<![\w+/-])[\w+/-]{{{SHORTEST_KEY}}}"
# A block that was cut short has no last line, and what is left of it is still secret.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[nr])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+){0,5}+"
    r"""(?:(?:[\s"',]|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++"""
    r"""(?:(?:[\s"',\w+/=]|\\[nr]){0,200}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"""
)
_URL_PASSWORD = r"""://[^\s/:"'<>\[]*+:(?P<value>(?!\d+[/?#,])[^\s/"<>]+|(?!\d)[^\s:@"<>\]]++)@"""
_URL_TOKEN = r"https?://(?P<value>(?=[A-Za-z_.-]*+\d)[\w.-]{16,}+)(?::|:x-oauth-basic)?@"
_WEBHOOK = r"://(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{20,})"
_HEADER = (
    r"""(?i:authorization\\?["']?\]?[ \t]*+[:=][ \t]*+\\?["']?(?:bearer|basic|token)[ \t]++"""
    r"|\bbearer (?=[a-z_.-]{0,40}+\d)(?=[\w.-]{16}))(?P<value>[\w.~+/=-]++)"
)
_COOKIE = r"""(?i:\bcookie): (?P<value>[\w.-]++=[^\n"'\\]++)"""
_PIPED = (
    r"""\b(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) (?P<value>"[^"\n]{1,200}+|'[^'\n]{1,200}+"""
    r"""|[^\s|"']{1,200}+)["']? ?\|[^|\n]{0,200}--(?:password-stdin|with-token)"""
)
_OPERAND = (
    r"(?:\bconfig(?:ure)? set \S{0,200}(?i:token|password|secret_access_key) +"
    rf"| -pass(?:in|out)? pass:|\bvault login +(?![-]|\w{{1,40}}=)){_VALUE}"
)
_TOLD = r"""(?i:pass(?:word|phrase)) is:? ["'`]?(?P<value>(?=[^\s\d]{0,80}+\d)[^\s"'`]{6,}+)"""
_PLACES = (
    (("--password-stdin", "--with-token"), (_PIPED,)),
    ((" set ", " pass:", "vault login"), (_OPERAND,)),
    (("password is", "passphrase is"), (_TOLD,)),
    (("://",), (_URL_TOKEN, _URL_PASSWORD, _WEBHOOK)),
    (("authorization", "bearer"), (_HEADER,)),
    (("cookie",), (_COOKIE,)),
)

# These flags take a password only after these programs: `mkdir -p` and `sort -u` take none.
_PASSWORD_FLAGS = {
    "curl": r"(?:-[a-zA-Z]{0,5}[uU] ?|--(?:proxy-)?user[ =])",
    "mysql|mysqldump|mysqladmin|mariadb": r"-p",
    "sshpass(?= -p)|docker login|podman login|az login|registry login|mongosh": r"-p ?",
    "redis-cli": r"-a ",
    "unzip|zip": r"-P ?",
    "gh secret set": r"(?:-b ?|--body[ =])",
}
_ANY_SUCH_PROGRAM = "|".join(_PASSWORD_FLAGS)
_ARGUMENTS = r"(?:[ \t]++(?:\\\n|[^\s;&|]{1,300}+)){0,30}?[ \t]++"

_NAME = (
    r"(?:(?i:pass(?:word|wd|phrase)|secret(?:_key_base)?|token|credentials?|requirepass|masterauth"
    r"|(?:api|access|secret|private|account|signing|encryption|master|license)[_-]?key)"
    r"|_(?:KEY|PASS|PWD|AUTH|auth)|(?:GH|HUB|LAB|OPS)_PAT|(?<=[?&])(?:key|sig|X-Amz-Signature))"
)
# Every name above holds one of these, in some case.
_NAME_CUES = ("pass", "secret", "token", "credential", "auth", "key", "_pwd", "_pat", "sig")
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
_ASSIGNMENT = rf"""{_NAME}(?P<sign>\\?["']?\]?[ \t]*+(?::=|=>|=(?!=)|:(?!:))[ \t]*+|[ \t]++)"""
_HARMLESS_NAME = (
    r"(?i)(?:^|[_.-])(?:no|has|is|use|with|ask|show|max|next|page|continuation|eos|bos|pad|unk"
    r"|public|cache|sort|primary|foreign|partition|idempotency)[_-]?(?:page)?[a-z]+$"
)
_NOT_A_SECRET = (
    r"(?i)\$[a-z_{(].*|\$[\d@*]|[<{\[(%].*[>}\])]|<.*|\{\{.*|%\(?\w*\)?[sdrvq]|\W*|x{3,}"
    r"|(?:~|\.\.?|/[a-z]+)/.*|true|false|none|null|nil|undefined|include|same-origin|your[_-].*"
    r"|\d(?:\.\d+){4,}|\d\*[<a-z].*|.{0,12}(?:\.\.\.|…)"
)
_CODE = r"[*&!@]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[<{].*|[,:)\]}]*)"
_TYPE = r"(?i).*(?:pass|secret|key|token).*|string|boolean|object|number|required|optional"

# Each branch before the last steps over text that is random but public.
_KEY_LIKE = (
    r"-----BEGIN (?:CERTIFICATE|[A-Z ]{0,20}PUBLIC KEY|[A-Z]{3} SIGNATURE)-----[\s\w+/=\\]*+"
    r"|(?:\bh1:|(?i:\bsha\d{1,3})[-:=]|;base64,| AAAA)[\w+/=-]++"
    rf"|(?<![\w+/-])(?:(?<=\\)[nrt])?+(?P<key>[\w+/-]{{{SHORTEST_KEY},}}+)(?!\.[a-z]{{1,5}}\b)=?=?"
)
_PATH_OR_ID = (
    r"^/\w{0,12}/|(?:^|/)(?:[a-z][a-z_-]{2,}|Users|Volumes)/|(?i:abcdefg)|^-(?:Users|home|private|tmp)-"
    r"|(?:^|[_-])(?:(?:srv)?toolu|call|msg|req|resp|rs|fc|ws|ctc|session|ses|thread|chatcmpl)[_-]"
)
_READABLE = (
    r"(?<![A-Za-z0-9])(?:[0-9a-f]{4,}+|[0-9A-F]{4,}+|[A-Z]{2,}+\d*+|[a-z]++\d*+)(?![A-Za-z0-9])"
    r"|(?=.{0,2}[aeiouyAEIOU])(?:[A-Z][a-z]{2,}+|(?<![\da-z])[a-z]{4,}+)|\d{5,}|[_/-]"
)
# Most texts are file names, whose parts are too short to be keys or are spelled as words.
_PLAIN_PATH = r"(?:(?:[\w-]{0,19}+|[a-z]{1,19}+(?:_[a-z]{1,19}+)++)[/.])*+(?<=\.)[a-z]{1,5}"


def redact(text: str) -> str:
    """Return the text without its secrets. Redacting twice changes nothing more."""
    if _compiled(_PLAIN_PATH).fullmatch(text):
        return text
    # Each pattern is tried only on a text that has something it can't match without.
    if "PRIVATE KEY" in text:
        text = _compiled(_PRIVATE_KEY).sub(REDACTED, text)
    if _compiled(_LONG_WORD).search(text):
        text = _compiled(_PREFIXED).sub(REDACTED, text)
        if _compiled(_LONG_ENOUGH_FOR_A_KEY).search(text):
            text = _compiled(_KEY_LIKE).sub(_hide_key, text)
    if not _compiled(r"[\s:=]").search(text):
        return text
    lower = text.lower()
    for cues, patterns in _PLACES:
        if any(map(lower.__contains__, cues)):
            for pattern in patterns:
                text = _compiled(pattern).sub(_hide_value, text)
    if _compiled(_ANY_SUCH_PROGRAM).search(text):
        text = _hide_flagged(text)
    return _hide_named(text) if any(map(lower.__contains__, _NAME_CUES)) else text


def redact_argv(argv: Sequence[str]) -> list[str]:
    """Redact a process's arguments, where a value runs to the end of its word, spaces and all."""
    flags = [
        flag
        for programs, flag in _PASSWORD_FLAGS.items()
        if _compiled(rf"\b(?:{programs})\b").search(" ".join(argv))
    ]
    takes_secret = _compiled("|".join([rf"--?[\w-]*{_NAME}[ =]", rf"[\w.-]*{_NAME}=", *flags]))
    words = []
    for previous, word in zip(["", *argv], argv, strict=False):
        if takes_secret.fullmatch(f"{previous} ") and not word.startswith("--"):
            name, lead = previous, ""
        elif (match := takes_secret.match(word)) and not _is_script(previous, match[0]):
            name, lead = match[0].rstrip("="), match[0]
        else:
            name, lead = "", ""
        value = word[len(lead) :]
        if not name or _compiled(_HARMLESS_NAME).search(name) or not _is_literal(value):
            words.append(redact(word))
        elif _compiled(_PASSWORD_FLAGS["curl"]).fullmatch(lead or f"{name} "):
            words.append(lead + _without_password(value))
        else:
            words.append(lead + REDACTED)
    return words


def redact_json(value: Any) -> Any:
    """Copy JSON builtins with every string redacted, and all that a secret-named key holds."""
    return _redact_json(value, named=False)


def holds_secret(text: str) -> bool:
    """Tell whether `redact` would take anything out of the text."""
    return redact(text) != text


def _redact_json(value: Any, *, named: bool) -> Any:
    if isinstance(value, str):
        return REDACTED if named and _is_literal(value) else redact(value)
    if isinstance(value, dict):
        return {
            redact_json(key): _redact_json(item, named=named or _names_secret(str(key)))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        items = [_redact_json(item, named=named) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return REDACTED if named and type(value) is int else value


def _is_script(previous: str, lead: str) -> bool:
    """Tell a whole command line, as after `sh -c`, from an argument with spaces in its value."""
    return " " in lead or (previous in ("-c", "-lc", "-ec") and "." not in lead)


def _names_secret(name: str) -> bool:
    secret = _compiled(rf"(?:{_NAME}|(?i:^authorization|^cookie))$").search(name)
    return bool(secret) and not _compiled(_HARMLESS_NAME).search(name)


def _is_literal(value: str) -> bool:
    """Rule out what only stands for a secret: a variable, a placeholder, the path of a file."""
    return not _compiled(_NOT_A_SECRET).fullmatch(value)


def _unquote(value: str) -> tuple[str, str]:
    """Split off the opening quote. No pattern here takes in the closing one."""
    length = 2 if value.startswith('\\"') else int(value.startswith(('"', "'")))
    return value[:length], value[length:]


def _with_value(match: re.Match[str], value: str) -> str:
    start, end = match.span("value")
    return match.string[match.start() : start] + value + match.string[end : match.end()]


def _hide_value(match: re.Match[str]) -> str:
    quote, value = _unquote(match["value"])
    return _with_value(match, quote + REDACTED) if _is_literal(value) else match[0]


def _hide_flagged(text: str) -> str:
    for programs, flag in _PASSWORD_FLAGS.items():
        if _compiled(programs).search(text):
            hide = _hide_login if programs == "curl" else _hide_value
            text = _compiled(rf"\b(?:{programs}){_ARGUMENTS}{flag}{_VALUE}").sub(hide, text)
    return text


def _hide_login(match: re.Match[str]) -> str:
    quote, login = _unquote(match["value"])
    return _with_value(match, quote + _without_password(login))


def _without_password(login: str) -> str:
    user, _, password = login.partition(":")
    return f"{user}:{REDACTED}" if _is_literal(password) else login


def _hide_key(match: re.Match[str]) -> str:
    key = match["key"]
    if not key or not _compiled(r"\d").search(key) or _compiled(_PATH_OR_ID).search(key):
        return match[0]
    if len(_compiled(_READABLE).sub("", key)) <= len(key) * (1 - READABLE_SHARE):
        return match[0]
    return match.string[match.start() : match.start("key")] + REDACTED


def _hide_named(text: str) -> str:
    kept, done, read = [], 0, 0
    for sign in _compiled(_ASSIGNMENT).finditer(text):
        if sign.start() < read or not (match := _compiled(_VALUE).match(text, sign.end())):
            continue
        quote, value = _unquote(match[0])
        if _is_assigned_secret(sign, value, quoted=bool(quote)):
            kept += [text[done : match.start()], quote, REDACTED]
            done = read = match.start() + len(quote + (value if quote else value.rstrip(",)}")))
        elif not quote and len(value) > SHORTEST_KEY:
            # Reading a long word again for each name inside it would take quadratic time.
            read = match.end() - SHORTEST_KEY
    return "".join([*kept, text[done:]])


def _is_assigned_secret(match: re.Match[str], value: str, *, quoted: bool) -> bool:
    """Tell a secret from code and prose. The more the syntax says, the less the value has to."""
    head = match.string[max(0, match.start() - LONGEST_NAME) : match.start("sign")]
    before = head.rstrip(_NAME_CHARACTERS)
    name, sign = head[len(before) :], match["sign"]
    if not _is_literal(value) or _compiled(_HARMLESS_NAME).search(name):
        return False
    if sign.isspace():
        # In "pass --token to log in" the flag is followed by prose, and in a usage line by TOKEN.
        prose = r"-.*|[A-Z_]+\W*|(?:to|is|or|and|for|with|string|(?:flag|option)s?)\W*"
        return (
            name.startswith("--") and len(sign) < HELP_GAP and not _compiled(prose).fullmatch(value)
        )
    mixed = bool(_compiled(r"(?=\S*\d)(?=\S*[A-Za-z])\S{6,}").fullmatch(value))
    # Parsers have tokens and tables have keys, so those names alone prove little.
    vague = bool(_compiled(r"(?i)(?:^|\.)_*token$|(?<!api|ess|ret|ate)_key$").search(name))
    if quoted:
        spills = _compiled(r"^[\s,)]|\s$|\{\w*\}|\$[{(]").search(value)
        label = _compiled(r"[A-Z]+(?:_[A-Z]+)+|(?i:[a-z_. -]*(?:password|token|key):?)").fullmatch
        if sign == "=" and name.isupper():
            return not spills
        return not spills and not label(value) and (mixed or not vague or sign[0] in '\\"')
    code = _compiled(_CODE).fullmatch(value)
    if sign == "=":
        if name.startswith("-") or before.endswith(("?", "&")):
            return True
        argument = before.endswith(("(", ", ")) or not value[-1].isalnum()
        return not (code and (argument or name.startswith("self.")))
    if value[0] in "([{" or (code and not _compiled(r"\w+").fullmatch(value)):
        return False
    if mixed:
        return not _compiled(r"0x\w+|(?:u?int|float|base|sha|utf|token)\d+").fullmatch(value)
    # A lone word is a password in a line of YAML, and is not one in a sentence or an annotation.
    line = _compiled(r"(?m)(?:[a-z]{6,}|\d{4,})\r?$").match(match.string, match.end())
    yaml = sign == ": " and not before.rpartition("\n")[2].strip()
    return bool(line) and yaml and not vague and not _compiled(_TYPE).fullmatch(value)
