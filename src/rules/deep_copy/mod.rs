//! Pointers inside mapped data.

pub mod attach_order;
pub mod clobbered_device_pointer;
pub mod shallow_copy;
