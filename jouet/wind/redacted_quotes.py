"""Quote a transcript safely, by redacting its text and making it a short line."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path

from jouet.base import redact
from jouet.base.text import count, printable, shorten, unicode

# A secret may be known by what follows it, so this much is read past the last character shown.
LOOKAHEAD = 400
HOME = re.compile(r"/(?:Users|home|var/home)/[^/]+|/root(?=/|$)|[A-Za-z]:\\Users\\[^\\]+")
# Colours and invisible characters go first, since they could split a secret or hide its start.
INVISIBLE = re.compile(rf"{redact.INVISIBLE}|[\x00\ue000\ud800-\udfff]")
OWN_FOLDER = "\ue000"
_WORD_END = re.compile(r"\S*")
_NAME_END = r"(?![\w-]|\.\w)"


def visible(text: str) -> str:
    return text if text.isprintable() else INVISIBLE.sub("", text)


class Privacy:
    """For the text of one session, which ran in `cwd`."""

    def __init__(self, home: Path, cwd: str | None) -> None:
        self._cwd = cwd.rstrip("/") if cwd else ""
        theirs = HOME.match(self._cwd)
        homes = {str(home), theirs[0] if theirs else ""} - {"", "/"}
        self._homes = [(one, _as_a_name(one)) for one in sorted(homes, key=len, reverse=True)]
        self._quoted: dict[tuple[str, int], str] = {}
        self.folder = self._tilde(visible(self._cwd))

    def quote(self, text: str, most: int) -> str:
        """One line of at most `most` characters, with no secret and nothing a terminal acts on."""
        if (known := self._quoted.get((text, most))) is None:
            known = self._quoted[text, most] = self._quote(text, most)
        return known

    def whole(self, text: str) -> str:
        """For text that a line will be picked from, where a secret may span several lines."""
        text = visible(text)
        return redact.redact(text) if redact.configs() or "PRIVATE KEY" in text else text

    def redacted(self, text: str) -> str:
        """For text that is shown in full."""
        return redact.redact(self.whole(text))

    def local(self, path: Path) -> str:
        """A file on this machine, which is of use only in full."""
        return printable(self._tilde(unicode(path)))

    def rules(self) -> str:
        used = ["jouet's patterns"]
        for config in redact.configs():
            notes = [f"{len(config.skipped)} skipped"] * bool(config.skipped)
            notes += ["[extend] not followed"] * bool(config.unread or config.uses_default)
            rules = count(len(config.rules), "gitleaks rule")
            used.append(", ".join([f"{rules} from {self.local(Path(config.path))}", *notes]))
        return " and ".join(used)

    def _quote(self, text: str, most: int) -> str:
        text = self._tilde(self._relative(visible(text))).strip()
        reach = most + LOOKAHEAD
        while True:
            hidden, complete = self._hide(text, reach)
            line = " ".join(hidden.split())
            if complete or len(line) >= most + LOOKAHEAD // 2:
                return shorten(printable(line.replace(OWN_FOLDER, self.folder)[: most + 1]), most)
            reach *= 4

    def _hide(self, text: str, reach: int) -> tuple[str, bool]:
        """The text up to the end of the word at `reach`, redacted, and whether that is all."""
        word = _WORD_END.match(text, reach)
        end = min(word.end() if word else reach, len(text))
        return redact.redact_start(text, end), end == len(text)

    def _relative(self, text: str) -> str:
        if not self._cwd or self._cwd not in text or self.folder == "~":
            return text
        return self._inside.sub(lambda match: "" if match[1] else OWN_FOLDER, text)

    @cached_property
    def _inside(self) -> re.Pattern[str]:
        # A pattern that starts with plain text is searched for much faster.
        cwd = re.escape(self._cwd)
        return re.compile(rf"{cwd}(?<![\w./-]{cwd})(?:(/)(?=[\w.])|{_NAME_END})")

    def _tilde(self, text: str) -> str:
        for home, pattern in self._homes:
            if home in text:
                text = pattern.sub("~", text)
        return text


def _as_a_name(folder: str) -> re.Pattern[str]:
    escaped = re.escape(folder)
    return re.compile(rf"{escaped}(?<![\w.]{escaped}){_NAME_END}")
