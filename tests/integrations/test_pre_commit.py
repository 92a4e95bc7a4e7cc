"""The hook, run by the real pre-commit."""

import json
from pathlib import Path

import pytest
import yaml
from support import FETCH, MAIN, NO_FETCH, RIGHT, WRONG, run, snippet, write


def install_hook(project: Path, origin: Path, hook: str) -> None:
    config = yaml.safe_load(snippet("pre-commit", "yaml"))
    config["repos"][0] |= {"repo": str(origin), "rev": run(origin, "git", "rev-parse", "HEAD").strip()}
    config["repos"][0]["hooks"][0]["id"] = hook
    write(project, {".pre-commit-config.yaml": json.dumps(config)})
    run(project, "sh", "-c", "git init && pre-commit install")


def commit(project: Path, files: dict[str, str], code: int) -> str:
    write(project, files)
    return run(project, "sh", "-c", "git add . && git commit -m change 2>&1", code=code)


@pytest.fixture(autouse=True)
def pre_commit_home(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


def test_the_hook_installs_itself_and_rewrites_nothing(project: Path, origin: Path) -> None:
    install_hook(project, origin, "acclint")
    assert "error[element-not-section]" in commit(project, {}, code=1)
    assert (project / "a.c").read_text(encoding="utf-8") == WRONG
    assert list(project.parent.glob("pre-commit/*/py_env*/bin/acclint"))
    assert "Passed" in commit(project, {"a.c": RIGHT}, code=0)


def test_excluded_files_pass(project: Path, origin: Path) -> None:
    install_hook(project, origin, "acclint-system")
    assert "Passed" in commit(project, {"acclint.toml": "exclude = ['a.c']"}, code=0)


@pytest.mark.parametrize("folder", ["", "model/"])
def test_only_the_findings_that_a_change_causes_elsewhere_block_it(project: Path, origin: Path, folder: str) -> None:
    old = WRONG.replace("main", "old")
    write(project, {"a.c": "", f"{folder}acclint.toml": "", f"{folder}old.c": old})
    write(project, {f"{folder}main.c": MAIN, f"{folder}fetch.c": FETCH})
    run(project, "sh", "-c", "git init && git add . && git commit -m start")
    install_hook(project, origin, "acclint-system")
    assert "Passed" in commit(project, {f"{folder}fetch.c": "\n" + FETCH}, code=0)
    output = commit(project, {f"{folder}fetch.c": NO_FETCH}, code=1)
    assert "stale-host-read" in output and "main.c:" in output and "old.c" not in output
