"""Writes seeded query-building functions to generated.py, runs each with a marked input, and prints the lines
whose SQL held the mark."""

import random
import sys

MARK = "<mark>"
PRELUDE = """\
from contextlib import suppress
def same(x): return x
def wrap(x, y="k"): return "(" + x + y + ")"
def push(xs, x): xs.append(x)
def fail(flag):
    if flag: raise ValueError
"""
rng = random.Random(int(sys.argv[1]))


def fill(template, depth):
    """Fills in $T text, $L a list, $v and $l their variables, and $B a condition."""
    makers = {
        "T": lambda: text(depth),
        "L": lambda: items(depth),
        "v": lambda: rng.choice("ab"),
        "l": lambda: rng.choice(["xs", "ys"]),
        "B": lambda: "flip()",
    }
    head, *rest = template.split("$")
    return head + "".join(makers[piece[0]]() + piece[1:] for piece in rest)


def text(depth):
    if depth == 0 or rng.random() < 0.5:
        return rng.choice(["'k'", "'k'", "'j'", "a", "a", "b", "b", "G@", "C@.x", "user"])
    forms = [
        "($T + $T)", "('%s' % $T)", "'{}'.format($T)", "f'{$v}'", "' '.join($L)", "' '.join($l)", "$l[-1]",
        "'k'.replace('k', $T)", "($T if $B else $T)", "($T or $T)", "same($T)", "wrap($T)", "wrap('k', y=$T)",
        "d['k']", "d.get('z', $T)", "''.join(d)", "$T.strip()", "(2 * $T)", "C@().get()", "wrap(*$L[:1])",
    ]  # fmt: skip
    return fill(rng.choice(forms), depth - 1)


def items(depth):
    forms = [
        "$l",
        "[$T]",
        "[$T, $T]",
        "list($l)",
        "($l + [$T])",
        "[e for e in $l]",
        "[*$l]",
        "same($l)",
        "$l[:]",
    ]
    return fill(rng.choice(forms), max(depth - 1, 0))


SIMPLE = [
    "$v = $T", "$v = $T", "$v = 'k'", "$v += $T", "a, b = $T, $T", "$l = $L", "$l.append($T)",
    "$l += [$T]", "$l.append('k')", "$l = ['k']", "$v += 'k'",
    "$l.extend($L)", "$l[0] = $T", "$l.insert(0, $T)", "push($l, $T)", "xs = ys = [$T]", "d['k'] = $T",
    "d[$T] = 'k'", "d.update(k=$T)", "$B and ($v := $T)", "fail($B)", "set@($T)", "C@.x = $T",
    "if $B: return", "(lambda: $l.append($T))()", "[$l][0].append($T)", "$v, *$l = $T, $T",
    *["c.execute($T)", "c.execute($v)", "c.execute(' '.join($l))"] * 3,
]  # fmt: skip
COMPOUND = [
    ["if $B:"], ["if $B:", "else:"], ["for _ in range(2):"], ["for $v in list($L)[:2]:", "else:"],
    ["while $B:"], ["try:", "except ValueError:"],
    ["try:", "except ValueError:", "else:", "finally:"],
    ["with suppress(ValueError):"], ["def inner():"],
]  # fmt: skip


def block(depth, in_loop, length):
    lines = []
    for _ in range(length):
        if depth == 0 or rng.random() < 0.7:
            jumps = ["if $B: break", "if $B: continue"] * 2 if in_loop else []
            lines.append(fill(rng.choice(SIMPLE + jumps), 2))
            continue
        headers = rng.choice(COMPOUND)
        for header in headers:
            nested = header.startswith("def")
            looping = header.startswith(("for", "while")) or (in_loop and not nested)
            body = ["nonlocal a, b, xs, ys"] * nested + block(depth - 1, looping, rng.randint(1, 3))
            lines += [fill(header, 1), *("    " + line for line in body), *["inner()"] * nested]
    return lines


def function(number):
    body = [
        "a, b, d = 'k', 'j', {'k': 'k'}",
        "xs = ['k']",
        "ys = ['j']",
        *block(2, False, 6),
        "c.execute(a + b)",
    ]
    lines = [
        "G@ = 'k'",
        *(["def set@(x):", "    global G@", "    G@ = x"] if rng.random() < 0.3 else ["def set@(x): pass"]),
        "class C@:",
        "    x = 'k'",
        "    def get(self): return self.x",
        "def f@(c, user, flip):",
        *("    " + line for line in body),
    ]
    return "\n".join(lines).replace("@", str(number)) + "\n"


class Cursor:
    def __init__(self):
        self.marked = set()

    def execute(self, sql):
        if MARK in sql:
            self.marked.add(sys._getframe(1).f_lineno)


count = int(sys.argv[2])
source = PRELUDE + "".join(function(number) for number in range(count))
with open("generated.py", "w") as file:
    file.write(source)
code = compile(source, "generated.py", "exec")
cursor = Cursor()
for _ in range(12):
    # Anew each time, since text that is kept in globals would grow without bound.
    names = {}
    exec(code, names)
    for number in range(count):
        flips = iter([rng.random() < 0.5 for _ in range(8)])
        try:
            names[f"f{number}"](cursor, MARK, lambda flips=flips: next(flips, False))
        except ValueError:
            pass
print(*cursor.marked)
