//! The findings that a change causes outside the files that it touches.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::check::Checker;
use crate::project::{Error, is_source};
use crate::rules::Diagnostic;
use crate::source::FileId;

/// Those of `findings` that the project did not have at a git revision.
pub fn new_since(checker: &mut Checker, revision: &str, findings: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Error> {
    if findings.is_empty() {
        return Ok(findings);
    }
    let old_texts = old_texts(checker, revision)?;
    if old_texts.is_empty() {
        return Ok(Vec::new());
    }
    Ok(checker.findings_with(old_texts).subtract(checker.project(), findings))
}

fn git(root: &Path) -> Command {
    let mut git = Command::new("git");
    // A file-system monitor is a program that the repository's configuration names.
    git.args(["-c", "core.fsmonitor=false"]).current_dir(root).stdout(Stdio::piped()).stderr(Stdio::piped());
    // A hook inherits these as paths from the top of the work tree, which need not be the project's root.
    for name in ["GIT_DIR", "GIT_INDEX_FILE"] {
        git.envs(std::env::var_os(name).and_then(|path| std::path::absolute(path).ok()).map(|path| (name, path)));
    }
    if std::env::var_os("GIT_DIR").is_some() && std::env::var_os("GIT_WORK_TREE").is_none() {
        git.envs(std::env::current_dir().map(|top| ("GIT_WORK_TREE", top)));
    }
    git
}

/// The text at `revision` of each source file that the index has changed since. A new file's is empty.
fn old_texts(checker: &Checker, revision: &str) -> Result<Vec<(FileId, String)>, Error> {
    let project = checker.project();
    let failed = |error: std::io::Error| Error::new(format!("--since needs git: {error}"));
    // Comparing with the index, not the work tree, runs none of the repository's filters.
    let mut list = git(&project.root);
    list.args(["diff", "--cached", "--name-only", "--no-renames", "--relative", "-z"]);
    // With no revision, git compares with HEAD and also copes with a repository that has no commit yet.
    list.args(["--end-of-options", revision].iter().filter(|_| revision != "HEAD")).arg("--");
    let list = list.output().map_err(failed)?;
    if !list.status.success() {
        let reason = String::from_utf8_lossy(&list.stderr);
        return Err(Error::new(format!("--since {revision}: {}", reason.lines().next().unwrap_or("git failed"))));
    }
    let names = String::from_utf8_lossy(&list.stdout);
    let names = names.split_terminator('\0').filter(|name| is_source(Path::new(name)) && !name.contains('\n'));
    let mut reader = git(&project.root).args(["cat-file", "--batch"]).stdin(Stdio::piped()).spawn().map_err(failed)?;
    let (Some(mut requests), Some(answers)) = (reader.stdin.take(), reader.stdout.take()) else {
        return Ok(Vec::new());
    };
    let mut answers = BufReader::new(answers);
    let read = |name: &str| {
        writeln!(requests, "{revision}:./{name}")?;
        let (mut header, mut bytes) = (String::new(), Vec::new());
        answers.read_line(&mut header)?;
        if let Some(Ok(size)) = header.trim_end().rsplit(' ').next().map(str::parse::<u64>) {
            answers.by_ref().take(size + 1).read_to_end(&mut bytes)?;
            bytes.pop();
        }
        Ok((project.files.add(&project.root.join(name)), crate::source::decode(&bytes)))
    };
    let texts = names.map(read).collect::<Result<_, _>>().map_err(failed);
    drop(requests);
    reader.wait().map_err(failed)?;
    texts
}
