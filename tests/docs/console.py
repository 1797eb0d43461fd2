"""The ```console blocks of a page, and whether what a command printed is what the page shows.

A command follows `$ ` or `MACHINE$ `, and goes on over lines that start with `> `. In its output,
`…` stands for any text within a line or, alone on its line, for any number of lines. Ids, hashes,
times, blank lines and the width of columns may differ.
"""

import re
from dataclasses import dataclass

BLOCK = re.compile(r"^```console\n(.*?)^```", re.M | re.S)
EXAMPLE = re.compile(r"^(\w*)\$ (.*\n(?:> .*\n)*)((?:(?!\w*\$ ).*\n)*)", re.M)
VARYING = {
    "<time>": r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?Z?)?|just now|\b\d+[smhd] ago",
    "<id>": r"\b\d{8}T\d{6}Z?-\w+|\b[0-9a-f]{7,}\b",
}


@dataclass
class Example:
    machine: str
    command: str
    output: str

    def shows(self, printed):
        lines = _steady(self.output).splitlines()
        pattern = "".join(r"(.*\n)*" if line == "…" else _line(line) for line in lines)
        return re.fullmatch(pattern, _steady(printed)) is not None


def examples(text):
    return [
        Example(machine, command.replace("\n> ", "\n"), output)
        for block in BLOCK.findall(text)
        for machine, command, output in EXAMPLE.findall(block)
    ]


def _line(line):
    return ".*".join(re.escape(part.strip()) for part in line.split("…")) + r"\n"


def _steady(text):
    for placeholder, pattern in VARYING.items():
        text = re.sub(pattern, placeholder, text)
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines() if line.strip())
