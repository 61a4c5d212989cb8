"""Restates a probe catalogue for another build system, and prints it.

Usage: peers.py autoconf|cmake|meson CATALOGUE

Each check is the usual one of that system, so that its answers and its times are those that its
users get.
"""

import re
import sys
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

# Where a check names no header, autoconf includes these by itself.
USUAL_HEADERS = ["stdio.h", "stdlib.h", "stdint.h", "sys/types.h", "unistd.h"]


@dataclass
class Check:
    kind: str
    name: str
    headers: list[str] = field(default_factory=list)
    search_libs: list[str] = field(default_factory=list)
    code: str = ""
    compile_only: bool = False
    must_not_warn: bool = False

    @property
    def suffix(self) -> str:
        name = self.name.lstrip("-") if self.kind == "flag" else self.name
        return re.sub(r"\W", "_", name.replace("*", "p")).upper()

    @property
    def macro(self) -> str:
        """The one that autoconf and syncprobe both define."""
        starts = {"constant": "HAVE_DECL", "flag": "HAVE_FLAG", "sizeof": "SIZEOF", "alignof": "ALIGNOF", "value": "VALUE"}
        return f"{starts.get(self.kind, 'HAVE')}_{self.suffix}"

    def includes(self, otherwise: list[str]) -> str:
        return "".join(f"#include <{header}>\n" for header in self.headers or otherwise)


def autoconf_compiles(check: Check, source: str, flag: str) -> str:
    test = "AC_COMPILE_IFELSE" if check.compile_only else "AC_LINK_IFELSE"
    return (
        f'saved=$CFLAGS CFLAGS="$CFLAGS {flag}"\n'
        f"{test}([AC_LANG_SOURCE([[{source}]])], [AC_DEFINE([{check.macro}], [1], [A check])])\n"
        "CFLAGS=$saved"
    )


def autoconf_check(check: Check) -> str:
    name, includes = check.name, f"[{check.includes([])}]" if check.headers else ""
    match check.kind:
        case "header":
            return f"AC_CHECK_HEADERS([{name}], [], [], [{includes}])"
        case "function":
            search = f"AC_SEARCH_LIBS([{name}], [{' '.join(check.search_libs)}])\n"
            return f"{search if check.search_libs else ''}AC_CHECK_FUNCS([{name}])"
        case "constant":
            return f"AC_CHECK_DECLS([{name}], [], [], [{includes}])"
        case "type" | "member":
            return f"AC_CHECK_{check.kind.upper()}S([{name}], [], [], [{includes}])"
        case "sizeof":
            return f"AC_CHECK_SIZEOF([{name}], [], [{includes}])"
        case "alignof":
            return f"AC_CHECK_ALIGNOF([{name}], [{includes}])"
        case "value":
            return (
                f"AC_COMPUTE_INT([value], [{name}], [{includes}], [value=])\n"
                f'AS_IF([test -n "$value"], [AC_DEFINE_UNQUOTED([{check.macro}], [$value], [A check])])'
            )
        case "flag":
            return autoconf_compiles(check, "int main(void) { return 0; }", f"-Werror {name}")
        case _:
            flag = "-Werror" if check.must_not_warn else ""
            return autoconf_compiles(check, check.includes([]) + check.code, flag)


def cmake_check(check: Check) -> str:
    name, result = check.name, f"{check.kind}_{check.suffix}"
    headers = ";".join(check.headers or USUAL_HEADERS)
    match check.kind:
        case "header":
            return f'check_include_files("{";".join([*check.headers, name])}" {result})'
        case "function" | "constant":
            libs = f"set(CMAKE_REQUIRED_LIBRARIES {' '.join(check.search_libs)})\n"
            return f'{libs}check_symbol_exists({name} "{headers}" {result})'
        case "member":
            owner, member = name.split(".", 1)
            return f'check_struct_has_member("{owner}" {member} "{headers}" {result})'
        case "flag":
            return f"check_c_compiler_flag({name} {result})"
        case "condition":
            main = "" if "main" in check.code else "int main(void) { return 0; }"
            return f"check_c_source_compiles([=[{check.includes([])}{check.code}{main}]=] {result})"
        case _:
            # CMake has no check of an alignment or a value. Its users read them as the size of an array.
            sized = {"alignof": f"char[_Alignof({name})]", "value": f"char[1000 + {name}]"}.get(check.kind, name)
            return f'set(CMAKE_EXTRA_INCLUDE_FILES {headers})\ncheck_type_size("{sized}" {result})'


def meson_check(check: Check) -> str:
    name, args = check.name, "args: '-D_GNU_SOURCE'"
    prefix = f"prefix: '''{check.includes([] if check.kind == 'header' else USUAL_HEADERS)}''', {args}"
    match check.kind:
        case "header":
            return f"cc.has_header('{name}', {prefix})"
        case "function":
            libs = "".join(f", '-l{lib}'" for lib in check.search_libs)
            return f"cc.has_function('{name}', args: ['-D_GNU_SOURCE'{libs}])"
        case "constant":
            return f"cc.has_header_symbol('{check.headers[-1]}', '{name}', {args})"
        case "type":
            return f"cc.has_type('{name}', {prefix})"
        case "member":
            owner, member = name.split(".", 1)
            return f"cc.has_member('{owner}', '{member}', {prefix})"
        case "sizeof":
            return f"cc.sizeof('{name}', {prefix})"
        case "alignof":
            return f"cc.alignment('{name}', {prefix})"
        case "value":
            return f"cc.get_define('{name}', {prefix})"
        case "flag":
            return f"cc.has_argument('{name}')"
        case _:
            test = "compiles" if check.compile_only else "links"
            return f"cc.{test}('''{check.includes([])}{check.code}''', {args})"


CMAKE_MODULES = "IncludeFiles SymbolExists StructHasMember TypeSize CCompilerFlag CSourceCompiles".split()

# What comes before the checks, how one is written, and what follows them.
PEERS: dict[str, tuple[str, Callable[[Check], str], str]] = {
    "autoconf": (
        "AC_INIT([checks], [1])\nAC_CONFIG_HEADERS([config.h])\nAC_USE_SYSTEM_EXTENSIONS\nAC_SYS_LARGEFILE",
        autoconf_check,
        "AC_OUTPUT",
    ),
    "cmake": (
        "cmake_minimum_required(VERSION 3.18)\nproject(checks C)\nset(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)\n"
        + "\n".join(f"include(Check{module})" for module in CMAKE_MODULES),
        cmake_check,
        "",
    ),
    "meson": ("project('checks', 'c')\ncc = meson.get_compiler('c')", meson_check, ""),
}


def read_checks(catalogue: str) -> list[Check]:
    return [Check(**probe) for probe in tomllib.loads(Path(catalogue).read_text())["probe"]]


def main() -> None:
    peer, catalogue = sys.argv[1:]
    before, write, after = PEERS[peer]
    print(before, *map(write, read_checks(catalogue)), after, sep="\n")


if __name__ == "__main__":
    main()
