"""Implement `jouet settings`."""

import json

from jouet.base.settings import ALL
from jouet.cli import here
from jouet.cli.output import Table, show


def settings() -> None:
    """Show each setting and where its value comes from."""
    chosen = here.caller().settings.chosen
    rows = [(key, *chosen.get(key, (setting.default, "default"))) for key, setting in ALL.items()]
    show(
        {"settings": [{"key": key, "value": value, "source": by} for key, value, by in rows]},
        Table(
            ("Key", "Value", "Set by"), [(key, json.dumps(value), by) for key, value, by in rows]
        ),
    )
