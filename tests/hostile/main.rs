//! Input that is damaged, oddly saved or made to hurt, through the built binary.

#![cfg(target_os = "linux")]

mod damaged;
mod limits;
mod saved;
#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::process::Command;

use scratch::{Run, Scratch};

/// Runs acclint in 3 GiB of address space. The cap on processor time only turns a hang into a failure.
fn capped(project: &Scratch, arguments: &str) -> Run {
    let acclint = project.command(arguments);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"ulimit -v 3145728; ulimit -t 600; exec "$@""#, "sh"]);
    shell.arg(acclint.get_program()).args(acclint.get_args());
    let run = Run::of(shell.current_dir(project.path("")).env("RAYON_NUM_THREADS", "2"));
    assert!(matches!(run.code, 0 | 1), "exit code {}: {:.2000}", run.code, run.err);
    run
}

/// The path and text of each file of the wrong programs in `corpus/`, sorted.
fn examples() -> Vec<(String, String)> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let folders =
        fs::read_dir(&corpus).unwrap().filter_map(|case| fs::read_dir(case.unwrap().path().join("wrong")).ok());
    let mut examples =
        Vec::from_iter(folders.flatten().map(|file| file.unwrap().path()).map(|path| {
            (path.strip_prefix(&corpus).unwrap().display().to_string(), fs::read_to_string(&path).unwrap())
        }));
    examples.sort();
    examples
}

/// A number below `bound` that looks random, and is the same in each run.
fn scattered(seed: usize, bound: usize) -> usize {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(seed) as usize % bound
}
