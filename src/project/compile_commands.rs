//! Reads a compilation database. No command in it is ever run.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::settings::{define, undefine};
use super::{Compiler, Error, Memory, resolve};
use crate::source::{BuildOptions, SourceForm};

pub const FILE_NAME: &str = "compile_commands.json";

/// Stands for `-ffixed-line-length-none`.
const UNLIMITED_COLUMNS: usize = 10_000;

#[derive(Deserialize)]
struct Record {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// What one compile command says.
#[derive(Debug, Default)]
pub struct Command {
    pub options: BuildOptions,
    pub memory: Option<Memory>,
    /// Known only if the command turns OpenACC on.
    pub compiler: Option<Compiler>,
}

/// The database that `setting` names, or else the one in the root or in its `build` folder.
pub fn locate(root: &Path, setting: Option<&Path>) -> Option<PathBuf> {
    match setting {
        Some(folder) if folder.is_dir() => Some(folder.join(FILE_NAME)),
        Some(file) => Some(file.to_owned()),
        None => [root.join(FILE_NAME), root.join("build").join(FILE_NAME)].into_iter().find(|path| path.is_file()),
    }
}

/// Each file's command. Of several for one file, the first that turns OpenACC on counts.
pub fn read(path: &Path) -> Result<FxHashMap<PathBuf, Command>, Error> {
    let text = super::read_document(path)?;
    let records: Vec<Record> = serde_json::from_str(&text).map_err(|error| Error::in_file(path, error))?;
    let mut folders = Folders::default();
    let mut commands = FxHashMap::<PathBuf, Command>::default();
    for record in records {
        let Some(words) = record.arguments.or_else(|| split(&record.command?)) else {
            return Err(Error::in_file(path, format!("no readable command for {}", record.file.display())));
        };
        let directory = path.with_file_name("").join(record.directory);
        let command = parse(&words, |folder| folders.resolve(directory.join(folder)));
        let file = directory.join(record.file);
        let (Some(folder), Some(name)) = (file.parent(), file.file_name()) else { continue };
        match commands.entry(folders.resolve(folder.to_owned()).join(name)) {
            Entry::Vacant(slot) => drop(slot.insert(command)),
            Entry::Occupied(mut slot) if slot.get().compiler.is_none() && command.compiler.is_some() => {
                slot.insert(command);
            }
            Entry::Occupied(_) => {}
        }
    }
    Ok(commands)
}

/// Resolves each folder once: a database names the same few many thousand times.
#[derive(Default)]
struct Folders(FxHashMap<PathBuf, PathBuf>);

impl Folders {
    fn resolve(&mut self, folder: PathBuf) -> PathBuf {
        self.0.entry(folder).or_insert_with_key(|folder| resolve(folder)).clone()
    }
}

fn split(command: &str) -> Option<Vec<String>> {
    if cfg!(windows) { shlex::split(&command.replace('\\', "/").replace("/\"", "\\\"")) } else { shlex::split(command) }
}

fn parse(words: &[String], mut folder: impl FnMut(&str) -> PathBuf) -> Command {
    let mut command = Command::default();
    let options = &mut command.options;
    options.complete = true;
    let is_llvm = words.iter().take_while(|word| !word.starts_with('-')).any(|word| {
        let name = word.rsplit('/').next().unwrap_or(word);
        name.contains("clang") || name.contains("flang")
    });
    let mut words = words.iter().flat_map(|word| {
        let passed_on = word.strip_prefix("-Wp,").or_else(|| word.strip_prefix("-WF,"));
        passed_on.map_or_else(|| vec![word.as_str()], |list| list.split(',').collect())
    });
    while let Some(word) = words.next() {
        let mut value = |flag: &str| match word.strip_prefix(flag)? {
            "" => words.next(),
            attached => Some(attached),
        };
        if let Some(text) = value("-D") {
            define(options, text);
        } else if let Some(name) = value("-U") {
            undefine(options, name);
        } else if let Some(path) = ["-I", "-isystem", "-iquote", "-idirafter"].into_iter().find_map(&mut value) {
            options.include_folders.push(folder(path));
        } else if let Some(length) = word.strip_prefix("-ffixed-line-length") {
            let length = length.trim_start_matches(['-', '=']).parse().ok().filter(|&length| length > 0);
            options.line_length = Some(length.unwrap_or(UNLIMITED_COLUMNS));
        } else if let Some(list) = word.strip_prefix("-gpu=").or_else(|| word.strip_prefix("-ta=")) {
            command.compiler = Some(Compiler::Nvhpc);
            command.memory = list.split([',', ':']).filter_map(memory).next_back().or(command.memory);
        } else {
            match word {
                "-ffixed-form" | "-Mfixed" | "-Mnofree" | "-Mnofreeform" | "-fixed" => {
                    options.source_form = Some(SourceForm::Fixed);
                }
                "-ffree-form" | "-Mfree" | "-Mfreeform" | "-free" => options.source_form = Some(SourceForm::Free),
                "-Mextend" | "-extend-source" | "-132" => options.line_length = Some(132),
                "-fopenacc" if !is_llvm => command.compiler = Some(Compiler::Gcc),
                "-stdpar" | "-stdpar=gpu" => command.memory = command.memory.or(Some(Memory::Managed)),
                _ if word == "-acc" || word.starts_with("-acc=") => command.compiler = Some(Compiler::Nvhpc),
                _ => {}
            }
        }
    }
    command
}

/// The memory model that one item of NVHPC's `-gpu=` list chooses.
fn memory(item: &str) -> Option<Memory> {
    match item {
        "managed" => Some(Memory::Managed),
        "unified" => Some(Memory::Unified),
        "separate" | "nomanaged" => Some(Memory::Discrete),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(command: &str) -> Command {
        parse(&split(command).unwrap(), |folder| PathBuf::from(folder))
    }

    #[test]
    fn later_options_win() {
        let options = parsed(r#"cc -DA -D B=2 -UA "-DF(x)=x + 1" -Wp,-DB=3 -I inc -isystem/sys -c a.c"#).options;
        assert_eq!(options.defines, [("F(x)".into(), "x + 1".into()), ("B".into(), "3".into())]);
        assert_eq!(options.undefines, ["A"]);
        assert_eq!(options.include_folders, [Path::new("inc"), Path::new("/sys")]);
    }

    #[test]
    fn flags_name_the_compiler_behind_a_wrapper() {
        assert_eq!(parsed("mpif90 -fopenacc a.f90").compiler, Some(Compiler::Gcc));
        assert_eq!(parsed("ftn -acc=gpu a.f90").compiler, Some(Compiler::Nvhpc));
        assert_eq!(parsed("ccache /usr/bin/clang-22 -fopenacc a.c").compiler, None);
        assert_eq!(parsed("gcc a.c").compiler, None);
    }

    #[test]
    fn reads_the_memory_model() {
        assert_eq!(parsed("nvc -acc -gpu=cc90,mem:managed").memory, Some(Memory::Managed));
        assert_eq!(parsed("nvc -acc -gpu=mem:unified:nomanagedalloc").memory, Some(Memory::Unified));
        assert_eq!(parsed("pgcc -ta=tesla:managed").memory, Some(Memory::Managed));
        assert_eq!(parsed("nvfortran -gpu=mem:separate -stdpar").memory, Some(Memory::Discrete));
        assert_eq!(parsed("nvc -acc").memory, None);
    }

    #[test]
    fn reads_the_source_form() {
        let options = parsed("gfortran -ffixed-form -ffixed-line-length-132 a.f90").options;
        assert_eq!((options.source_form, options.line_length), (Some(SourceForm::Fixed), Some(132)));
        assert_eq!(parsed("gfortran -ffixed-line-length-none a.f").options.line_length, Some(UNLIMITED_COLUMNS));
    }
}
