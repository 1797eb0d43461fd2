"""Set or unset one value in JSON or TOML, and leave the rest of the file as it was."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jouet.agents.settings import Switch
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.edits.json_text import JsonText, Keys

if TYPE_CHECKING:
    from jouet.context.actions.toggle_setting import Flip


def editor(text: str, path: Path) -> InJson | InToml:
    return InToml(text, path) if path.suffix == ".toml" else InJson(text, path)


class InJson:
    def __init__(self, text: str, path: Path) -> None:
        self.json = JsonText(text if text.strip() else "{}\n", path, comments=True)
        self.data: Json = self.json.data

    def set(self, switch: Switch) -> str:
        keys = switch.keys
        for depth, key in enumerate(keys):
            if key not in self.json.get(keys[:depth]):
                value = [switch.value] if switch.listed else switch.value
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                self.json.append(keys[:depth], value, key)
                return self.json.text
        (self.json.append if switch.listed else self.json.put)(keys, switch.value)
        return self.json.text

    def unset(self, flip: Flip) -> str:
        if flip.previous is not None:
            self.json.put(flip.keys, flip.previous)
            return self.json.text
        at: Keys = flip.keys
        if flip.listed:
            at = (*at, self.json.get(at).index(flip.value))
        self.json.remove(at)
        while self.json.is_bare(at := at[:-1]):
            if not at or at == flip.found_empty:
                self.json.pad(at, "")
                break
            self.json.remove(at)
        return self.json.text


class InToml:
    """Its lists are lists of tables."""

    def __init__(self, text: str, path: Path) -> None:
        from jouet.edits import toml_text

        self.text, self.path = text, path
        self.data = toml_text.parse(text, path)
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def set(self, switch: Switch) -> str:
        if not switch.listed:
            return self._put(switch.keys, switch.value)
        gap = "" if not self.text else self.newline * (2 - self.text.endswith("\n"))
        wanted = [*(dig(self.data, *switch.keys) or []), switch.value]
        edited = self.text + gap + self._entry(switch.keys, switch.value)
        return self._checked(edited, switch.keys, wanted)

    def unset(self, flip: Flip) -> str:
        if not flip.listed:
            # An emptied table would be removed, and with it the part that it defines.
            alone = len(dig(self.data, *flip.keys[:-1])) == 1
            return self._put(flip.keys, not flip.value if alone else flip.previous)
        wanted = list(dig(self.data, *flip.keys))
        wanted.remove(flip.value)
        entry, blank = re.escape(self._entry(flip.keys, flip.value)), self.newline
        pattern = rf"\A{entry}(?:{blank})?|(?<=\n)(?:{blank})?{entry}"
        return self._checked(re.sub(pattern, "", self.text, count=1), flip.keys, wanted)

    def _put(self, keys: tuple[str, ...], value: Any) -> str:
        from jouet.edits import toml_text

        table = dig(self.data, *keys[:-1]) | {keys[-1]: value}
        if value is None:
            del table[keys[-1]]
        return toml_text.edit(self.text, self.path, {keys[:-1]: table})

    def _entry(self, keys: tuple[str, ...], table: Json) -> str:
        import tomlkit

        return f"[[{'.'.join(keys)}]]\n{tomlkit.dumps(table)}".replace("\n", self.newline)

    def _checked(self, edited: str, keys: tuple[str, ...], wanted: list[Json]) -> str:
        import tomllib

        try:
            if (dig(tomllib.loads(edited), *keys) or []) == wanted:
                return edited
        except tomllib.TOMLDecodeError:
            pass
        name = ".".join(keys)
        problem = f"{self.path}: can't edit {name} as it is written"
        raise Precondition(problem, hint=f"write each of its entries as a [[{name}]] table")
