"""Implement `jouet settings`."""

import json
from typing import Annotated

from typer import Argument, Context, Option

from jouet.base.settings import ALL
from jouet.base.text import printable, some
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn

app = output.group()
Key = Annotated[str, Argument(metavar="KEY", help="Such as handoff.keep_days.")]


@app.callback(invoke_without_command=True)
def settings(context: Context) -> None:
    """Show each setting and where its value comes from."""
    if context.invoked_subcommand:
        return
    chosen = here.caller().settings.chosen
    rows = [(key, *chosen.get(key, (setting.default, "default"))) for key, setting in ALL.items()]
    show(
        {"settings": [{"key": key, "value": value, "source": by} for key, value, by in rows]},
        Table(
            ("Key", "Value", "Set by"), [(key, json.dumps(value), by) for key, value, by in rows]
        ),
    )


@app.command("set")
def set_(
    key: Key,
    value: Annotated[str, Argument(metavar="VALUE", help="For a list, use commas.")],
    local: Annotated[bool, Option("--local", help="For this machine alone.")] = False,
) -> None:
    """Change a setting in your config folder."""
    from jouet.edits import own_settings

    caller, setting = here.caller(needs_settings=False), own_settings.named(key)
    parsed = setting.parse(value)
    path = own_settings.put(caller, setting, parsed, local=local)
    if caller.env.get(setting.variable):
        warn(f"{setting.variable} is set here, and overrides the file")
    said = f"{key} is now {json.dumps(parsed)}, in {path}."
    show({"key": key, "value": parsed, "path": str(path)}, printable(said))


@app.command()
def unset(key: Key) -> None:
    """Give a setting its default again."""
    from jouet.edits import own_settings

    caller, setting = here.caller(needs_settings=False), own_settings.named(key)
    paths = list(map(str, own_settings.remove(caller, setting)))
    said = f"Removed {key} from {some(paths)}." if paths else f"None of your files sets {key}."
    show({"key": key, "paths": paths}, printable(said))
