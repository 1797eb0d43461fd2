"""Decide whether the name of a variable, flag, field or header says that its value is secret.

A name is read as words, however it is spelled, so `DB_PASSWORD_PROD`, `--db-password-prod` and
`dbPasswordProd` are alike.
"""

from __future__ import annotations

import re
from functools import lru_cache

# How surely a name stands for a secret. The less it says, the more its value has to.
NO, FAINTLY, MAYBE, LIKELY, SURELY = range(5)

CUES = ("pass", "secret", "token", "cred", "auth", "key", "pw", "psw", "psk", "pat")
"""Every name of a secret holds one of these, in some case."""

_WORDS = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|\."
_ONE_WORD = r"(?i)pass(?:word|wd|phrase)|apikey"  # Wherever its capitals are.
_SECRETS = ("password", "passwd", "passphrase", "secret", "token", "credential", "credentials")
_PASSES = ("requirepass", "sshpass", "storepass", "keypass", "passcode", "masterauth")
SECRET_WORDS = (*_SECRETS, "key", "pass", "pwd", "apikey")
"""Each of these is the name of a secret by itself."""
_PERSONAL_TOKEN_HOSTS = ("gh", "hub", "lab", "ops")


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KINDS_OF_KEY = tuple(_words("api access secret private account signing encryption master license"))
_SECRET_ENDINGS = (*_SECRETS, *_PASSES, *(f"{kind}key" for kind in _KINDS_OF_KEY))
_OTHER_KEYS = _words("cache sort primary foreign partition idempotency")
_OTHER_PASSES = _words("by com encom sur over under tres ask low high band multi sub render")
# Before the secret word, these make the name that of a switch, a count or a public value.
_UNLIKE = _words(
    "no has is use with ask show skip max min num total next page continuation eos bos pad unk "
    "public"
)
# After it, these say which secret it is, or how it is written.
_WHICH = _words(
    "prod production prd dev development stage staging stg test testing qa uat ci local live "
    "sandbox old new current previous primary secondary backup admin root ro rw v value plain "
    "plaintext raw text string str hex base b json confirm confirmation"
)
# After it, these make the value a fact about a secret.
_ABOUT = _words(
    "file files filename path paths dir directory folder location url uri endpoint port addr "
    "address stdin fd command cmd helper var variable name names id ids arn ref field header param "
    "prefix suffix label hint prompt message msg error type kind format pattern regex re scope "
    "scopes audience issuer version hash digest sha fingerprint algorithm alg method mode policy "
    "strategy rounds limit limits count counts length len size min max budget usage used cost "
    "price rate ratio threshold index ttl timeout lifetime age expiry expires expiration interval "
    "at time seconds ms minutes hours days enabled disabled required username less "
    "retries attempts tries"
)
# These may say where a secret is kept, or what it opens.
_WHERE = _words("host store storage manager provider source backend env email")


@lru_cache(maxsize=4096)
def secrecy(name: str) -> int:
    if not any(map(name.lower().__contains__, CUES)):
        return NO
    if name.endswith("_auth") and name[:-5].rpartition("_")[2] not in _UNLIKE:
        return SURELY  # As in npm's settings.
    spelled = re.findall(_WORDS, re.sub(_ONE_WORD, lambda m: m[0].capitalize(), name), re.ASCII)
    words = [word.lower() for word in spelled]
    capitals = (name.isupper() or word.isupper() for word in spelled)
    return max((_secrecy_at(words, at, each) for at, each in enumerate(capitals)), default=NO)


def names_secret(name: str) -> bool:
    """Tell whether the name may be a secret's, for a caller that has no value to judge."""
    return secrecy(name) != NO


def _secrecy_at(words: list[str], at: int, capitals: bool) -> int:
    word, before = words[at], words[at - 1] if at and words[at - 1] != "." else ""
    level = _of_word(word, before, capitals)
    if not level or before in _UNLIKE or words[max(at - 2, 0) : at] == ["public", "key"]:
        return NO
    after = words[at + 1 :]
    if all(each in _WHICH or each.isdigit() or each == "." for each in after):
        return level
    if "." in after or not _ABOUT.isdisjoint(after):
        return NO
    if word.endswith("auth") or (word == "pass" and not before):
        return NO  # As in AUTH_REALM and --pass-through.
    faint = (word == "key" and level < SURELY) or not _WHERE.isdisjoint(after)
    if capitals and not faint and word.endswith(("password", "passwd", "passphrase", "secret")):
        return LIKELY  # A weak password can look like a number or a file's name.
    return min(level, FAINTLY if faint else MAYBE)


def _of_word(word: str, before: str, capitals: bool) -> int:
    if word == "token" and not before:
        return LIKELY  # Parsers have tokens too.
    if word.endswith(_SECRET_ENDINGS):
        return SURELY
    if word == "key":
        if before.endswith(_KINDS_OF_KEY):
            return SURELY
        return NO if before in _OTHER_KEYS else LIKELY if before and capitals else FAINTLY
    if word in ("pass", "pwd", "pw", "psw", "pswd", "psk", "auth", "creds"):
        return SURELY if before and capitals else MAYBE
    if word == "pat":
        return SURELY if before.endswith(_PERSONAL_TOKEN_HOSTS) else NO
    if word.endswith(("pass", "pwd", "rootpw", "bindpw", "adminpw", "userpw", "dbpw")):
        return NO if word.removesuffix("pass") in _OTHER_PASSES else MAYBE
    if word in ("tokens", "secrets", "keys", "passwords"):
        return min(_of_word(word[:-1], before, capitals), FAINTLY)
    if word.startswith(("password", "passwd")):
        return NO if word.removeprefix("password") in _ABOUT else MAYBE
    if word.startswith(("secret", "token")):  # As in SECRETPROD, and not in SECRETARY.
        return MAYBE if word.removeprefix("secret").removeprefix("token") in _WHICH else NO
    return NO
