"""Implement the subcommands of `jouet rule` that write, promote and trust rules."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from jouet import agents
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.settings import RULES_DISABLED, Setting
from jouet.base.text import ago, count, printable, some
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.cli.rule.inspecting import describe, details
from jouet.rules import catalog, grants, library, trusting
from jouet.rules.judge import MODE_SETTINGS, names_of
from jouet.rules.verdict import Mode


def trust(
    yes: Annotated[bool, Option("--yes", "-y", help="Trust them without asking.")] = False,
) -> None:
    """Show how this repository's rules have changed, and accept that once you agree."""
    caller = here.caller()
    found = library.load(caller)
    theirs = [e for e in catalog.of_library(caller, found) if e.summary.source == "repository"]
    warn(*(f"{s.path}:{s.line}: {s.note}" for s, rule in theirs if rule is None))
    waiting = [(s, rule) for s, rule in theirs if rule and s.status == "untrusted"]
    dropped = trusting.removed(found)
    removed = [rule.name for rule in dropped]
    shown = [details(*pair) for pair in waiting]
    rules = count(len(waiting), "rule")
    parts = [describe(caller, *pair) for pair in waiting]
    parts += (printable(f"# {r.name} is no longer in {r.path}, and would stop") for r in dropped)
    changes = [f"let {rules} run"] * bool(waiting)
    changes += [f"stop {count(len(dropped), 'removed rule')}"] * bool(dropped)
    question = f"{' and '.join(changes).capitalize()} in this repository?"
    if parts and not output.as_json:
        echo("\n\n".join(parts) + "\n")
    if parts and not output.confirm(question, yes=yes):
        refusal = Precondition("nothing was trusted", hint="add --yes once you have read them")
        if not output.as_json:
            raise refusal
        error = {"code": refusal.code, "message": refusal.message, "hint": refusal.hint}
        show({"error": error, "rules": shown, "removed": removed}, exit_code=refusal.exit_code)
    trusted = trusting.trust(caller, [rule for _, rule in waiting], dropped)
    done = [f"Trusted {rules}."] * bool(trusted) + [f"Stopped {some(removed)}."] * bool(removed)
    text = " ".join(done) or "No rule here is waiting for trust."
    show({"trusted": [rule.name for rule in trusted], "removed": removed}, text)


def untrust() -> None:
    """Stop this repository's rules from running."""
    withdrawn = trusting.untrust(here.caller())
    text = "This repository's rules no longer run." if withdrawn else "None was trusted here."
    show({"untrusted": withdrawn}, text)


Name = Annotated[str, Argument(metavar="NAME", help="The rule's name, such as no-auto-merge.")]
Author = Annotated[str, Option(help="Who makes the change; by default, your login.")]
Why = Annotated[str, Option(help="The reason, for the rule log.")]
Words = list[str] | None


