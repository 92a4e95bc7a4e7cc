//! Recorded traces.

use std::fs;
use std::process::Command;

use crate::program::*;
use crate::scratch::Run;
use crate::verdicts::{RIGHT, assert_right};

fn recorded(source: Source) -> Vec<u8> {
    let program = Program::built(source, "-O2");
    let run = program.acclint("run --device cpu --record traces ./app");
    assert_eq!(run.code, 0, "{}", run.err);
    let traces = Vec::from_iter(fs::read_dir(program.scratch.path("traces")).unwrap());
    assert_eq!(traces.len(), 1);
    fs::read(traces[0].as_ref().unwrap().path()).unwrap()
}

#[test]
fn a_trace_reads_in_another_folder_without_the_program() {
    let (source, expected) = RIGHT[0];
    let elsewhere = Program::unbuilt(source);
    elsewhere.scratch.write("traces/one.acctrace", recorded(source));
    assert_right(&elsewhere.report("diff", "traces traces/one.acctrace"), expected);
}

#[test]
fn a_trace_of_version_1_still_opens() {
    let (source, expected) = RIGHT[0];
    let program = Program::unbuilt(source);
    program.scratch.write("old", include_bytes!("relax-version-1.acctrace"));
    assert_right(&program.report("diff", "old"), expected);
}

#[test]
fn a_truncated_trace_reads_up_to_the_cut() {
    let (trace, program) = (recorded(RELAX), Program::unbuilt(RELAX));
    let mut moved = Vec::new();
    for length in (0..trace.len()).step_by(trace.len() / 40) {
        program.scratch.write("cut.acctrace", &trace[..length]);
        let run = program.acclint("diff --output-format json cut.acctrace");
        if run.code == 2 && moved.is_empty() {
            assert!(run.err.contains("cut off before the first directive"), "{}", run.err);
            continue;
        }
        assert_eq!(run.code, 0, "{length}: {}{}", run.out, run.err);
        assert!(run.out.contains("is truncated"));
        moved.push(run.json()["summary"]["bytes_to_device"].as_u64().unwrap());
    }
    assert!(moved.is_sorted() && moved.first() < moved.last(), "{moved:?}");
}

#[test]
fn a_damaged_trace_never_panics() {
    let (trace, program) = (recorded(RELAX), Program::unbuilt(RELAX));
    for at in (15..trace.len()).step_by(trace.len() / 60) {
        let mut damaged = trace.clone();
        damaged[at] ^= (at * 37 % 255 + 1) as u8;
        program.scratch.write("damaged.acctrace", damaged);
        let run = program.acclint("diff --timeline timeline.json damaged.acctrace");
        assert!((0..=2).contains(&run.code) && !run.err.contains("panicked"), "{at}: {}", run.err);
    }
}

#[test]
fn what_is_not_a_readable_trace_is_refused() {
    let program = Program::unbuilt(RELAX);
    program.scratch.write("future.acctrace", b"acclint trace\n\x63");
    program.scratch.write("empty/notes.txt", "");
    for (path, reason) in [
        ("future.acctrace", "version 99"),
        ("relax.c", "neither an acclint trace nor a log"),
        ("empty", "holds no trace"),
        ("absent", "absent: "),
    ] {
        let run = program.acclint(&format!("diff {path}"));
        assert!(run.code == 2 && run.err.contains(reason), "{}", run.err);
    }
}

#[test]
#[ignore = "needs Open MPI; .ci/runtime runs it"]
fn the_traces_of_mpi_ranks_merge() {
    let program = Program::built(RANKS, "-O2");
    let acclint = program.command("run --device cpu --record traces -- ./app");
    let mut launcher = Command::new("mpirun");
    launcher.args("--allow-run-as-root --oversubscribe -n 4 --mca btl self,tcp".split(' '));
    launcher.args("--mca btl_tcp_if_include lo --mca oob_tcp_if_include lo".split(' '));
    let run =
        Run::of(launcher.arg(acclint.get_program()).args(acclint.get_args()).current_dir(program.scratch.path("")));
    assert_eq!(run.code, 0, "{}", run.err);
    fs::remove_file(program.scratch.path("app")).unwrap();
    let report = program.report("diff", "traces");
    assert_right(&report, &["7 part to_host 4 8000 match"]);
    assert_eq!(report.total("processes"), 4);
}
