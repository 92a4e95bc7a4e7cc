//! An abstract run of the OpenACC runtime over the IR.

pub mod prediction;

use crate::project::Project;
use crate::source::Span;
use prediction::Prediction;

/// How much of the project's OpenACC was understood.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    pub analyzed: Vec<Span>,
    /// Each directive that was not analyzed, with the reason.
    pub skipped: Vec<(Span, String)>,
    /// Each file or procedure that passed a limit, with a message that names the limit.
    pub limits: Vec<(Span, String)>,
}

/// Everything known about a project.
#[derive(Default)]
pub struct Analysis {
    pub coverage: Coverage,
    pub prediction: Prediction,
}

pub fn analyze(_project: &Project) -> Analysis {
    Analysis::default()
}
