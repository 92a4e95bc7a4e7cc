//! Sets up the allocator and the threads, and runs the command line.

use std::error::Error;
use std::process::ExitCode;
use std::thread;

use acclint::cli::{self, Console, Status};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Lowering and analysis recurse as deeply as the source nests.
const STACK_BYTES: usize = 64 << 20;

/// A cluster's login node has hundreds of cores, and often a cap on each user's address space.
const MAX_THREADS: usize = 16;

fn main() -> ExitCode {
    let status = start().unwrap_or_else(|error| {
        Console::default().error(error);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

fn start() -> Result<Status, Box<dyn Error>> {
    let mut pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES);
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        pool = pool.num_threads(thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS)));
    }
    pool.build_global().map_err(|error| format!("cannot start threads: {error}"))?;
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(cli::run)?;
    Ok(worker.join().map_err(|_| "acclint failed internally; this is a bug in acclint")?)
}
