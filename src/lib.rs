//! acclint follows OpenACC data between host and device. `docs/architecture.md` maps the layers.

pub mod analysis;
pub mod check;
pub mod cli;
pub mod crosscheck;
pub mod directive;
pub mod fix;
pub mod frontend;
pub mod ir;
pub mod lsp;
pub mod project;
pub mod report;
pub mod rules;
pub mod source;