def new(
    name: Name,
    command: Annotated[Words, Option(help="A program and its subcommands.")] = None,
    flags: Annotated[Words, Option("--flags", "--flag", help="Has one of these flags.")] = None,
    unless_flags: Annotated[
        Words, Option("--unless-flags", "--unless-flag", help="Has none of these flags.")
    ] = None,
    exact_flags: Annotated[Words, Option(help="Has all of these flags and no others.")] = None,
    value_flags: Annotated[Words, Option(help="Flags that take a value.")] = None,
    args: Annotated[Words, Option("--args", "--arg", help="An argument fits this glob.")] = None,
    unless_args: Annotated[
        Words, Option("--unless-args", "--unless-arg", help="No argument fits this glob.")
    ] = None,
    check: Annotated[Words, Option(help="Is a test, lint or build.")] = None,
    text: Annotated[
        Words,
        Option(help="The line, or what --tool writes or is given, holds this regular expression."),
    ] = None,
    with_: Annotated[Words, Option("--with", help="The line also runs this command.")] = None,
    tool: Annotated[Words, Option(help="shell, read, edit, mcp, or a tool's name.")] = None,
    paths: Annotated[Words, Option("--paths", "--path", help="A path fits this glob.")] = None,
    script: Annotated[str, Option(help="A .lua file to copy, or Lua itself.")] = "",
    message: Annotated[str, Option(help="What the agent is told.")] = "",
    suggest: Annotated[str, Option(help="What it should do instead.")] = "",
    fires: Annotated[Words, Option(help="A command, path or text that it must fire on.")] = None,
    quiet: Annotated[
        Words, Option(help="A command, path or text that it must leave alone.")
    ] = None,
    why: Why = "",
    author: Author = "",
    file: Annotated[
        str | None, Option(metavar="FILE|-", help="Take the whole rule from a TOML file.")
    ] = None,
    from_note: Annotated[
        str | None, Option(metavar="ID", help="Adopt the rule that a wind note drafted.")
    ] = None,
) -> None:
    """Write a rule, in warn mode. Repeat an option to give several; give none for a template."""
    from jouet.rules import authoring

    match = _given(
        command=command,
        flags=flags,
        unless_flags=unless_flags,
        exact_flags=exact_flags,
        value_flags=value_flags,
        args=args,
        unless_args=unless_args,
        check=check,
        text=text,
        tool=tool,
        paths=paths,
        **{"with": with_},
    )
    examples = _given(fires=fires, quiet=quiet)
    fields = _given(message=message, suggest=suggest, script=script, match=match, examples=examples)
    if file and fields:
        raise Usage("--file holds the whole rule; only --author and --why go with it")
    if from_note is not None and (file or fields):
        raise Usage("--from-note holds the whole rule; only --author and --why go with it")
    caller = here.caller()
    if from_note is not None:
        from jouet.wind.decisions import adopt_rule

        written = adopt_rule(caller, from_note, name, author=author, why=why)
    else:
        if file:
            source = _piped() if file == "-" else files.read_text(Path(file))
        else:
            source = authoring.draft({"name": name, "why": why} | fields)
        beside = (caller.cwd / file).parent if file else caller.cwd
        written = authoring.create(caller, name, source, beside=beside, author=author, why=why)
    warn(*written.warnings)
    # The ledger holds neither paths nor the text of an edit.
    past = "--transcripts" if text or paths else "--replay"
    next_step = f"`jouet rule test {name} {past}` tries it"
    if not (file or from_note or fields.keys() & authoring.FIRED_ON):
        next_step = f"it is only a template, so edit it, and then {next_step}"
    if chosen := catalog.override(caller, name):
        show(written, printable(f"Wrote {written.path}; {next_step}."), f"It is {chosen}.")
    show(written, f"Wrote {printable(written.path)}, in warn mode; {next_step}.")


def promote(name: Name, why: Why = "", author: Author = "") -> None:
    """Make one of your rules deny. It needs passing examples of both kinds."""
    from jouet.rules import authoring

    caller = here.caller()
    written = authoring.promote(caller, name, author=author, why=why)
    warn(*written.warnings)
    if (chosen := catalog.override(caller, name)) and chosen.mode != "deny":
        show(written, f"The file of {name} says deny, but it is {chosen}.")
    show(written, f"{name} denies.")


Names = Annotated[str, Argument(metavar="NAME", help="A rule, or a pack such as files.")]


def disable(name: Names) -> None:
    """Switch a rule or a pack off in all your repositories, a built-in one too."""
    _set_mode(name, RULES_DISABLED, f"{name} is off; `jouet rule enable {name}` undoes that.")


def enable(name: Names) -> None:
    """Switch a rule or a pack on again, in its own mode."""
    _set_mode(name, None, f"{name} is on, in its own mode.")


def mode(
    name: Names, mode: Annotated[Mode, Argument(metavar="MODE", help="What it does to a call.")]
) -> None:
    """Have a rule or a pack deny, ask or warn, whatever its file says."""
    _set_mode(name, MODE_SETTINGS[mode], f"{name} is now in {mode} mode.")


