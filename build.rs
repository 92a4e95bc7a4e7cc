//! Builds the library that `acclint run` loads into a program, for the binary to embed.
//! Cargo can neither depend on a `cdylib` nor install one.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const PROFILE: &str = "runtime-check";

fn main() {
    println!("cargo::rerun-if-changed=runtime-check");
    let variable = |name: &str| env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"));
    let out = PathBuf::from(variable("OUT_DIR"));
    let embedded = out.join("runtime-check.so");
    let target = variable("TARGET");
    if !matches!(target.as_str(), "x86_64-unknown-linux-gnu" | "aarch64-unknown-linux-gnu") {
        // `acclint run` refuses when the library is empty.
        return fs::write(embedded, []).expect("the build folder is writable");
    }

    let status = Command::new(variable("CARGO"))
        .args(["build", "--quiet", "--package", "acclint-runtime", "--profile", PROFILE, "--target", &target])
        .arg("--target-dir")
        .arg(&out)
        // Clippy, coverage and sanitizers are meant for acclint, not for the user's program.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        // A build folder shared with the outer build would be locked.
        .env("CARGO_BUILD_BUILD_DIR", &out)
        .status()
        .expect("Cargo starts");
    assert!(status.success(), "runtime-check/ did not build");
    fs::copy(out.join(target).join(PROFILE).join("libacclint_runtime.so"), embedded).expect("the library was built");
}
