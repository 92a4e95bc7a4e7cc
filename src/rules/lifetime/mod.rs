//! Data that is not on the device when it must be, or is when it must not.

pub mod device_use_after_free;
pub mod freed_while_mapped;
pub mod mapped_before_allocation;
pub mod mapping_leak;
pub mod not_present;
pub mod partially_present;
pub mod wrong_address_space;
