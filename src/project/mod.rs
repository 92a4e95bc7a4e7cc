//! Finds a project's files, settings and compile commands.

use std::path::PathBuf;
use std::sync::Arc;

use crate::source::{BuildOptions, FileId, Files};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Memory {
    #[default]
    Discrete,
    /// Heap memory is shared; stack and global memory is not.
    Managed,
    Unified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compiler {
    Gcc,
    Nvhpc,
}

/// What a routine outside the project does with one argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentUse {
    Ignored,
    Read,
    Write,
    ReadWrite,
}

pub struct Project {
    pub root: PathBuf,
    pub files: Files,
    /// Every source file, header and include file found, sorted by path.
    pub sources: Vec<FileId>,
}

impl Project {
    pub fn build_options(&self, _file: FileId) -> Arc<BuildOptions> {
        Arc::default()
    }

    pub fn memory(&self) -> Memory {
        Memory::Discrete
    }

    pub fn compiler(&self) -> Option<Compiler> {
        None
    }

    /// The user's description of a library routine's arguments.
    pub fn library_routine(&self, _name: &str) -> Option<&[ArgumentUse]> {
        None
    }
}
