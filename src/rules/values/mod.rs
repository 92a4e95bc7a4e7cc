//! Reads of a copy that does not hold the current values.

pub mod host_values_overwritten;
pub mod missing_wait;
pub mod stale_device_read;
pub mod stale_host_read;
pub mod uninitialized_device_read;
