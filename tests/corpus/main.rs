//! The programs in `corpus/` and `tests/programs/`, and the examples in the manual, through the built binary.

mod example;
mod findings;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod fixes;
mod manual;
#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;
