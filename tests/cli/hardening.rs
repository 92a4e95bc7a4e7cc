//! Output stays true and inert, whatever the project holds.

use std::process::Stdio;

use crate::scratch::{Run, Scratch, WRONG};

fn many_files() -> Scratch {
    let project = Scratch::new(&[]);
    for index in 0..200 {
        project.write(&format!("{}/{index}.c", index % 7), WRONG.replace("total", &format!("total{index}")));
    }
    project
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let project = many_files();
    for arguments in ["check", "check --output-format sarif", "check --diff", "predict"] {
        let output = |threads| Run::of(project.command(arguments).env("RAYON_NUM_THREADS", threads)).out;
        assert!(output("1").contains("199.c") && output("1") == output("8"), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = many_files();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::of(project.command("check").stdout(Stdio::from(writer)));
    assert_eq!((run.code, run.err.as_str()), (1, ""));
}

#[cfg(unix)]
#[test]
fn source_text_and_file_names_cannot_forge_output() {
    let noise = "\x1b[2J\u{9b}2J\u{202e}\r::error::x ##[error]x";
    let text = WRONG.replace("sum)\n", &format!("sum) /* {noise}\n::error::x */\n"));
    let project = Scratch::new(&[(&format!("::error::x\n::error::x{noise}.c"), &text)]);
    let formats = ["full", "concise", "json", "sarif", "github", "gitlab", "junit"]
        .map(|format| format!("check --output-format {format}"));
    for arguments in formats.iter().map(String::as_str).chain(["check --diff", "predict"]) {
        let Run { out, err, .. } = project.run(arguments);
        assert!(out.contains(".c"), "{arguments}");
        for line in (out + &err).split('\n') {
            let is_forged = line.trim_start().starts_with("::error::") || line.contains("##[");
            assert!(!is_forged && !line.contains(['\x1b', '\u{9b}', '\u{202e}', '\r']), "{arguments}: {line:?}");
        }
    }
}

#[cfg(unix)]
#[test]
fn link_loops_and_pipes_do_not_hang_the_walk() {
    let project = Scratch::new(&[("a.c", WRONG)]);
    for (target, link) in
        [(".", "again"), ("loop.c", "loop.c"), ("a.c", "alias.c"), ("pipe.c", "compile_commands.json")]
    {
        std::os::unix::fs::symlink(target, project.path(link)).unwrap();
    }
    assert!(std::process::Command::new("mkfifo").arg(project.path("pipe.c")).status().unwrap().success());
    assert_eq!(project.findings(""), ["a.c:5 element-not-section"]);
    assert_eq!(project.check("pipe.c").err, "error: pipe.c: not a regular file\n");
}

#[test]
fn a_file_past_the_size_limit_is_named_and_the_rest_is_checked() {
    let project = Scratch::new(&[("a.c", WRONG)]);
    std::fs::File::create(project.path("huge.c")).unwrap().set_len(50 << 20).unwrap();
    let run = project.check("");
    assert_eq!(run.err, "warning: huge.c: not analyzed: larger than the file size limit of 32 MiB\n");
    assert_eq!(run.findings().len(), 1);
}
