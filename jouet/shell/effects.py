"""Tell which files a command deletes, writes or reveals, as the words that name them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jouet.shell.model import Command
from jouet.shell.programs import unversioned


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


DELETERS = names("rm unlink shred srm rimraf del-cli")
INTERPRETERS = names("python node bun deno tsx ruby")
CHANGERS = names("tee truncate chmod chown chgrp mv touch")
COPIERS = names("cp install ln rsync")
EDITORS = names("sed gsed perl")
PRINTERS = names(
    "cat bat batcat head tail less more nl tac od xxd hexdump strings base64 sort uniq cut paste "
    "column diff rev fold tr tee pbcopy xclip"
)
FILTERS = names("grep egrep fgrep rg ag ack sed gsed awk gawk jq yq")
"""These take a pattern or a program first, and then files."""
SENDERS = names("curl wget http scp sftp nc ncat mail mailx sendmail ssh")
SHOW_WORDS = names("echo printf cat")
ONLY_COUNTS = names("-q --quiet --silent -c --count -l -L --files-with-matches --files")
# Filters that keep the names in a file of NAME=VALUE lines, and drop the values.
NAMES_ONLY = (
    r"s\W[^/]*=\\?\)?\.[*+]|-d ?= -f ?1\b|-f ?1 -d ?=|-F ?= .*print \$1\b|\bkeys\b"
    r"| -\w*o\w* \^\S*[]*+=]=?( |$)"
)

RECURSIVE = ("-r", "-R", "--recursive")
FIND_NAMES = ("-name", "-iname")
FIND_FILTERS = names("-path -ipath -wholename -regex -iregex -mtime -mmin -atime -newer -size")
INLINE_DELETION = (
    r"""\b(rmtree|rm_rf?|rmSync|rmdirSync|removeSync|rimraf(?:\.sync|Sync)?|unlinkSync|os\.remove"""
    r"""|os\.unlink|(?:fs|promises|'\))\.rm)\(\s*([^,;\n]{1,300})"""
)
AT_HOME = r"""home\(\)|homedir\(\)|Dir\.home|env(?:iron)?\W{1,2}HOME\W{0,2}"""


class Deletion(NamedTuple):
    word: str
    recursive: bool
    only: tuple[str, ...] = ()
    """If it deletes just some of what is below, globs that their names match."""


def deletions(command: Command, line: Sequence[Command]) -> Iterator[Deletion]:
    program, flags = command.program, {flag.name for flag in command.flags}
    if "--help" in flags or "--version" in flags:
        return
    if program in DELETERS:
        recursive = program in ("rimraf", "del-cli") or not flags.isdisjoint(RECURSIVE)
        yield from (Deletion(word, recursive) for word in command.args if word and "{}" not in word)
        if "xargs" in command.wrappers:
            feeder = next(reversed(feeders(command, line)), None)
            found = feeder and feeder.program == "find"
            yield from _found(feeder) if feeder and found else [Deletion(".", True, ("*",))]
    elif program == "find":
        actions = (flag.value or "" for flag in command.flags if flag.name.startswith("-exec"))
        removes = any(action.split()[:1] in (["rm"], ["/bin/rm"], ["shred"]) for action in actions)
        yield from _found(command) if removes or "-delete" in flags else ()
    elif program == "rsync" and command.args[1:] and flags.isdisjoint(("-n", "--dry-run")):
        if any(flag.startswith("--del") for flag in flags):
            yield Deletion(command.args[-1], True, ("*",))
        if "--remove-source-files" in flags:
            yield from (Deletion(source, True, ("*",)) for source in command.args[:-1])
    elif unversioned(program) in INTERPRETERS:
        yield from _in_code(" ".join((*command.argv[1:], command.stdin or "")))


def _found(find: Command) -> Iterator[Deletion]:
    flags = {flag.name for flag in find.flags}
    only = tuple(flag.value or "" for flag in find.flags if flag.name in FIND_NAMES)
    if "-not" in flags or "!" in find.args or (not only and not flags.isdisjoint(FIND_FILTERS)):
        only = ("*",)
    roots = [word for word in find.args if word not in ("(", ")", "!")] or ["."]
    return (Deletion(root, True, only) for root in roots if "-empty" not in flags)


def _in_code(code: str) -> Iterator[Deletion]:
    """Only a path that is spelled out counts, perhaps after the home folder."""
    if not ("rm" in code or "remove" in code or "unlink" in code or "rimraf" in code):
        return
    for name, argument in re.findall(INLINE_DELETION, code):
        argument = re.sub(AT_HOME, "'~'", argument)
        if re.match(r"""(?:[\w.]+\(|require\(\W+\w+\W+|[\w.]+(?='~'))*['"]""", argument):
            argument = re.sub(r"require\(\W+\w+\W+", "", argument)
            parts = re.findall(r"""['"]([^'"]+)['"]""", argument)
            yield Deletion("/".join(parts), "unlink" not in name and name != "os.remove")


def written(command: Command, line: Sequence[Command]) -> Iterator[str]:
    """Yield the files that it creates, changes, moves or deletes."""
    program, args = command.program, command.args
    outputs = (r.target for r in command.redirects if ">" in r.operator and r.operator[-1] != "&")
    yield from (target for target in outputs if target != "/dev/null")
    if program in CHANGERS:
        yield from args
    elif program in COPIERS:
        yield from args[-1:]
        yield from (f"{args[-1]}/{source.rpartition('/')[2]}" for source in args[:-1])
    elif program in EDITORS and _in_place(command):
        yield from args
    elif program == "dd":
        yield from (word.removeprefix("of=") for word in args if word.startswith("of="))
    else:
        yield from (each.word for each in deletions(command, line) if not each.only)


def revealed(command: Command, line: Sequence[Command]) -> Iterator[str]:
    """Yield the files whose content it shows to the model, sends away or stages for a commit."""
    program, args = command.program, command.args
    if program in PRINTERS or program in FILTERS:
        if not _in_place(command) and (is_shown(command, line) or _is_sent(command)):
            given = any(flag.name in ("-e", "-f", "--regexp") for flag in command.flags)
            takes_files = program not in ("tr", "tee")
            yield from args[program in FILTERS and not given :] if takes_files else ()
            yield from _input_files(command)
    elif program in SENDERS:
        yield from _input_files(command)
        yield from _uploads(command)
    elif program == "git" and command.subcommands in (("add",), ("stage",), ("commit",)):
        if not any(flag.name in ("-n", "--dry-run") for flag in command.flags):
            yield from args
    elif program == "git" and command.subcommands == ("show",) and is_shown(command, line):
        yield from (word.partition(":")[2] for word in args if ":" in word)
    elif program == "gh" and command.subcommands[:1] in (("gist",), ("release",)):
        yield from args
    elif program in ("rsync", "aws", "gsutil", "rclone") and args and ":" in args[-1]:
        yield from args[:-1]
    elif program in ("tar", "zip") and _is_sent(command):
        yield from args


def is_shown(command: Command, line: Sequence[Command]) -> bool:
    """Tell whether the values that it prints reach the model, and not a file or another program."""
    if command.captured_by is not None and command.captured_by not in SHOW_WORDS:
        return False
    stages = _pipeline_from(command, line)
    if any(stage.program not in PRINTERS | FILTERS for stage in stages[1:]):
        return False
    to_a_file = (">", "1>", ">>", "1>>", "&>", "&>>", ">|")
    if any(r.operator in to_a_file for r in stages[-1].redirects):
        return False
    return not any(map(_hides_values, stages))


def feeders(command: Command, line: Sequence[Command]) -> list[Command]:
    """Return the earlier stages of its pipeline, the nearest first."""
    before = line[: _place(command, line)]
    rest = (command.program, *command.piped_to)
    return [one for one in reversed(before) if one.piped_to[-len(rest) :] == rest][:8]


def _pipeline_from(command: Command, line: Sequence[Command]) -> list[Command]:
    stages, left = [command], command.piped_to
    for other in line[_place(command, line) + 1 :] if left else ():
        if left and (other.program, *other.piped_to) == left:
            stages.append(other)
            left = other.piped_to
    return stages


def _place(command: Command, line: Sequence[Command]) -> int:
    """A matcher may have read a command again, and its copy keeps the same `argv`."""
    return next((at for at, other in enumerate(line) if other.argv is command.argv), 0)


def _hides_values(stage: Command) -> bool:
    if stage.program not in FILTERS and stage.program != "cut":
        return stage.program in ("pbcopy", "xclip")
    searches = "grep" in stage.program or stage.program in ("rg", "ag", "ack")
    if searches and any(flag.name in ONLY_COUNTS for flag in stage.flags):
        return True
    words = " ".join(stage.argv)
    return ("=" in words or "keys" in words or "^" in words) and bool(re.search(NAMES_ONLY, words))


def _is_sent(command: Command) -> bool:
    sends = command.captured_by in SENDERS or not SENDERS.isdisjoint(command.piped_to)
    return sends and command.program not in FILTERS


def _in_place(command: Command) -> bool:
    edits = command.program in EDITORS or command.program == "yq"
    return edits and any(flag.name in ("-i", "--in-place") for flag in command.flags)


def _input_files(command: Command) -> Iterator[str]:
    return (each.target for each in command.redirects if each.operator in ("<", "0<"))


def _uploads(command: Command) -> Iterator[str]:
    if command.program in ("scp", "sftp") and command.args and ":" in command.args[-1]:
        yield from command.args[:-1]
    for before, word in zip(command.argv, command.argv[1:], strict=False):
        if before in ("-T", "--upload-file", "-A") or word.startswith("--post-file="):
            yield word.removeprefix("--post-file=")
        elif word.startswith(("@", "-d@")) or "=@" in word:
            yield word.partition("@")[2].partition(";")[0]
