//! Where reports and messages go.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use codespan_reporting::term::termcolor::{BufferedStandardStream, ColorChoice, NoColor};

use crate::project::Error;
use crate::report::{WriteColor, inert};

const PROGRESS_DELAY: Duration = Duration::from_millis(500);
const PROGRESS_TICK: Duration = Duration::from_millis(100);

/// The formats of a command that prints a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    #[default]
    #[value(aliases = ["table", "concise"])]
    Full,
    Json,
}

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Write the report to a file
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// When to use color
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
}

impl OutputOptions {
    pub fn is_file(&self) -> bool {
        self.output_file.is_some()
    }

    /// Lets `report` write to the chosen place. A reader that has gone is no error.
    pub fn write(&self, report: impl FnOnce(&mut dyn WriteColor) -> io::Result<()>) -> Result<(), Error> {
        self.write_to(false, report)
    }

    /// Like [`write`](Self::write), with the choice of standard error in place of standard output.
    pub fn write_to(
        &self,
        to_stderr: bool,
        report: impl FnOnce(&mut dyn WriteColor) -> io::Result<()>,
    ) -> Result<(), Error> {
        let finish = |out: &mut dyn WriteColor| match report(out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        };
        if let Some(path) = &self.output_file {
            let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
            let file = folder.and_then(|()| File::create(path));
            let written = file.and_then(|file| finish(&mut NoColor::new(BufWriter::new(file))));
            return written.map_err(|error| Error::in_file(path, error));
        }
        let is_terminal = if to_stderr { io::stderr().is_terminal() } else { io::stdout().is_terminal() };
        let color = match self.color {
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Auto if is_terminal => ColorChoice::Auto,
            _ => ColorChoice::Never,
        };
        let (mut stream, name) = match to_stderr {
            true => (BufferedStandardStream::stderr(color), "standard error"),
            false => (BufferedStandardStream::stdout(color), "standard output"),
        };
        finish(&mut stream).map_err(|error| Error::new(format!("{name}: {error}")))
    }
}

/// Standard error. It remembers whether anything failed.
#[derive(Default)]
pub struct Console {
    failed: AtomicBool,
}

impl Console {
    /// Reports something that acclint could not do, which makes the exit code 2.
    pub fn error(&self, message: impl Display) {
        self.failed.store(true, Ordering::Relaxed);
        self.say(format_args!("error: {message}"));
    }

    pub fn warning(&self, message: impl Display) {
        self.say(format_args!("warning: {message}"));
    }

    pub fn say(&self, message: impl Display) {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", inert(&message.to_string()));
    }

    /// Does `work`. If that takes long, a terminal shows what is going on.
    pub fn while_showing<T>(&self, activity: impl Display + Send, work: impl FnOnce() -> T) -> T {
        if !io::stderr().is_terminal() {
            return work();
        }
        let (running, finished) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let (start, mut pause, mut line) = (Instant::now(), PROGRESS_DELAY, String::new());
                while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    (pause, line) = (PROGRESS_TICK, format!("{activity} ({:.1} s)", start.elapsed().as_secs_f32()));
                    let _ = write!(io::stderr(), "\r{line}");
                }
                if !line.is_empty() {
                    let _ = write!(io::stderr(), "\r{:1$}\r", "", line.len());
                }
            });
            let _running = running;
            work()
        })
    }

    pub fn failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }
}
