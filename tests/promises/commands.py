"""Every command of the command line, with its parameters."""

from jouet.cli import app


def everything():
    """`{"rule new": command}`, groups included, in the order of the help."""
    return dict(pair for name in app.COMMANDS for pair in _below(name, app.load(name)))


def _below(path, command):
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        loaded = app.load(name, command.targets[name]) if hasattr(command, "targets") else child
        yield from _below(f"{path} {name}", loaded)


def runs(command):
    """False for a group that does nothing by itself."""
    return getattr(command, "invoke_without_command", True)


def arguments(command):
    return [each for each in command.params if each.param_type_name == "argument"]


def options(command):
    return [each for each in command.params if each.param_type_name == "option"]
