//! Directives that do not say what they were meant to.

pub mod conflicting_clauses;
pub mod ignored_directive;
pub mod malformed_directive;
pub mod undeclared_name;
