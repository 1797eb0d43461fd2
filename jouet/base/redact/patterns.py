"""Find a secret by its shape or its place, with jouet's own patterns.

A secret gives itself away by its shape (`ghp_…`), by its place (`https://me:…@host`) or by being
long and random. Patterns stay strings until a text needs them, since every command imports this
module. Each repeat in them is bounded or scans a stretch of text once, which keeps the time linear.
"""

import re
from collections.abc import Sequence

from jouet.base.redact import values
from jouet.base.redact.values import REDACTED, VALUE, compiled, is_literal, unquote

SHORTEST_KEY = 32
# Words make up about a fifth of a random key and nearly all of a name that someone chose.
READABLE_SHARE = 0.55

# A word also starts after an escape such as `\n` or `%20`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"

_PREFIXED = _START + (
    r"(?:(?:gh[pousr]|npm|hf|gsk|r8|whsec|lin_api|ntn|do[opr]_v1|shp(?:at|ss|ca))_[A-Za-z0-9]{30,}"
    r"|github_pat_\w{30,}|gl(?:pat|ptt|rt|dt|cbt|oas)-[\w-]{20,}(?:\.\w{2}\.\w{9})?"
    r"|(?:xox[abeprs]|xapp)-\d[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|sk-(?:ant-[a-z]+\d\d|proj|svcacct|admin|or-v1)-[\w-]{20,}|(?:sk|xai|pplx)-[A-Za-z0-9]{20,}"
    r"|AIza[\w-]{35,}|(?:GOCSPX-|ya29\.|hvs\.|dckr_pat_|pypi-Ag|AGE-SECRET-KEY-1)[\w-]{24,}"
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|SG\.[\w-]{22}\.[\w-]{43}"
    r"|(?:dapi|SK|PMAK-|pul-|rubygems_|sbp_)[0-9a-f]{24}[0-9a-f-]{8,}+\b"
    r"|(?<![_-])eyJ[\w-]{8,}+\.[\w-]{3,}+\.[\w.-]*[\w-])"
)
SHORTEST_TOKEN = 16  # No prefixed secret and no key is shorter than this.
# A block that was cut short has no last line, and what is left of it is still secret.
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\[nr])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,100}+){0,5}+"
    r"""(?:(?:[\s"',]|\\[nr])*+[A-Za-z0-9+/=]{16,}+)++"""
    r"""(?:(?:[\s"',\w+/=]|\\[nr]){0,200}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"""
)
# A log or a diff puts its own text before each line of a key.
_PRIVATE_KEY_AMID_OTHER_TEXT = (
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?=[^\n]{0,8}\n(?![\w+/]{40}))"
    r"(?:[^\n]{0,200}+\n){1,6}?(?:(?=[^\n]{0,120}?[A-Za-z0-9+/]{40})[^\n]{0,200}+\n){1,200}+"
    r"(?:[^\n]{0,200}+\n){0,2}?[^\n]{0,120}?-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
)
_URL_PASSWORD = r"""://[^\s/:"'<>\[]*+:(?P<value>(?!\d+[/?#,])[^\s/"<>]+|(?!\d)[^\s:@"<>\]]++)@"""
_URL_TOKEN = r"https?://(?P<value>(?=[A-Za-z_.-]*+\d)[\w.-]{16,}+)(?::|:x-oauth-basic)?@"
_WEBHOOK = r"://(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<value>[\w/-]{20,})"
_URL_KEY = r"""[?&](?:key|sig|X-Amz-Signature)=(?P<value>[^\s"'`;&|\\)]++)"""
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
    rf"| -pass(?:in|out)? pass:|\bvault login +(?![-]|\w{{1,40}}=)){VALUE}"
)
_TOLD = r"""(?i:pass(?:word|phrase)) is:? ["'`]?(?P<value>(?=[^\s\d]{0,80}+\d)[^\s"'`]{6,}+)"""
# Without "is", only capitals, small letters and digits together tell it from the next word.
_MENTIONED = (
    r"""(?i:\bpass(?:word|phrase)) ["'`]?(?P<value>(?=[^\s\d]{0,80}+\d)(?=[^\sa-z]{0,80}+[a-z])"""
    r"""(?=[^\sA-Z]{0,80}+[A-Z])[\w!#$%&*+?@^~-]{8,}+)(?![(/<=\[]|\.\w)"""
)
_NETRC = r"\blogin\s++\S{1,100}+\s++password\s++(?P<value>(?=\S*\d)\S++)"
# In a connection string a value may hold spaces, and ends only at the semicolon.
_CONNECTION = (
    r"""(?i:\b(?:server|data source|database|uid|user id) ?=(?:[^;\n"']{0,200}+;){1,10}? ?"""
    r"""(?:password|pwd) ?= ?)(?P<value>[^;\n"'=]++)(?=;|(?<=\w)["'])"""
)
_PLACES = (
    (("login",), (_NETRC,)),
    ((";password", "; password", ";pwd", "; pwd"), (_CONNECTION,)),
    (("--password-stdin", "--with-token"), (_PIPED,)),
    ((" set ", " pass:", "vault login"), (_OPERAND,)),
    (("password ", "passphrase "), (_TOLD, _MENTIONED)),
    (("://",), (_URL_TOKEN, _URL_PASSWORD, _WEBHOOK)),
    (("key=", "sig=", "signature="), (_URL_KEY,)),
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
_PROGRAM_CUES = [name.partition("(")[0] for names in _PASSWORD_FLAGS for name in names.split("|")]
_ARGUMENTS = r"(?:[ \t]++(?:\\\n|[^\s;&|]{1,300}+)){0,30}?[ \t]++"

_LONG_RUN = (
    rf"(?<![\w+/-])(?:(?<=\\)[nrt])?+(?P<key>[\w+/-]{{{SHORTEST_KEY},}}+)(?!\.[a-z]{{1,5}}\b)=?=?"
)
# Each branch before the last steps over text that is random but public.
_KEY_LIKE = (
    r"-----BEGIN (?:CERTIFICATE|[A-Z ]{0,20}PUBLIC KEY|[A-Z]{3} SIGNATURE)-----[\s\w+/=\\]*+"
    r"|(?:\bh1:|(?i:\bsha\d{1,3})[-:=]|;base64,| AAAA)[\w+/=-]++"
    rf"|{_LONG_RUN}"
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


def holds_token(text: str) -> bool:
    if not _long_words(text):
        return False
    found = re.findall(f"{_PREFIXED}|{_PRIVATE_KEY}", text)
    return any("EXAMPLE" not in each and len(set(each)) > 12 for each in found)


def hide(text: str) -> str:
    """Return the text without the secrets that a shape, a place or a name gives away."""
    if compiled(_PLAIN_PATH).fullmatch(text):
        return text
    # Each pattern is tried only on a text that has something it can't match without.
    if "PRIVATE KEY" in text:
        text = compiled(_PRIVATE_KEY_AMID_OTHER_TEXT).sub(REDACTED, text)
        text = compiled(_PRIVATE_KEY).sub(REDACTED, text)
    if words := _long_words(text):
        if compiled(_PREFIXED).search(words):
            text = compiled(_PREFIXED).sub(REDACTED, text)
            words = _long_words(text)
        if any(map(_is_key, compiled(_LONG_RUN).findall(words))):
            text = compiled(_KEY_LIKE).sub(_hide_key, text)
    if not compiled(r"[\s:=<]").search(text):
        return text
    lower = text.lower()
    for cues, patterns in _PLACES:
        if any(map(lower.__contains__, cues)):
            for pattern in patterns:
                text = compiled(pattern).sub(_hide_value, text)
    if any(map(text.__contains__, _PROGRAM_CUES)):
        text = _hide_flagged(text)
    return values.hide_named(values.hide_elements(text) if "</" in text else text)


def hide_in_argv(argv: Sequence[str]) -> list[str]:
    """Hide each value that the flag or name before it gives away, to the end of its word."""
    flags = [
        flag
        for programs, flag in _PASSWORD_FLAGS.items()
        if compiled(rf"\b(?:{programs})\b").search(" ".join(argv))
    ]
    password_flag = compiled("|".join(flags) or "(?!)")
    words = []
    for previous, word in zip(["", *argv], argv, strict=False):
        is_value = not word.startswith("--")
        if is_value and password_flag.fullmatch(f"{previous} "):
            word = _without_flags_value(f"{previous} ", word)
        elif is_value and compiled(r"--?[\w.-]+").fullmatch(previous) and _named(previous, word):
            word = REDACTED
        elif (flag := password_flag.match(word)) and not _is_script(previous, flag[0]):
            word = flag[0] + _without_flags_value(flag[0], word[flag.end() :])
        elif (lead := compiled(r"[\w.-]+=").match(word)) and not _is_script(previous, lead[0]):
            word = lead[0] + REDACTED if _named(lead[0][:-1], word[lead.end() :]) else word
        words.append(word)
    return words


def _named(name: str, value: str) -> bool:
    return values.is_secret(name, value, plainly=name.startswith("-") or name.isupper())


def _without_flags_value(flag: str, value: str) -> str:
    if not is_literal(value):
        return value
    is_login = compiled(_PASSWORD_FLAGS["curl"]).fullmatch(flag)
    return _without_password(value) if is_login else REDACTED


def _is_script(previous: str, lead: str) -> bool:
    """Tell a whole command line, as after `sh -c`, from an argument with spaces in its value."""
    return " " in lead or (previous in ("-c", "-lc", "-ec") and "." not in lead)


def _with_value(match: re.Match[str], value: str) -> str:
    start, end = match.span("value")
    return match.string[match.start() : start] + value + match.string[end : match.end()]


def _hide_value(match: re.Match[str]) -> str:
    quote, value = unquote(match["value"])
    return _with_value(match, quote + REDACTED) if is_literal(value) else match[0]


def _hide_flagged(text: str) -> str:
    for programs, flag in _PASSWORD_FLAGS.items():
        if compiled(programs).search(text):
            hide = _hide_login if programs == "curl" else _hide_value
            text = compiled(rf"\b(?:{programs}){_ARGUMENTS}{flag}{VALUE}").sub(hide, text)
    return text


def _hide_login(match: re.Match[str]) -> str:
    quote, login = unquote(match["value"])
    return _with_value(match, quote + _without_password(login))


def _without_password(login: str) -> str:
    user, _, password = login.partition(":")
    return f"{user}:{REDACTED}" if is_literal(password) else login


def _long_words(text: str) -> str:
    """Return the small part of a text in which a token or a key could be."""
    return " ".join([word for word in text.split() if len(word) >= SHORTEST_TOKEN])


def _is_key(run: str) -> bool:
    if not compiled(r"\d").search(run) or compiled(_PATH_OR_ID).search(run):
        return False
    return len(compiled(_READABLE).sub("", run)) > len(run) * (1 - READABLE_SHARE)


def _hide_key(match: re.Match[str]) -> str:
    if not (match["key"] and _is_key(match["key"])):
        return match[0]
    return match.string[match.start() : match.start("key")] + REDACTED
