//! A trace file written through a shared mapping, so that every event outlives a crash or a kill.

use std::fs::OpenOptions;
use std::io::{Error, ErrorKind, Result};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::ptr;
use std::sync::atomic::{Ordering, compiler_fence};

use acclint_trace::{EXTENSION, Event, MAGIC, VERSION, Wire};

/// How much of the file is mapped at a time. A multiple of every page size.
const WINDOW: usize = 256 << 10;
/// Room kept free to say why the trace stops early.
const RESERVE: usize = 512;

/// It holds no descriptor between windows, so the program may close or reuse any.
pub struct TraceFile {
    path: PathBuf,
    window: *mut u8,
    /// The window's offset in the file, its length, and how much of it is written.
    start: usize,
    length: usize,
    used: usize,
    stopped: bool,
}

// SAFETY: the window belongs to this value alone.
unsafe impl Send for TraceFile {}

impl TraceFile {
    pub fn create(prefix: &std::ffi::OsStr) -> Result<Self> {
        // A process keeps its id across `exec`.
        let mut image = 0;
        let path = loop {
            let mut path = prefix.to_owned();
            path.push(format!("{}-{image}.{EXTENSION}", std::process::id()));
            match OpenOptions::new().write(true).create_new(true).open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => image += 1,
                opened => break opened.map(|_| PathBuf::from(path))?,
            }
        };
        let mut file = Self { path, window: ptr::null_mut(), start: 0, length: 0, used: 0, stopped: false };
        file.advance(0)?;
        file.write(MAGIC);
        file.write(&[VERSION]);
        Ok(file)
    }

    pub fn append(&mut self, event: &[u8]) {
        if self.stopped {
            return;
        }
        if self.used + event.len() + RESERVE <= self.length {
            return self.write(event);
        }
        match self.advance(event.len()) {
            Ok(()) => self.write(event),
            Err(error) => {
                let mut refusal = Vec::new();
                Event::Refusal { message: format!("the trace could not grow: {error}") }.put(&mut refusal);
                self.write(&refusal[..refusal.len().min(RESERVE)]);
                self.stopped = true;
            }
        }
    }

    /// The first byte goes in last: while it is zero, the trace ends before this event.
    fn write(&mut self, bytes: &[u8]) {
        // SAFETY: callers leave room for `bytes` in the window, and no event is empty.
        unsafe {
            let at = self.window.add(self.used);
            ptr::copy_nonoverlapping(bytes.as_ptr().add(1), at.add(1), bytes.len() - 1);
            compiler_fence(Ordering::Release);
            at.write_volatile(bytes[0]);
        }
        self.used += bytes.len();
    }

    /// Moves the window forward so that it has room for `needed` bytes.
    fn advance(&mut self, needed: usize) -> Result<()> {
        let end = self.start + self.used;
        let used = end % (64 << 10);
        let start = end - used;
        let length = (used + needed + RESERVE).next_multiple_of(WINDOW);
        let file = OpenOptions::new().read(true).write(true).open(&self.path)?;
        // SAFETY: plain system calls. The blocks are reserved first, so a full disk is an error
        // here and never a SIGBUS in the program.
        unsafe {
            match libc::posix_fallocate(file.as_raw_fd(), start as libc::off_t, length as libc::off_t) {
                0 => {}
                code => return Err(Error::from_raw_os_error(code)),
            }
            let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED);
            let window = libc::mmap(ptr::null_mut(), length, protection, flags, file.as_raw_fd(), start as libc::off_t);
            if window == libc::MAP_FAILED {
                return Err(Error::last_os_error());
            }
            // One call instead of a fault for each page. Linux before 5.14 refuses it, and faults.
            libc::madvise(window, length, libc::MADV_POPULATE_WRITE);
            if !self.window.is_null() {
                libc::munmap(self.window.cast(), self.length);
            }
            self.window = window.cast();
        }
        (self.start, self.length, self.used) = (start, length, used);
        Ok(())
    }
}
