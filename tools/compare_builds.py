#!/usr/bin/env python3
"""Checks each project in a folder with two builds of acclint, and prints the findings gained and lost."""

import argparse
import json
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, order=True)
class Finding:
    file: str
    line: int
    column: int
    rule: str
    severity: str
    symbol: str
    # A reworded finding is the same finding.
    message: str = field(compare=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.severity}[{self.rule}]: {self.message}"


def build(name: str) -> Path:
    path = shutil.which(name)
    if path is None:
        raise argparse.ArgumentTypeError(f"{name} is not a program")
    return Path(path).absolute()


def check(acclint: Path, project: Path, options: list[str]) -> set[Finding]:
    command = [str(acclint), "check", "--exit-zero", "--no-baseline", "--output-format", "json", *options]
    done = subprocess.run(command, cwd=project, stdout=subprocess.PIPE, check=True)
    return {
        Finding(
            f"{project.name}/{found['file']}",
            found["line"],
            found["column"],
            found["rule"],
            found["severity"],
            found["symbol"] or "",
            found["message"],
        )
        for found in json.loads(done.stdout)["diagnostics"]
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Exits with 1 if they differ, and 2 if a build fails.")
    parser.add_argument("old", type=build, help="the acclint before a change")
    parser.add_argument("new", type=build, help="the acclint after it")
    parser.add_argument("folder", type=Path, help="holds one folder for each project")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="more options for `acclint check`")
    arguments = parser.parse_args()
    projects = sorted(path for path in arguments.folder.glob("[!.]*") if path.is_dir())
    if not projects:
        parser.error(f"{arguments.folder} holds no project")

    gained, lost, failed = Counter[str](), Counter[str](), False
    for project in projects:
        try:
            old, new = (check(acclint, project, arguments.options) for acclint in (arguments.old, arguments.new))
        except subprocess.CalledProcessError as error:
            print(f"{project.name}: {error.cmd[0]} failed with status {error.returncode}", file=sys.stderr)
            failed = True
            continue
        for finding in sorted(old ^ new):
            print("+" if finding in new else "-", finding, flush=True)
            (gained if finding in new else lost)[finding.rule] += 1

    print(f"\n{'gained':>6} {'lost':>6}")
    for rule in sorted(gained + lost):
        print(f"{gained[rule]:6} {lost[rule]:6}  {rule}")
    print(f"{gained.total():6} {lost.total():6}  in all")
    return 2 if failed else int(bool(gained or lost))


if __name__ == "__main__":
    sys.exit(main())