def _set_mode(name: str, chosen: Setting[list[str]] | None, said: str) -> None:
    from jouet.edits import own_settings

    caller = here.caller()
    listed = [one for one in MODE_SETTINGS.values() if name in caller.settings[one]]
    packs = {names_of(each.name or "")[1] for each, _ in catalog.everything(caller)}
    if not listed and name not in packs:
        catalog.named(caller, name)
    pack = names_of(name)[1]
    if chosen is None and pack != name and pack in caller.settings[RULES_DISABLED]:
        hint = f"`jouet rule enable {pack}` switches that on"
        raise Precondition(f"the whole pack {pack} is off", hint=hint)
    changed = dict.fromkeys([*listed, *filter(None, [chosen])])
    for setting in changed:
        if caller.env.get(setting.variable):
            raise Precondition(f"{setting.variable} overrides that here", hint="unset it first")
    for setting in changed:
        others = [other for other in caller.settings[setting] if other != name]
        own_settings.put(caller, setting, others + [name] * (setting is chosen))
    if chosen is MODE_SETTINGS["deny"]:
        warn(*_unproven(caller, name))
    show({"name": name, "setting": chosen and chosen.key}, printable(said))


def _unproven(caller: Caller, name: str) -> Iterator[str]:
    """The person may have any rule deny, but hears of what `promote` would refuse it for."""
    from jouet.rules import examples

    for _, rule in catalog.everything(caller):
        if not rule or rule.source == "built-in" or name not in names_of(rule.name):
            continue
        if reason := examples.shortfall(examples.check(rule, caller)):
            yield printable(f"{rule.name} is unproven, and may stop sound calls: {reason}")


def allow(
    code: Annotated[
        str | None, Argument(metavar="[CODE]", help="The code that your agent told you.")
    ] = None,
    session: Annotated[
        bool, Option("--session", help="Allow its rules for the rest of that session.")
    ] = False,
) -> None:
    """Let a call that jouet asked about run once. Without CODE, list the open questions."""
    caller = here.caller()
    if code is None:
        found = grants.waiting(caller)
        rows = [(q.code, ago(caller.clock() - q.at), ", ".join(q.rules), q.call) for q in found]
        table = Table(("code", "asked", "rules", "call"), rows, "No question is open.")
        show({"questions": [_question(one) for one in found]}, table)
    if agents.session_id(caller.env):
        hint = f"run it in a terminal of your own, or send the agent the line `allow {code}`"
        raise Precondition("an agent's session can't allow its own calls", hint=hint)
    granted = grants.grant(caller, code, for_session=session)
    lasting = f"for that session ({some(granted.rules)})" if granted.state == "session" else "once"
    said = f"Allowed {lasting}: {granted.call}"
    show(_question(granted), printable(said), "Tell your agent to try again.")


def _question(question: grants.Question) -> dict[str, object]:
    return {key: value for key, value in question._asdict().items() if key not in ("digest", "at")}


def remove(name: Name, why: Why = "") -> None:
    """Remove one of your rules. It moves to rules/retired/, from where you can take it back."""
    from jouet.rules import retiring

    caller = here.caller()
    found = [summary for summary, _ in catalog.named(caller, name)]
    if not (yours := [summary for summary in found if summary.source == "user"]):
        hint = f"`jouet rule disable {name}` switches it off"
        raise Precondition(f"{name} is a {found[0].source} rule, not one of yours", hint=hint)
    path = retiring.retire(caller, yours[0], why=why or "Removed with `jouet rule rm`.")
    show({"name": name, "path": path}, printable(f"Removed {name}. Its text is kept in {path}."))


def gap(
    text: Annotated[
        str | None, Argument(metavar="[TEXT]", help="What you wanted a rule to do.")
    ] = None,
) -> None:
    """Note something that no rule can express. Without TEXT, list what has been noted."""
    from jouet.rules import missing_features

    if text is not None:
        noted = missing_features.wish(here.caller(), text)
        show(noted, f"Noted, {count(noted.count, 'time')} so far.")
    known = missing_features.read(here.caller())
    rows = [(each.count, each.kind, each.text, ", ".join(each.rules)) for each in known.gaps]
    dropped = f"{count(known.dropped, 'rarer gap')} made room for these." if known.dropped else ""
    show(known, Table(("times", "kind", "gap", "rules"), rows, "No gaps are noted."), dropped)


def _given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value}


def _piped() -> str:
    content = sys.stdin.buffer.read(files.MAX_TYPED_BYTES + 1)
    if len(content) > files.MAX_TYPED_BYTES:
        raise Usage(f"a rule file holds at most {files.MAX_TYPED_BYTES >> 10} KiB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Usage("the rule on standard input is not UTF-8 text") from error
