"""The CI formats and the settings schema, against their schemas and readers."""

import json
import os
import re
import tomllib
from pathlib import Path

import jsonschema
import junitparser
import pytest
import yaml
from support import ACCLINT, MAIN, NO_FETCH, REPOSITORY, WRONG, run, snippet, write

ODD_NAME = 'a <&"%,:é>.c'


def report(project: Path, output_format: str) -> str:
    return run(project, ACCLINT, "check", "--exit-zero", "--notes", "--output-format", output_format)


def test_sarif_is_valid_and_has_the_witness_as_a_code_flow(project: Path) -> None:
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text(encoding="utf-8"))
    write(project, {"b/acclint.toml": "", "b/main.c": MAIN, f"b/{ODD_NAME}": NO_FETCH})
    log, corpus_log = (json.loads(report(folder, "sarif")) for folder in (project, REPOSITORY / "corpus"))
    for document in (log, corpus_log):
        assert document["runs"][0]["results"]
        jsonschema.validate(document, schema, format_checker=jsonschema.FormatChecker())
    result = next(result for result in log["runs"][0]["results"] if result["ruleId"] == "stale-host-read")
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    lines = [step["location"]["physicalLocation"]["region"]["startLine"] for step in steps]
    assert lines == sorted(lines) and len(lines) > 1 and lines[-1] == 9


def test_junit_reads_back(project: Path) -> None:
    (project / "a.c").rename(project / ODD_NAME)
    (project / "report.xml").write_text(report(project, "junit"), encoding="utf-8")
    suites = junitparser.JUnitXml.fromfile(str(project / "report.xml"))
    failed = [case.classname for suite in suites for case in suite if case.is_failure]
    assert (suites.failures, failed) == (1, [ODD_NAME])


def test_github_annotations_escape_the_file_name(project: Path) -> None:
    (project / "a.c").rename(project / ODD_NAME)
    command = re.search(r"^::error ([^:\n]*)::.+$", report(project, "github"), re.MULTILINE)
    assert command
    properties = dict(item.split("=") for item in command[1].split(","))
    assert (properties["file"], properties["line"]) == ('a <&"%25%2C%3Aé>.c', "6")


def test_the_gitlab_job_is_valid_and_its_fingerprints_are_stable(project: Path) -> None:
    write(project, {".gitlab-ci.yml": snippet("GitLab CI", "yaml")})
    run(project, "check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml")
    job = yaml.safe_load(snippet("GitLab CI", "yaml"))["acclint"]
    reports = []
    for padding in ("", "\n\n"):
        write(project, {"a.c": padding + WRONG + WRONG.replace("main", "other")})
        run(project, "sh", "-ec", "\n".join(job["script"]), code=1)
        reports.append(json.loads((project / job["artifacts"]["reports"]["codequality"]).read_text()))
    before, after = ([issue["fingerprint"] for issue in issues] for issues in reports)
    assert before == after and len(set(after)) == 2
    assert reports[1][0]["location"] == {"path": "a.c", "lines": {"begin": 8, "end": 8}}


def test_the_workflows_are_valid(project: Path) -> None:
    write(project, {"workflow.yml": snippet("GitHub Actions", "yaml")})
    run(REPOSITORY, "actionlint", ".github/workflows/release.yml", project / "workflow.yml")
    run(REPOSITORY, "check-jsonschema", "--builtin-schema", "vendor.github-actions", "action.yml")


def test_the_settings_schema_accepts_the_example_and_no_unknown_key() -> None:
    schema = json.loads((REPOSITORY / "docs/acclint.schema.json").read_text())
    example = (REPOSITORY / "docs/settings.md").read_text().split("```toml")[1].split("```")[0]
    jsonschema.validate(tomllib.loads(example), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"exlude": []}, schema)


def test_bash_completes_an_option(project: Path) -> None:
    script = """
        source <(acclint completions bash)
        COMP_WORDS=(acclint check --unsafe) COMP_CWORD=2
        _acclint acclint --unsafe check
        echo "${COMPREPLY[@]}"
    """
    assert run(project, "bash", "-c", script) == "--unsafe-fixes\n"
