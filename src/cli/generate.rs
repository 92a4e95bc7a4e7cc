//! `acclint generate` and `acclint completions`

use clap::CommandFactory;

use super::{Command, OutputOptions, Status};
use crate::project::{Error, Settings};
use crate::report::{manual, write_json};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum File {
    /// Every rule's page, in Markdown
    Rules,
    /// The JSON schema of acclint.toml
    Schema,
}

pub fn run(file: File) -> Result<Status, Error> {
    OutputOptions::default().write(|out| match file {
        File::Rules => out.write_all(manual::book().as_bytes()),
        File::Schema => {
            // Editors' TOML support knows no later draft.
            let generator = schemars::generate::SchemaSettings::draft07().into_generator();
            write_json(out, &generator.into_root_schema_for::<Settings>())
        }
    })?;
    Ok(Status::Clean)
}

pub fn completions(shell: clap_complete::Shell) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "acclint", &mut script);
    OutputOptions::default().write(|out| out.write_all(&script))?;
    Ok(Status::Clean)
}
