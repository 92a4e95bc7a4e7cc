//! Logs in the formats of NVHPC and Cray, written for these tests after public samples.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::program::*;

fn diff(source: Source, log: impl AsRef<[u8]>) -> Report {
    let program = Program::unbuilt(source);
    program.scratch.write("run.log", log);
    program.report("diff", "run.log")
}

fn nvhpc() -> String {
    let line = |what: &str, line: u32, rest: &str| {
        format!("{what}  file=/home/a b/src/relax.c function=main line={line} device=0 threadid=1 {rest}\n")
    };
    let (up, down) = ("upload CUDA data", "download CUDA data");
    [
        "starting\n".to_owned(),
        line(up, 15, "variable=u[:1000] bytes=8000"),
        line(up, 15, "variable=source[:] bytes=8000"),
        line(up, 15, "variable=low bytes=128"),
        "no newline here...".to_owned(),
        line(up, 15, "variable=high bytes=128 queue=1"),
        line(up, 18, "variable=params bytes=800"),
        line(up, 18, "variable=.attach. bytes=8"),
        line("launch CUDA kernel", 19, "num_gangs=8 num_workers=1 vector_length=128 grid=8 block=128"),
        line(down, 28, "variable=u[:1000] bytes=8000"),
    ]
    .concat()
}

#[test]
fn an_nvhpc_log_is_read_among_the_programs_output() {
    let report = diff(RELAX, [b"\xff\xfe\0\n", nvhpc().replace('\n', "\r\n").as_bytes()].concat());
    let expected = &crate::verdicts::RIGHT[0].1[..5];
    assert_eq!(report.rows(), [expected, &["18 params to_device 1 800 match"]].concat());
    assert_eq!((report.code, report.json["summary"]["device"].as_str()), (0, Some("nvhpc")));
    assert_eq!(report.total("bytes_to_device"), 17064);
}

#[test]
fn a_log_that_differs_from_the_source_is_caught() {
    let mismatches = |old, new| diff(RELAX, nvhpc().replace(old, new)).mismatches();
    assert_eq!(mismatches("low bytes=128", "low bytes=8"), ["15 low to_device 1 8 size_differs"]);
    assert_eq!(mismatches("download", "dropped"), ["15 u to_host 0 0 missing"]);
    assert_eq!(
        mismatches("variable=source", "variable=next"),
        ["15 next to_device 1 8000 unpredicted", "15 source to_device 0 0 missing"]
    );
}

const CRAY: &str = "\
0: ACC: Start transfer 2 items from src/ocean.f90:33
1: ACC: Start transfer 1 items from src/ocean.f90:35
0: ACC:       allocate, copy to acc 'top%salt(:)' (320 bytes)
1: ACC:       allocate, copy to acc 'grid(:,:)' (2400 bytes)
0: ACC:       allocate, copy to acc 'top%heat(:)' (480 bytes)
1: ACC:       present 'tide(:)' (160 bytes)
0: ACC: End transfer (to acc 800 bytes, to host 0 bytes)
1: ACC: End transfer (to acc 2400 bytes, to host 0 bytes)
1: ACC: Execute kernel ocean_$ck_L35_1 blocks:1 threads:256 async(auto) from src/ocean.f90:35
1: step 1 done
1: ACC: Start transfer 1 items from src/ocean.f90:38
1: ACC:       copy to host, free 'grid(:,:)' (2400 bytes)
1: ACC: End transfer (to acc 0 bytes, to host 2400 bytes)
";

#[test]
fn a_cray_log_of_two_ranks_is_read() {
    let report = diff(OCEAN, CRAY);
    let expected = crate::verdicts::RIGHT[2].1.iter().filter(|row| row.starts_with("33") || row.starts_with("35"));
    assert_eq!(report.rows(), Vec::from_iter(expected.copied()));
    assert_eq!(report.json["summary"]["device"], "cray");
}

#[test]
fn a_log_of_launches_alone_is_refused() {
    let program = Program::unbuilt(RELAX);
    program.scratch.write("run.log", nvhpc().replace("CUDA data", ""));
    let run = program.acclint("diff run.log");
    assert!(run.code == 2 && run.err.contains("NV_ACC_NOTIFY=3"), "{}", run.err);
}

proptest! {
    #![proptest_config(Config { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_scrambled_log_gives_a_result(parts in prop::collection::vec((any::<u16>(), 1..200usize), 0..40)) {
        let logs = nvhpc() + CRAY + " bytes=18446744073709551615 line=4294967296";
        let part = |&(start, length): &(u16, usize)| logs.bytes().skip(usize::from(start) % logs.len()).take(length);
        let program = Program::unbuilt(RELAX);
        program.scratch.write("run.log", Vec::from_iter(parts.iter().flat_map(part)));
        let run = program.acclint("diff run.log");
        prop_assert!((0..=2).contains(&run.code) && !run.err.contains("panicked"), "{}", run.err);
    }
}
