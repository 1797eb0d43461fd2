"""Small changes to the meaning of a definition, chosen without the rules under test."""

import re

from jouet.notes.symbols import outline
from jouet.notes.symbols.parsing import parse

TOKEN = re.compile(rb"[A-Za-z_]\w*|\d+|[=!<>]=|&&|\|\||[-+*/<>!]")
OPPOSITES = {b"==": b"!=", b"&&": b"||", b"||": b"&&", b"+": b"-", b"<": b">", b"!": b""}


def changed(token):
    if token.isdigit():
        return b"%d" % (int(token) + 1)
    return token + b"z" if re.match(rb"\w", token) else OPPOSITES.get(token, b"+")


def is_prose(node):
    while node:
        alone = node.parent and node.parent.type == "expression_statement"
        if "comment" in node.type or (node.type == "string" and alone):
            return True
        if node.type == "preproc_arg" and re.search(rb"/[/*]", node.text):
            return True
        node = node.parent
    return False


def mutants(path, data, chance, most):
    """Each is a definition, the file with one token of it changed, and what was done."""
    definitions = list(outline(path, data).definitions.values())
    _, data, root = parse(path, data)
    starts = [0, *(end.end() for end in re.finditer(rb"\n", data)), len(data)]
    for definition in chance.choices(definitions, k=most) if definitions else ():
        first, last = chance.choice(definition.spans)
        shared = any(
            other.name != definition.name
            and not other.name.startswith(definition.name + ".")
            and any(start in (first, last) or end in (first, last) for start, end in other.spans)
            for other in definitions
        )
        tokens = list(TOKEN.finditer(data, starts[first - 1], starts[last]))
        chance.shuffle(tokens)
        code = (t for t in tokens if not is_prose(root.descendant_for_byte_range(*t.span())))
        if not shared and (token := next(code, None)):
            mutant = data[: token.start()] + changed(token[0]) + data[token.end() :]
            line = data.count(b"\n", 0, token.start()) + 1
            yield definition, mutant, f"{token[0].decode()} on line {line}"
