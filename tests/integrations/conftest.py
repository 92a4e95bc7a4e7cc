import shutil
from pathlib import Path

import pytest
from support import ACCLINT, REPOSITORY, WRONG, run, write


@pytest.fixture(autouse=True)
def environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", str(Path(ACCLINT).parent), prepend=":")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")


@pytest.fixture
def project(tmp_path: Path) -> Path:
    """A project with one finding, in a.c."""
    folder = tmp_path / "my projéct"
    write(folder, {"acclint.toml": "", "a.c": WRONG})
    return folder


@pytest.fixture
def origin(tmp_path: Path) -> Path:
    """A git repository of this working tree, to install from."""
    folder = tmp_path / "origin"
    for name in run(REPOSITORY, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(REPOSITORY / name, folder / name)
    run(folder, "sh", "-c", "git init && git add . && git commit -m acclint")
    return folder
