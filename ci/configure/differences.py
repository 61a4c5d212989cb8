"""Fails unless two headers differ in just the macros that the docs list for this toolchain.

Usage: differences.py CATALOGUE TOOLCHAIN OUR_HEADER AUTOCONFS_HEADER
"""

import re
import sys
from pathlib import Path

from peers import read_checks

DOCS = Path("docs/configure.md")
HEADING = "## Beside autoconf"


def macros(header: str) -> dict[str, str]:
    return dict(re.findall(r"^#\s*define (\w+) (.*)$", Path(header).read_text(), re.MULTILINE))


def listed(toolchain: str) -> set[str]:
    """The macros in the first column of each row whose second column names the toolchain."""
    section = DOCS.read_text().split(HEADING)[1].split("\n## ")[0]
    rows = [line.split("|")[1:3] for line in section.splitlines() if line.startswith("| `")]
    names = [names for names, toolchains in rows if toolchain in toolchains.replace(",", " ").split()]
    return set(re.findall(r"`(\w+)`", " ".join(names)))


def main() -> None:
    catalogue, toolchain, our_header, their_header = sys.argv[1:]
    ours, theirs = macros(our_header), macros(their_header)
    names = [check.macro for check in read_checks(catalogue)]
    differing = {name for name in names if ours.get(name) != theirs.get(name)}
    problems = [
        f"{toolchain}: {name} is {ours.get(name)} for us and {theirs.get(name)} for autoconf, "
        + (f"which {DOCS} does not list" if name in differing else f"yet {DOCS} lists a difference")
        for name in sorted(differing ^ listed(toolchain))
    ]
    if problems:
        sys.exit("\n".join(problems))
    print(f"{toolchain:15} {len(names) - len(differing)} of the catalogue's {len(names)} agree; the docs list the rest")


main()
