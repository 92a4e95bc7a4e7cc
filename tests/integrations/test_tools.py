"""The developer commands in tools/."""

import shutil
from pathlib import Path

from support import ACCLINT, MAIN, NO_FETCH, REPOSITORY, RIGHT, WRONG, run, write

COMPARE_BUILDS = REPOSITORY / "tools/compare_builds.py"


def build_without(folder: Path, rules: str) -> str:
    write(folder, {rules: f'#!/bin/sh\nexec acclint "$@" --ignore {rules}\n'})
    (folder / rules).chmod(0o755)
    return f"./{rules}"


def test_two_builds_are_compared(tmp_path: Path) -> None:
    write(tmp_path / "projects", {"one/a.c": WRONG, "two/main.c": MAIN, "two/fetch.c": NO_FETCH, "three/a.c": RIGHT})
    old, new = build_without(tmp_path, "values"), build_without(tmp_path, "sections")
    lost, gained, *table = run(tmp_path, COMPARE_BUILDS, old, new, "projects", code=1).splitlines()
    assert lost.startswith("- one/a.c:6:42: error[element-not-section]: ")
    assert gained.startswith("+ two/main.c:9:12: error[stale-host-read]: ")
    assert [row.split() for row in table[2:]] == [
        ["0", "1", "element-not-section"],
        ["1", "0", "stale-host-read"],
        ["1", "1", "in", "all"],
    ]
    assert run(tmp_path, COMPARE_BUILDS, old, new, "projects", "--select", "form").endswith("0      0  in all\n")


def test_a_build_that_fails_loses_no_findings(project: Path) -> None:
    assert "a.c" not in run(project, COMPARE_BUILDS, ACCLINT, "false", "..", code=2)


def test_a_compiler_flags_only_what_the_right_program_lacks(tmp_path: Path) -> None:
    shutil.copytree(REPOSITORY / "corpus/enter-data-without-clause", tmp_path / "rejected")
    unused = "static int unused;\n"
    write(tmp_path, {"noisy/wrong/a.c": unused + "\n" + RIGHT, "noisy/right/a.c": unused + RIGHT})
    report = run(tmp_path, REPOSITORY / "tools/compare_compilers.py", "--corpus", ".", "--gcc", "gcc")
    assert report.endswith("| gcc | C | 1 of 2 | 1 of 2 | 0 of 2 |\n")
