//! What happens to variables that no clause names.

pub mod global_without_declare;
pub mod implicit_aggregate_copy;
pub mod lost_scalar_write;
pub mod missing_private;
pub mod uninitialized_private;
pub mod unmapped_pointer;
