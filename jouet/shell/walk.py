"""Walk a script's syntax tree to collect the commands that it would run, and its shape."""

from __future__ import annotations

from collections.abc import Callable

from jouet.shell import exit_attribution, shapes, wrappers
from jouet.shell.exit_attribution import FAILURE, NONE, SUCCESS
from jouet.shell.flags import Reading
from jouet.shell.line_state import Place, Shell
from jouet.shell.model import Command, Launcher, Redirect
from jouet.shell.quoting import unescape
from jouet.shell.syntax import Compound, Invalid, Pipeline, Script, Simple, Word


class Walk:
    def __init__(self, read: Callable[[str, bool], Script]) -> None:
        self._read = read
        self._commands: list[Command] = []
        self._credit = exit_attribution.BOTH

    def commands(self) -> tuple[Command, ...]:
        for command in self._commands[:-1]:
            self._credit &= exit_attribution.left_after(command)
        if self._credit == exit_attribution.BOTH:
            return tuple(self._commands)
        success = bool(self._credit & SUCCESS)
        return tuple(
            command._replace(owns_success=command.owns_success and success, owns_failure=False)
            for command in self._commands
        )

    def script(self, script: Script, place: Place, shell: Shell) -> str:
        credits = exit_attribution.of_pipelines(script, place.credit)
        shape, before, ends = "", ";", 0
        for index, pipeline in enumerate(script):
            if before in (";", "&"):
                ends = next(i for i in range(index, len(script)) if script[i].joint in (";", "&"))
                current = shell.fork() if script[ends].joint == "&" else shell
            here = place._replace(
                credit=NONE if pipeline.negated else credits[index],
                background=place.background or script[ends].joint == "&",
                certain=place.certain and before in (";", "&"),
                optional=place.optional or before == "||",
            )
            shape += self._pipeline(pipeline, here, current)
            before = pipeline.joint
            shape += "; " if before == ";" else f" {before} "
        return shape.rstrip("; ")

    def _inner(self, text: str, heredoc_body: bool) -> Script:
        """A shell parses this text only when it gets there, and goes on if it is invalid."""
        try:
            return self._read(text, heredoc_body)
        except Invalid as error:
            if error.readable:
                self._credit = NONE
            return error.readable

    def _pipeline(self, pipeline: Pipeline, place: Place, shell: Shell) -> str:
        stages = pipeline.stages
        if len(stages) == 1:
            return "! " * pipeline.negated + self._stage(stages[0], place, shell)[0]
        shown, programs = [], []
        for stage in stages:
            share = exit_attribution.of_stage(
                place.credit, last=stage is stages[-1], pipefail=shell.pipefail
            )
            shape, first = self._stage(stage, place._replace(credit=share), shell.fork())
            shown.append(shape)
            programs.append((first, [command.program for command in self._commands[first:]]))
        later: tuple[str, ...] = ()
        for first, names in reversed(programs):
            for at in range(first, first + len(names)) if later else ():
                command = self._commands[at]
                self._commands[at] = command._replace(piped_to=command.piped_to + later)
            later = (*names, *later)
        return "! " * pipeline.negated + " | ".join(shown)

    def _stage(self, stage: Simple | Compound, place: Place, shell: Shell) -> tuple[str, int]:
        """Its shape, and where its own commands start: after those in its substitutions."""
        redirects, start = [], len(self._commands)
        self._substitutions(stage.words, place._replace(captured_by=_program(stage)), shell)
        for redirection in stage.redirections:
            self._substitutions([redirection.target], place, shell)
            heredoc = redirection.heredoc
            body = heredoc.body if heredoc else None
            if heredoc and heredoc.expands:
                if "$(" in heredoc.body or "`" in heredoc.body:
                    self._heredoc_substitutions(heredoc.body, place, shell)
                body = unescape(heredoc.body)
            redirects.append(Redirect(redirection.operator, redirection.target.text, body))
        first = len(self._commands)
        if redirects:
            place = place._replace(redirects=(*place.redirects, *redirects))
        if isinstance(stage, Simple):
            if first > start:
                expanded = {command.argv for command in self._commands[start:]}
                place = place._replace(expanded=place.expanded | expanded)
            shape = self._simple(stage.words, place, shell)
        else:
            shape = self._compound(stage, place, shell)
        shown = [shapes.redirect(redirect.operator, redirect.target) for redirect in redirects]
        return " ".join([shape, *shown]).lstrip(), first

    def _substitutions(self, words: list[Word], place: Place, shell: Shell) -> None:
        start = len(self._commands)
        for word in words:
            for inner in word.substitutions:
                script = self._inner(inner, False) if isinstance(inner, str) else inner
                self.script(script, place.deeper(NONE)._replace(redirects=()), shell.fork())
        # In `sh -c "$(x)"` the inner shell gets x's output, though the word still spells `$(x)`.
        self._commands[start:] = [c for c in self._commands[start:] if c.argv not in place.expanded]

    def _heredoc_substitutions(self, body: str, place: Place, shell: Shell) -> None:
        for pipeline in self._inner(body, True):
            self._substitutions(pipeline.stages[0].words, place, shell)

    def _compound(self, compound: Compound, place: Place, shell: Shell) -> str:
        kind = compound.kind
        if kind in ("subshell", "group"):
            # A redirect that can't be opened fails the group before anything in it runs.
            place = place.deeper(SUCCESS if compound.redirections else exit_attribution.BOTH)
        else:
            in_loop = place.in_loop or kind == "loop"
            place = place.deeper(NONE)._replace(in_loop=in_loop, certain=False)
        inner = shell if kind == "group" else shell.fork()
        if compound.variable:
            inner.assign(compound.variable, *(word.text for word in compound.words))
        shape = ""
        for part, following in zip(compound.parts, [*compound.parts[1:], ")"], strict=True):
            if isinstance(part, str):
                shape = f"{shape}{part}" if part == ";;" else f"{shape} {part}"
            else:
                shape += " " + self.script(part, place, inner)
                if following not in (")", ";;") and not shape.endswith("&"):
                    shape += ";"
        if kind != "subshell":
            shell.perhaps_became(inner)
        return shape.lstrip()

    def _simple(self, words: list[Word], place: Place, shell: Shell) -> str:
        assignments = {}
        for at, word in enumerate(words):
            if match := wrappers.ASSIGNMENT.match(word.written):
                assignments[match[1]] = word.text.partition("=")[2]
            elif word.written[:2] in ("((", "[["):
                return f"(( {shapes.ARG} ))" if word.written[0] == "(" else f"[[ {shapes.ARG} ]]"
            else:
                argv = [word.text for word in words[at:]]
                return self._run(Reading(argv), place.setting(assignments), shell)
        for name, value in assignments.items():
            shell.assign(name, value)
        return shapes.ASSIGNMENT if words else ""

    def _run(self, reading: Reading, place: Place, shell: Shell) -> str:
        wrapped = wrappers.peel(reading, place.stdin)
        if wrapped is None:
            return self._record(reading, place, shell)
        own, count = wrapped.own, len(self._commands)
        inside, inner = place.inside(wrapped), shell.inside(wrapped)
        if wrapped.script is None:
            command = Reading(wrapped.argv, is_file=wrapped.runs_file)
            shape = self._run(command, inside, inner)
            return own.shape + (shape.removeprefix(wrapped.alias) if wrapped.alias else f" {shape}")
        self.script(self._inner(wrapped.script, False), inside, inner)
        if inner.stops_early:
            self._credit &= SUCCESS
        if len(self._commands) == count:
            self._record(Reading(reading.argv), place, shell)
        return own.to_end().shape

    def _record(self, reading: Reading, place: Place, shell: Shell) -> str:
        argv = tuple(reading.argv)
        actions: list[list[str]] = []
        if reading.program == "find":
            own, actions = wrappers.split_find(argv)
            reading = Reading(own)
        reading.to_end()
        command = Command(
            program=reading.program,
            argv=argv,
            subcommands=tuple(reading.subcommands),
            options=tuple(reading.options),
            flags=tuple(reading.flags),
            args=tuple(reading.args),
            shape=reading.shape,
            wrappers=tuple(launcher.words[0] for launcher in place.launchers),
            launchers=place.launchers,
            assignments=place.assignments,
            redirects=place.redirects,
            directory=shell.directory,
            piped_to=(),
            pipefail=shell.pipefail is not False,
            in_loop=place.in_loop,
            background=place.background,
            owns_success=bool(place.credit & SUCCESS),
            owns_failure=bool(place.credit & FAILURE),
            steps=shell.steps,
            variables=shell.variables,
            captured_by=place.captured_by,
        )
        self._commands.append(command)
        shell.run(command, place)
        if shell.stops_early:
            self._credit &= SUCCESS
        for action in actions:
            launchers = (*place.launchers, Launcher(("find",), command.flags))
            self._run(
                Reading(action), place.deeper(NONE)._replace(launchers=launchers), shell.fork()
            )
        return command.shape


def _program(stage: Simple | Compound) -> str:
    words = stage.words if isinstance(stage, Simple) else []
    return next((word.text for word in words if not wrappers.ASSIGNMENT.match(word.written)), "")
