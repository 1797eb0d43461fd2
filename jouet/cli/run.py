"""Implement `jouet run`."""

import json
import signal
import sys
from typing import Annotated

from typer import Argument, Exit, echo

from jouet.cli import failures, here, output
from jouet.routines import library, running
from jouet.routines.primitives import Console, as_text

app = output.group()


@app.command(context_settings={"allow_interspersed_args": False})
def run(
    name: Annotated[str, Argument(metavar="NAME", help="As `jouet routine list` shows it.")],
    args: Annotated[
        list[str] | None,
        Argument(metavar="[ARGS]...", help="The routine reads them as `jouet.args`."),
    ] = None,
) -> None:
    """Run a routine. All that follows NAME is the routine's, so --json goes before it."""
    args = args or []
    output.choose_format(sys.argv[: len(sys.argv) - len(args)])
    # However this is told to stop, it first stops the command that the routine is running.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    caller = here.caller()
    routine = library.runnable(caller, name)
    printed: list[str] = []
    say = (lambda text: printed.extend(text.split("\n"))) if output.as_json else echo
    try:
        result = running.run(caller, routine, args, Console(say, output.warn), failures.classify)
    except (Exception, KeyboardInterrupt) as error:
        if not output.as_json:
            raise
        failure = failures.classify(error)
        fields = {"code": failure.code, "message": failure.message, "hint": failure.hint}
        output.show({"error": fields, "printed": printed}, exit_code=failure.exit_code)
    if output.as_json:
        # `show` would leave out what is false or empty, and a result is the routine's own.
        document = {"result": result, "printed": printed or None}
        echo(json.dumps({key: value for key, value in document.items() if value is not None}))
    elif result is not None:
        echo(as_text(result).removesuffix("\n"))
    raise Exit
