//! Digests of the bytes that move, by which acclint finds transfers that change nothing.

use std::sync::atomic::{AtomicU64, Ordering};

use acclint_trace::SCALAR_BYTES;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Reading all of a larger range would cost about as much as copying it.
const LARGE_BYTES: usize = 1 << 20;
const SAMPLES: usize = 256;
const SAMPLE_BYTES: usize = 64;

/// The digest of a sample of each large range at its last transfer. Ranges may share a slot.
static LAST_SAMPLES: [AtomicU64; 4096] = [const { AtomicU64::new(0) }; 4096];

/// The digest of the whole range, or 0 for none, as for a scalar. A large range gets one only if a sample of it is
/// unchanged since its last transfer, so its first repeat goes unnoticed and no other.
///
/// # Safety
/// The range must be readable.
pub unsafe fn digest(host: u64, bytes: u64) -> u64 {
    if bytes <= SCALAR_BYTES {
        return 0;
    }
    // SAFETY: by this function's contract.
    let content = unsafe { std::slice::from_raw_parts(host as *const u8, bytes as usize) };
    if content.len() > LARGE_BYTES {
        let samples = content.chunks_exact(content.len() / SAMPLES).map(|chunk| &chunk[..SAMPLE_BYTES]);
        let sample = samples.fold(host, |seed, sample| xxh3_64_with_seed(sample, seed));
        let slot = xxh3_64(&host.to_le_bytes()) as usize % LAST_SAMPLES.len();
        if LAST_SAMPLES[slot].swap(sample, Ordering::Relaxed) != sample {
            return 0;
        }
    }
    xxh3_64(content)
}
