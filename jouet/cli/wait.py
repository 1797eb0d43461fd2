"""Implement `jouet wait`."""

from typing import Annotated

from typer import Argument, Option

from jouet.base.errors import Usage
from jouet.base.text import count, printable, some
from jouet.cli import here, output
from jouet.cli.job import Which, show_with_log
from jouet.cli.output import show
from jouet.jobs import store, wait_for_network, waits
from jouet.jobs.waits import A_TIMEOUT, Patience

DEFAULT_TIMEOUT = "10m"
FAILURE_LINES = 20
MAX_PID = 2**31 - 1

app = output.group()
app.info.help = "Wait for a job, process, port, URL, CI run or daemon. Exits 124 on a timeout."

Timeout = Annotated[
    str, Option("--timeout", metavar="DURATION", help="Seconds, or such as 5m. 0 looks once.")
]


def patience(timeout: str) -> Patience:
    if limit := Patience.of(timeout):
        return limit
    raise Usage(f"--timeout takes {A_TIMEOUT}, not {timeout!r}")


@app.command()
def job(which: Which, timeout: Timeout = DEFAULT_TIMEOUT) -> None:
    """Wait for a job to end. Exits 1 unless it exited 0."""
    checkout = here.checkout()
    limit = patience(timeout)
    ended = waits.ended(checkout, store.find(checkout, which), limit)
    result = f"Job {ended.label}: {ended.summary}."
    if ended.state == "exited" and ended.exit_code == 0:
        show({"job": ended}, result)
    show_with_log(checkout, ended, FAILURE_LINES, result, exit_code=1)


@app.command()
def pid(
    pid: Annotated[
        int, Argument(metavar="PID", min=1, max=MAX_PID, help="Any process on this machine.")
    ],
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Wait for a process to exit."""
    seen = waits.exited(pid, patience(timeout))
    text = f"Process {pid} has exited." if seen else f"No process {pid} is visible here."
    show({"pid": pid, "seen": seen}, text)


@app.command()
def port(
    address: Annotated[str, Argument(metavar="[HOST:]PORT", help="Without a host, this machine.")],
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Wait for a TCP port to accept a connection."""
    host, number = wait_for_network.listening(address, patience(timeout))
    show({"host": host, "port": number}, printable(f"Port {number} of {host} is open."))


@app.command()
def http(
    url: Annotated[str, Argument(metavar="URL", help="An http or https address.")],
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Wait for a URL to answer with a status below 400."""
    shown, status = wait_for_network.serving(url, patience(timeout))
    show({"url": shown, "status": status}, printable(f"{shown} answered {status}."))


@app.command()
def ci(
    pr: Annotated[
        str | None, Argument(metavar="[PR]", help="By default, this branch's, or else HEAD.")
    ] = None,
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Wait for the checks on GitHub. Exits 1 as soon as one fails."""
    from jouet.jobs.wait_for_ci import settled

    checks = settled(here.checkout(), pr, patience(timeout))
    groups = {"failing": checks.failing, "required but never started": checks.missing}
    if checks.failing:
        groups = {"failing": checks.failing, "still pending": checks.pending + checks.missing}
    faults = [f"{len(names)} {what}: {some(names, 20)}" for what, names in groups.items() if names]
    result = "; ".join([*faults, f"{count(len(checks.passed), 'check')} passed"])
    show(
        {"checks": checks}, printable(f"{checks.commit[:12]}: {result}"), exit_code=int(any(faults))
    )


@app.command()
def daemon(
    which: Annotated[str, Argument(metavar="ID|NAME", help="As `pitchfork list` shows it.")],
    timeout: Timeout = DEFAULT_TIMEOUT,
) -> None:
    """Wait for a pitchfork daemon to stop. Exits 1 unless it stopped cleanly."""
    ended = waits.stopped(here.checkout(), which, patience(timeout))
    text = f"Daemon {ended.id}: {ended.status}" + (f" ({ended.error})" if ended.error else "")
    clean = ended.status in waits.CLEAN_ENDS
    advice = "" if clean else f"; see `pitchfork logs {ended.id} -n 50`"
    show({"daemon": ended}, printable(f"{text}{advice}."), exit_code=0 if clean else 1)
