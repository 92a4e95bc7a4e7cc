"""What the integration tests share. `.ci/integrations` installs their tools and runs them."""

import os
import re
import subprocess
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
ACCLINT = os.environ.get("ACCLINT", str(REPOSITORY / "target/debug/acclint"))

# One `element-not-section` on line 6, after a character that takes two UTF-16 units.
WRONG = """\
int main(void)
{
    double points[64], squares[64];
    for (int i = 0; i < 64; i++) points[i] = i;

#pragma acc parallel loop /* 😀 */ copyin(points[64])
    for (int i = 0; i < 64; i++) squares[i] = points[i] * points[i];
    return squares[3] != 9;
}
"""
RIGHT = WRONG.replace("(points[64])", "(points[0:64])")

# Without its `update`, fetch.c holds no label of the finding that this causes in main.c.
FETCH = "void fetch(double *field, int n)\n{\n#pragma acc update self(field[0:n])\n}\n"
NO_FETCH = "void fetch(double *field, int n)\n{\n}\n"
MAIN = """\
void fetch(double *field, int n);
int main(void)
{
    double field[64];
#pragma acc enter data create(field[0:64])
#pragma acc parallel loop present(field[0:64])
    for (int i = 0; i < 64; i++) field[i] = i;
    fetch(field, 64);
    return field[3] != 3;
}
"""


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def run(folder: Path, *command: str | Path, code: int | None = 0, **variables: str) -> str:
    """Runs a command, checks its exit code unless that is None, and returns its standard output."""
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=1800, check=False
    )
    assert code in (None, done.returncode), f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def snippet(heading: str, language: str) -> str:
    """The first code block in a language under a heading of docs/integrations.md."""
    page = (REPOSITORY / "docs/integrations.md").read_text(encoding="utf-8")
    block = re.search(rf"^#+ {heading}\n.*?^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert block, heading
    return block[1]
