//! Integers that are known only as formulas, and conditions over them.

mod atoms;
mod condition;
mod poly;

pub use atoms::{Atoms, LoopId, Meaning};
pub use condition::{Guard, Literal, Path, Test, Verdict};
pub use poly::{Atom, Poly};

/// A point in the order of one abstract run.
pub type Time = u32;
