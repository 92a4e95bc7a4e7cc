//! Which file an `#include` means.

use std::path::PathBuf;

use super::Preprocessor;
use super::macros::Token;
use crate::source::FileId;

/// Headers of the C library, POSIX and the parallel runtimes, without `.h`.
const SYSTEM_HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal \
    stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar \
    wctype alloca dirent dlfcn fcntl getopt libgen malloc memory pthread sched strings unistd openacc accel \
    accelmath acc_prof omp mpi cuda cuda_runtime cuda_runtime_api cublas_v2 cufft curand cusparse nvToolsExt";

pub enum Header {
    Found(FileId),
    /// Not found, and known to declare none of the program's own data.
    System,
    Missing,
}

impl Preprocessor<'_> {
    /// `None` if the tokens are not `"name"` or `<name>`.
    pub(super) fn header(&self, tokens: &[Token], includer: FileId) -> Option<Header> {
        let first = tokens.first()?.text;
        let angled = first == "<";
        let name: String = if angled {
            tokens[1..].iter().map(|token| token.text).take_while(|text| *text != ">").collect()
        } else {
            first.strip_prefix(['"', '\''])?.trim_end_matches(['"', '\'']).to_owned()
        };
        let stem = name.strip_suffix(".h");
        let is_system = stem.is_some_and(|stem| SYSTEM_HEADERS.split(' ').any(|known| known == stem))
            || name.starts_with("sys/")
            || (angled && !name.contains(['.', '/']));
        if !is_system {
            let found = self.includes.resolve(self.files, &name, includer, self.options);
            return Some(found.map_or(Header::Missing, Header::Found));
        }
        // A project's file of the same name elsewhere is a stand-in for other platforms.
        let beside = self.files.path(includer).parent().filter(|_| !angled);
        let folders = beside.into_iter().chain(self.options.include_folders.iter().map(PathBuf::as_path));
        Some(self.includes.in_folders(self.files, &name, folders).map_or(Header::System, Header::Found))
    }
}
