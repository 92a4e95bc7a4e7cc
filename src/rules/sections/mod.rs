//! Sections that do not fit their arrays or their kernels.

pub mod element_not_section;
pub mod missing_section;
pub mod non_contiguous_section;
pub mod section_out_of_bounds;
pub mod section_rank;
pub mod section_too_small;
