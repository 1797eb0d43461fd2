"""The tokens of C and C++. Macros defeat the grammars too often for a hash to rest on the tree."""

from __future__ import annotations

import re
from itertools import groupby

TOKEN = re.compile(
    rb"""
      (?P<comment> //[^\n]* | /\*.*?(?:\*/|\Z) )
    | (?P<include> \#[ \t]*include[ \t]*(?:<[^>\n]*>|"[^"\n]*") )
    | (?P<using>   using\s+\w+(?:\s*::\s*\w+)+\s*; )
    | (?P<define>  \#[ \t]*define[ \t]+\w+\(? )
    | (?P<raw>     (?:u8|[uUL])?R"(?P<fence>[^(\s]{0,16})\(.*?(?:\)(?P=fence)"|\Z) )
    | (?P<string>  (?:u8|[uUL])?"(?:[^"\\\n]|\\.)*"? )
    | (?P<number>  \.?\d(?:[eEpP][+-]|'\w|[\w.])* )
    | (?:u8|[uUL])?'(?:[^'\\\n]|\\.)*'?
    | [\w$\x80-\xff]+ | \+\+ | -- | && | \|\| | :: | -> | \#\# | << | [-+*/%&|^!=<]= | \S | \n
    """,
    re.VERBOSE | re.DOTALL,
)


def tokens(code: bytes) -> list[bytes]:
    found: list[bytes] = []
    in_directive = False
    for match in TOKEN.finditer(code.replace(b"\\\n", b"")):
        token, kind = match[0], match.lastgroup
        last = found[-1] if found else b""
        if token == b"\n":
            if in_directive:
                found.append(token)
            in_directive = False
        elif kind == "include":
            found.append(re.sub(rb"#\s*include\s*", b"#include", token))
        elif token[:1] == last[:1] == b'"':
            found[-1] = last[:-1] + token[1:]
        elif token == b"}" and last == b",":
            found[-1] = token
        elif kind == "using":
            found.append(b"using " + b"".join(token.split()[1:]))
        elif kind == "define":
            found += [b"#", *token[1:].split()]
            in_directive = True
        elif kind != "comment":
            found.append(token.lower() if kind == "number" else token)
            in_directive = in_directive or token == b"#"
    if found[-1:] == [b"\n"]:
        found.pop()
    runs = groupby(found, lambda token: token.startswith((b"#include", b"using ")))
    return [token for imports, run in runs for token in (sorted(run) if imports else run)]
