"""Each way to install, used outside the checkout."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import yaml
from support import REPOSITORY, RIGHT, run, write


def check_and_run(acclint: Path, project: Path) -> None:
    assert "element-not-section" in run(project, acclint, "check", code=1)
    write(project, {"a.c": RIGHT})
    run(project, "gcc", "-g", "-fopenacc", "-foffload=disable", "a.c")
    run(project, acclint, "run", "--device", "cpu", "--output-format", "json", "-o", "run.json", "--", "./a.out")
    transfers = json.loads((project / "run.json").read_text())["transfers"]
    assert ("points", 512, "match") in [(row["symbol"], row["bytes"], row["verdict"]) for row in transfers]


def test_cargo_installs_from_a_git_url(project: Path, origin: Path, tmp_path: Path) -> None:
    run(tmp_path, "cargo", "install", "--locked", "--git", origin.as_uri(), "acclint", "--root", tmp_path)
    shutil.rmtree(origin)
    check_and_run(tmp_path / "bin/acclint", project)


def test_pip_and_uv_install_the_wheel(project: Path, tmp_path: Path) -> None:
    run(REPOSITORY, "maturin", "build", "--release", "--out", tmp_path / "dist")
    (wheel,) = (tmp_path / "dist").iterdir()
    run(tmp_path, sys.executable, "-m", "venv", "venv")
    run(tmp_path, "venv/bin/pip", "install", "--no-index", wheel)
    tools = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run(tmp_path, "uv", "tool", "install", "--offline", "--python", sys.executable, wheel, code=0, **tools)
    for folder in ("venv/bin", "bin"):
        check_and_run(tmp_path / folder / "acclint", shutil.copytree(project, tmp_path / folder / "project"))


def test_the_scripts_of_the_github_action_build_and_check(project: Path, tmp_path: Path) -> None:
    action = yaml.safe_load((REPOSITORY / "action.yml").read_text())
    *setup, check = (step["run"] for step in action["runs"]["steps"] if "run" in step)
    runner = {
        "GITHUB_ACTION_PATH": str(REPOSITORY),
        "GITHUB_OUTPUT": str(tmp_path / "output"),
        "RUNNER_TEMP": str(tmp_path),
        "ARGS": "--select sections a.c",
        "FORMAT": action["inputs"]["output-format"]["default"],
    }
    for script in setup:
        run(project, "bash", "-eo", "pipefail", "-c", script, code=0, **runner)
    assert run(project, "bash", "-e", "-c", check, code=1, **runner).startswith("::error title=acclint")


def test_the_vs_code_extension_packages() -> None:
    folder = REPOSITORY / "editors/vscode"
    run(folder, "sh", "-c", "npm ci && npm run lint && npm run package")
    manifest = json.loads((folder / "package.json").read_text())
    assert f"extension/{manifest['main']}" in zipfile.ZipFile(folder / "acclint.vsix").namelist()
    assert run(folder, "acclint", "--version").split() == ["acclint", manifest["version"]]
