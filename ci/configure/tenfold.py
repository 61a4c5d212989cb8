"""Writes tenfold.toml, which has ten probes for each one of CATALOGUE, with its headers and copies.c.

Usage: tenfold.py CATALOGUE

A copy asks the same as its original, under a name that copies.h gives it. Where the C library has a
function, copies.c defines the copy. Each header, condition and flag is compiled ten times over.
"""

import ctypes
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from peers import USUAL_HEADERS, Check, read_checks

C_LIBRARY = ctypes.CDLL("libc.so.6")


def append(name: str, text: str) -> str:
    with open(name, "a") as file:
        file.write(text + "\n")
    return str(Path(name).absolute())


def copy(check: Check, number: int) -> Check:
    alias = f"copy{number}_{check.kind}_{check.suffix}"
    owner, dot, member = check.name.partition(".")
    match check.kind:
        case "condition":
            return replace(check, name=alias)
        case "flag":
            return replace(check, name=f"{check.name} -DCOPY{number}")
        case "header":
            return replace(check, name=append(f"{alias}.h", f"#include <{check.name}>"))
        case "function" if hasattr(C_LIBRARY, check.name):
            append("copies.c", f"void {alias}(void) {{}}")
            header = append("copies.h", f"void {alias}(void);")
        case "function" | "constant":
            header = append("copies.h", f"#ifdef {owner}\n#define {alias} {owner}\n#endif")
        case _:
            header = append("copies.h", f"#define {alias} {owner}")
    return replace(check, name=alias + dot + member, headers=[*(check.headers or USUAL_HEADERS), header])


def main() -> None:
    checks = read_checks(sys.argv[1])
    for check in checks + [copy(check, number) for number in range(1, 10) for check in checks]:
        keys = [f"{key} = {json.dumps(value)}" for key, value in asdict(check).items() if value]
        append("tenfold.toml", "\n".join(["[[probe]]", *keys]))


main()
