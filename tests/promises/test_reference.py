from tests.promises import commands, reference


def test_the_reference_is_current():
    outdated = [path.name for path, text in reference.pages().items() if path.read_text() != text]

    assert outdated == [], "run `make reference`"


def test_every_command_and_parameter_has_help():
    silent = [
        f"jouet {path}: {each.name}"
        for path, command in commands.everything().items()
        for each in (command, *command.params)
        if not (each.help or each.hidden)
    ]

    assert silent == []
