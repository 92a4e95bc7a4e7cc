//! The findings that a change causes outside the files that it touches.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::{self, JoinHandle};

use crate::check::Checker;
use crate::project::{Error, is_source};
use crate::rules::Diagnostic;

/// The source files that have changed since a git revision, which git looks up while the project is analyzed.
pub struct Changes(JoinHandle<Result<Vec<(PathBuf, String)>, Error>>);

impl Changes {
    pub fn since(revision: &str, root: &Path) -> Result<Self, Error> {
        let (revision, root) = (revision.to_owned(), root.to_owned());
        let lookup = thread::Builder::new().spawn(move || old_texts(&root, &revision));
        lookup.map(Self).map_err(|error| Error::new(format!("cannot start threads: {error}")))
    }

    /// Those of `findings` that the project did not have at the revision.
    pub fn caused(self, checker: &mut Checker, findings: Vec<Diagnostic>) -> Result<Vec<Diagnostic>, Error> {
        let old_texts = self.0.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if findings.is_empty() || old_texts.as_ref().is_ok_and(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let texts = old_texts?.into_iter().map(|(path, text)| (checker.project().files.add(&path), text)).collect();
        Ok(checker.findings_with(texts).subtract(checker.project(), findings))
    }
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
fn old_texts(root: &Path, revision: &str) -> Result<Vec<(PathBuf, String)>, Error> {
    let failed = |error: std::io::Error| Error::new(format!("--since needs git: {error}"));
    // Comparing with the index, not the work tree, runs none of the repository's filters.
    let mut list = git(root);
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
    let mut reader = git(root).args(["cat-file", "--batch"]).stdin(Stdio::piped()).spawn().map_err(failed)?;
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
        Ok((root.join(name), crate::source::decode(&bytes)))
    };
    let texts = names.map(read).collect::<Result<_, _>>().map_err(failed);
    drop(requests);
    reader.wait().map_err(failed)?;
    texts
}
