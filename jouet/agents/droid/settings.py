"""Choose the file for Factory Droid's hooks.

If there is a `hooks.json`, Droid reads no hooks from `settings.json`. Creating one would switch off
the user's other hooks, so setup uses it only if it is there. Its events are at the top level.
"""

from __future__ import annotations

from pathlib import Path

from jouet.agents.settings import AgentSettings, Handler
from jouet.base.documents import Json


class DroidSettings(AgentSettings):
    def file(self, project: Path | None = None) -> Path:
        overriding = self.path(self.about.overriding_hooks_file, project)
        return overriding if overriding.exists() else super().file(project)

    def hidden_files(self, project: Path | None = None) -> list[Path]:
        usual = super().file(project)
        return [] if usual == self.file(project) else [usual]

    def list_keys(self, event: str, file: Path) -> tuple[str, ...]:
        return (event,) if file.name == self.about.overriding_hooks_file else ("hooks", event)

    def handlers(self, settings: Json) -> list[Handler]:
        at_the_top = super().handlers({"hooks": settings})
        return [*super().handlers(settings), *(one._replace(at=one.at[1:]) for one in at_the_top)]
