#!/usr/bin/env python3
"""Counts the programs in corpus/ that compilers flag with all warnings on.

A wrong program counts as flagged only for a warning or an error that its right twin does not get.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

LANGUAGES = {".c": "C", ".cpp": "C++", ".f": "Fortran", ".f90": "Fortran"}
GCC = "-fopenacc -foffload=disable -O2 -Wall -Wextra -Wpedantic -fanalyzer -fdiagnostics-plain-output -c"
CLANG = "-fopenacc -Weverything -fsyntax-only -idirafter ."
# For each option that names a compiler: its language and its flags.
COMPILERS = {
    "gcc": ("C", GCC),
    "g++": ("C++", GCC),
    "gfortran": ("Fortran", GCC),
    "clang": ("C", CLANG),
    "clang++": ("C++", CLANG),
    "flang": ("Fortran", "-fc1 -fopenacc -pedantic -emit-hlfir"),
}
DIAGNOSTIC = re.compile(r"\b(warning|error|portability|sorry, unimplemented): (.*)", re.IGNORECASE)


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def sources(program: Path, language: str) -> list[str]:
    return sorted(file.name for file in program.iterdir() if LANGUAGES.get(file.suffix.lower()) == language)


def diagnose(command: list[str], program: Path, language: str) -> tuple[set[str], bool]:
    """The compiler's messages without their numbers, and whether it accepts the program."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(program, folder, dirs_exist_ok=True)
        # Clang has no such header.
        shutil.copy(output("gcc", "-print-file-name=include/openacc.h"), folder)
        waiting, said = sources(program, language), {}
        # A Fortran file builds once an earlier round has written the modules that it uses.
        for _ in waiting.copy():
            for name in waiting.copy():
                done = subprocess.run([*command, name], cwd=folder, capture_output=True, text=True, check=False)
                said[name] = done.stderr
                if done.returncode == 0:
                    waiting.remove(name)
    found = DIAGNOSTIC.findall("\n".join(said.values()))
    return {re.sub(r"\b\d+\b", "N", f"{kind.lower()}: {text}") for kind, text in found}, not waiting


def count(command: list[str], language: str, corpus: Path) -> Counter[str]:
    counts = Counter[str]()
    for right in sorted(program for program in corpus.glob("*/right") if sources(program, language)):
        noise, is_accepted = diagnose(command, right, language)
        counts.update(right=1, warned=bool(noise) and is_accepted, rejected=not is_accepted)
        if right.with_name("wrong").is_dir():
            flags = diagnose(command, right.with_name("wrong"), language)[0] - noise
            counts.update(wrong=1, flagged=bool(flags))
            for flag in sorted(flags):
                print(f"  {right.parent.name}: {flag}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--corpus", type=Path, default=Path(__file__).resolve().parents[1] / "corpus")
    for name in COMPILERS:
        parser.add_argument(f"--{name}", metavar="PROGRAM", help=f"the {name} to try")
    arguments = parser.parse_args()
    programs = {name: shutil.which(program) for name in COMPILERS if (program := vars(arguments)[name])}
    if not programs or None in programs.values():
        parser.error("name one compiler or more, each of which exists")

    table = "| Compiler | Language | Wrong, flagged | Right, warned of | Right, rejected |\n|---|---|---|---|---|"
    for name, program in programs.items():
        language, flags = COMPILERS[name]
        command = [str(Path(str(program)).absolute()), *flags.split()]
        print(f"{output(command[0], '--version').splitlines()[0]}\n  {flags}", flush=True)
        counts = count(command, language, arguments.corpus)
        cells = (("flagged", "wrong"), ("warned", "right"), ("rejected", "right"))
        table += f"\n| {name} | {language} | " + "".join(f"{counts[part]} of {counts[of]} | " for part, of in cells)
        table = table.rstrip()
    print(f"\n{table}")


if __name__ == "__main__":
    main()
