"""Fails if an import in src/ runs the wrong way, or a file is not declared as a module.

docs/architecture.md explains both.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A layer imports only from those after it.
LAYERS = "cli store report engines judge servers trace powercut measure model stats support durable sys configure".split()
PURE = {"report", "engines", "judge"}
MEASURING = {"servers", "trace", "powercut", "measure", "sys"}
IO = re.compile(r"std::(fs|process|env|io)\b|support::(input|output|process)\b")
# The library's items are also reached as `crate::Method` and so on.
ROOT_ITEMS = {"Answer": "configure"}
TEST_FILES = {"tests", "snapshots", "simulation", "synthetic", "testing"}


def code_of(file: Path) -> str:
    """Without comments and tests, which may use any layer."""
    text = file.read_text().split("#[cfg(test)]\nmod tests {")[0]
    return re.sub(r"^\s*//.*", "", text, flags=re.MULTILINE)


def paths_in(code: str) -> Iterator[str]:
    """Each path from `crate`, `super` or `std`, with `a::{b, c}` spelt out as `a::b` and `a::c`."""

    def spell_out(group: re.Match[str]) -> str:
        return ",".join(group[1] + item.strip() for item in group[2].split(","))

    while (flatter := re.sub(r"([\w:]+::)\{([^{}]*)\}", spell_out, code)) != code:
        code = flatter
    return (path[0] for path in re.finditer(r"\b(crate|super|std)(::\w+)+", code))


def imports_of(file: Path) -> Iterator[list[str]]:
    module = [part for part in file.with_suffix("").parts[1:] if part != "mod"]
    for path in paths_in(code_of(file)):
        parts = path.split("::")
        levels_up = parts.count("super")
        yield ["crate", *module[:-levels_up], *parts[levels_up:]] if levels_up else parts


def undeclared() -> Iterator[str]:
    """The compiler never sees such a file, so it would not miss the engine or the workload in it."""
    for entry in [*Path("src").glob("*/workloads/*"), *Path("src/engines").iterdir()]:
        if entry.stem != "mod" and f"mod {entry.stem};" not in entry.with_name("mod.rs").read_text():
            yield f"{entry}: no `mod {entry.stem};` declares it"


def siblings(importer: list[str], imported: list[str]) -> tuple[str, str] | None:
    """The two modules of one folder in which the paths part, unless one leads through the other."""
    for depth, (one, other) in enumerate(zip(importer, imported)):
        folder = Path("src", *importer[:depth])
        if one != other:
            is_module = (folder / other).is_dir() or (folder / f"{other}.rs").exists()
            return (str(folder / one), str(folder / other)) if is_module else None
    return None


def problems() -> Iterator[str]:
    yield from undeclared()
    imports: dict[str, set[str]] = {}
    for file in sorted(Path("src").glob("*/**/*.rs")):
        module = [part for part in file.with_suffix("").parts[1:] if part != "mod"]
        layer = module[0]
        if layer not in LAYERS:
            yield f"{file}: `{layer}` is not a layer"
        if layer not in LAYERS or TEST_FILES & set(file.with_suffix("").parts):
            continue
        for parts in imports_of(file):
            path = "::".join(parts)
            if layer in PURE and IO.search(path):
                yield f"{file}: `{layer}` does no I/O, but uses {path}"
            if parts[0] != "crate":
                continue
            used = parts[1] if parts[1] in LAYERS else ROOT_ITEMS.get(parts[1], "durable")
            if LAYERS.index(used) < LAYERS.index(layer) or (layer in PURE and used in MEASURING):
                yield f"{file}: `{layer}` may not use {path}"
            if pair := siblings(module, parts[1:]):
                imports.setdefault(pair[0], set()).add(pair[1])
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as cycle:
        yield f"these import each other: {' <- '.join(cycle.args[1])}"


sys.exit("\n".join(problems()) or 0)
