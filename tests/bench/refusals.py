"""Policies that fencec must refuse, and the files that they include."""

FULL = 8 << 20
BRACES = "{a,b,c,d}" * 4
MARKS = "?" * 30
TANGLED = f'reads {{ deny "./a{MARKS}", "./?*a{MARKS}" }}; expect {{ cannot read "./*a{MARKS}" }}'


def fill(piece: str, before: str = "", after: str = "") -> str:
    """As large as a file may be."""
    return before + piece * ((FULL - len(before + after)) // len(piece)) + after


def lines(line: str, count: int) -> str:
    return "".join(line.replace("#", str(number)) + "\n" for number in range(count))


INCLUDED = {f"deep{level}.fence": f'include "deep{level + 1}.fence"' for level in range(20)}
INCLUDED |= {"deep20.fence": "", "large.fence": "#" * FULL}

POLICIES = {
    "over 8 MiB": "#" * (FULL + 1),
    "100,001 entries": lines('reads { deny "./#" }', 100_001),
    "100,001 entries in pairs": lines('reads { deny "./a#", "./b#" }', 50_001),
    "entries from braces": lines(f'reads {{ deny "./#{BRACES}" }}', 10_000),
    "long entries from braces": lines(f'reads {{ deny "./#{"/a" * 2000}{BRACES}" }}', 300),
    "a long string": fill("a", 'reads { deny "', '" }'),
    "too many expansions": f'reads {{ deny "./{BRACES * 100}" }}',
    "deep braces": fill("reads{"),
    "a full file of entries": fill('"a",', "env { deny ", "}"),
    "a full file of nonsense": fill("no\n"),
    "10,000 errors on a line": "no;" * 10_000,
    "deep includes": 'include "deep0.fence"',
    "a large file, often included": lines('agent a# { include "large.fence" }', 1000),
    "an include loop": 'include "policy.fence"',
    "an included FIFO": 'include "fifo"',
    "an included device": 'include "/dev/zero"',
    "a tangled pattern": TANGLED,
    "many tangled patterns": lines(f"agent a# {{\n{TANGLED.replace('./', './#')}\n}}", 100),
}
