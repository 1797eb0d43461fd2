import random

import pytest

from jouet.notes.symbols import VERSION, outline
from tests.notes.symbols.mutations import mutants
from tests.notes.symbols.samples import SAMPLES

SAME = [
    ("py", "def f(a):\n  'Doc.'\n  return a # why", "def f(\n    a,\n):\n    return (a)"),
    ("py", r"""x = u'it\'s', 0XAB, 1., '\xAB'""", r"""x = ("it's", 0xab, 1.0, "\xab",)"""),
    ("py", "x = 'a{' f'{b+1}' 'c'", 'x = f"a{{{b + 1}c"'),
    ("py", "class A:\n  @b\n# why\n  def c(): d", "class A:\n  @b\n  def c(): d"),
    ("py", "x = Rb'a'", 'x = bR"a"'),
    ("py", "class A(): a = 1; b = 2", "class A:\n\ta = 1\n\tb = \\\n 2"),
    ("py", "from a import b, c", "from a import (\n b,\n c,\n)"),
    ("py", "with a as b, c: pass", "with (a as b, c,): pass"),
    ("py", "with a as b: pass", "with (a as b): pass"),
    ("py", "x: list[a] | b | None = 1", "x: (list[a] | b | None) = 1"),
    ("py", "for (a, b) in c: f((x for x in a))", "for a, b in c: f(x for x in a)"),
    ("js", "const f = (a) => ({'b': 1.50, c: [a,],});", 'const f = a => ({ b: 1.5, "c": [a] })'),
    ("js", "x = a && (b && c); new A", ";x = a && b && c\nnew A()"),
    ("jsx", "x = <p a='b'>one two <b/></p>", 'x = (<p a="b">\n one\n two{" "}\n <b />\n</p>)'),
    ("ts", "type A = 'a' | (B)", 'type A =\n  | "a"\n  | B;'),
    ("ts", "interface A { 'a': 1, b(): void }", "interface A {\n a: 1;\n b(): void;\n}"),
    ("go", "func f() (int) { if (a) { g(0XA); }; }", "func f() int {\nif a {\ng(\n0xa,\n)\n}\n}"),
    ("go", 'import ("b"; "a")', 'import (\n"a" // first\n"b"\n)'),
    ("rs", "fn f() { g(|a| a + 1) }", "/// Doc.\nfn f() { g(|a| { a + 1 },) }"),
    ("rs", "fn f() { match a { B => return 1, } }", "fn f() { match a { B => { return 1; } } }"),
    ("rs", "fn f() { m!(g(|a| a), b) }", "fn f() { m!(g(|a| { a },), b,) }"),
    ("rs", "use b::{d, c};\n#[x]\nuse a::{e};", "#[x]\nuse a::e;\nuse b::{c, d,};"),
    ("java", "import b.B; import a.A; class C {}", "import a.A;\nimport b.B;\n/** C */ class C {}"),
    ("java", "class A { int[] a = {(1), 2,}; }", "class A {\n int[] a = {1, 2};\n}"),
    ("rb", "def f a\n g 'b', :c => 1 # why\nend", 'def f(a); g("b", c: 1,); end'),
    (
        "c",
        '#define A(x) x+1 /* why */\nchar*s="a" "b";',
        '#define A(x) \\\n x + 1\nchar *s = "ab";',
    ),
    ("cpp", "#include <b>\n#include <a>\nA<B<C> > d;", "#include <a>\n#include <b>\nA<B<C>> d;"),
    ("txt", "\ufeffa\r\nb\r\n", "a\nb\n"),
]
DIFFERENT = [
    ("py", "if a:\n b\n c", "if a:\n b\nc"),
    ("py", "def f(): return a", "def f(): return; a"),
    ("py", "x = (a,)", "x = (a)"),
    ("py", "(a,) = x", "(a) = x"),
    ("py", "x = a[b,]", "x = a[b]"),
    ("py", "x: a[b,]", "x: a[b]"),
    ("py", "x = (a + b) * c", "x = a + b * c"),
    ("py", "x = (a | b) & c", "x = a | b & c"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("py", "x = 'a  # b'", "x = 'a # b'"),
    ("py", r"x = r'\n'", r"x = '\n'"),
    ("py", "x = b'a'", "x = 'a'"),
    ("py", "x = f'{a}'", "x = '{a}'"),
    ("py", "x = f'{a = }'", "x = f'{a=}'"),
    ("py", "x = f'{a: >3}'", "x = f'{a:>3}'"),
    ("py", "x = 1.0", "x = 1"),
    ("py", "x = 10", "x = 1"),
    ("js", "x = () => ({})", "x = () => {}"),
    ("js", "x = [a, , b]", "x = [a, b]"),
    ("js", "x = [,]", "x = []"),
    ("js", "for (a;;) {}", "for (;a;) {}"),
    ("js", "x = (a?.b).c", "x = a?.b.c"),
    ("js", "x = a && (b || c)", "x = a && b || c"),
    ("js", "function f() { return a }", "function f() { return\na }"),
    ("js", "x = `a ${b}`", "x = `a  ${b}`"),
    ("jsx", "x = <p>a <b/></p>", "x = <p>a\n<b/></p>"),
    ("ts", "type A = (B | C)[]", "type A = B | C[]"),
    ("go", "type F func(a, b)", "type F func(a b)"),
    ("go", "var a = `\\n`", 'var a = "\\n"'),
    ("rs", "fn f() { a }", "fn f() { a; }"),
    ("rs", "fn f() { g(|| { a }) }", "fn f() { g(|| { a; }) }"),
    ("rs", "fn f() { (a.b)() }", "fn f() { a.b() }"),
    ("rs", "fn f() { m!((a,)) }", "fn f() { m!((a)) }"),
    ("rs", "type A = (B,);", "type A = (B);"),
    ("rb", "a, = x", "a = x"),
    ("rb", "f(g(a))", "f(g, a)"),
    ("rb", "def f; super(); end", "def f; super; end"),
    ("rb", "x = '#{a}'", 'x = "#{a}"'),
    ("rb", r"x = '\n'", r'x = "\n"'),
    ("c", "#define A(x) x", "#define A (x) x"),
    ("c", "#define A 1\nint b;", "#define A 1 int b;"),
    ("c", "int x = a++ + b;", "int x = a + ++b;"),
    ("c", 'char *x = "a // b";', 'char *x = "a // c";'),
    ("txt", "a b", "a  b"),
]
EDITS = [
    ("a.py", "@t.overload", "@t.final", "Command Command.invoke"),
    ("a.py", "Runs something", "Does things", ""),
    ("a.jsx", "LIMIT = 10", "LIMIT = 11", "LIMIT"),
    ("a.jsx", "export const", "const", "LIMIT retry"),
    ("a.ts", "text: string", "text: URL", "parse"),
    ("a.ts", "Low = 1", "Low = 2", "Level Level.Low Level.High"),
    ("a.go", "iota + 1", "iota + 2", "Low High"),
    ("a.go", "\tHigh", "\t_\n\tHigh", "High"),
    ("a.go", "page.html", "other.html", "page"),
    ("a.go", "[]T", "[]*T", "Queue"),
    ("a.rs", "cfg(windows)", "cfg(wasm)", "util util.home"),
    ("a.rs", "fmt::Display", "fmt::Debug", "Queue.fmt"),
    ("A.java", "SPARE = 2", "SPARE = 3", "Queue Queue.SPARE"),
    ("A.java", "@Override", "", "Queue Queue.push"),
    ("a.rb", "3 jobs", "4 jobs", "Jobs Jobs.Queue Jobs.Queue.HELP"),
    ("a.c", "static int", "int", "limit spare"),
    ("a.c", "    HIGH", "    MIDDLE, HIGH", "HIGH"),
    ("a.cpp", "<typename T>\nvoid", "<class T>\nvoid", "jobs.Queue.push"),
]
GOLDEN = {
    "a.py": ("b6cae64209344ab8", "339bf5c3122e54f5"),
    "a.jsx": ("fa653a91996eb58a", "140c709b98f0d2bc"),
    "a.ts": ("2e547b7919848cd1", "7bf69800524d808e"),
    "a.tsx": ("e12ab6987354fc6a", "8d7a254221283ad4"),
    "a.go": ("ef841bbefa4f2c94", "2932a2845f55a898"),
    "a.rs": ("1d9f19cbe460b682", "1efbe7fe5c75e1f6"),
    "A.java": ("31d94443287392c5", "7cab2a968a40e5e5"),
    "a.rb": ("4468960d3a592dd5", "09df66988c860296"),
    "a.c": ("481d20af25cafde9", "5994a7c47c608f29"),
    "a.cpp": ("466ca9ccae16e8ff", "d77f6ff8fc496d10"),
}


def hashes(path, code):
    found = outline(path, code.encode())
    assert all(definition.believed for definition in found.definitions.values())
    return found.hash, {name: definition.hash for name, definition in found.definitions.items()}


@pytest.mark.parametrize(("ending", "one", "other"), SAME)
def test_layout_changes_no_hash(ending, one, other):
    assert hashes(f"a.{ending}", one + "\n") == hashes(f"moved/b.{ending}", other + "\n")


@pytest.mark.parametrize(("ending", "one", "other"), DIFFERENT)
def test_what_looks_like_layout_but_has_meaning_changes_the_hash(ending, one, other):
    assert hashes(f"a.{ending}", one + "\n")[0] != hashes(f"a.{ending}", other + "\n")[0]


@pytest.mark.parametrize(("path", "old", "new", "affected"), EDITS)
def test_an_edit_changes_the_definitions_that_it_affects_and_no_others(path, old, new, affected):
    code = SAMPLES[path][0]
    (_, before), (_, after) = hashes(path, code), hashes(path, code.replace(old, new))

    assert {name for name in before if before[name] != after[name]} == set(affected.split())


@pytest.mark.parametrize("path", SAMPLES)
def test_changing_any_token_changes_the_hash(path):
    tried = list(mutants(path, SAMPLES[path][0].encode(), random.Random(0), 60))

    assert tried
    for old, data, what in tried:
        new = outline(path, data).definitions.get(old.name)
        assert not new or new.hash != old.hash, what


@pytest.mark.parametrize("path", SAMPLES)
def test_a_bom_and_crlf_change_nothing(path):
    code = SAMPLES[path][0]
    saved_on_windows = code.replace("\n", "\r\n").encode("utf-8-sig")

    assert outline(path, saved_on_windows) == outline(path, code.encode())


def test_hashes_stay_as_notes_have_stored_them():
    """If this fails, notes in users' repositories would go stale with no change to their code."""
    found = {}
    for path, (code, names) in SAMPLES.items():
        whole, each = hashes(path, code)
        found[path] = (whole, each[names.split()[-1]])

    assert (VERSION, found) == (2, GOLDEN)
