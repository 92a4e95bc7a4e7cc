//! Transfers that the run itself shows to be needless.

use rustc_hash::{FxHashMap, FxHashSet};

use super::split::Copied;
use super::{Direction, SCALAR_BYTES};

/// The history starts again when it holds this many ranges, so that memory stays bounded.
const MAX_RANGES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Waste {
    /// The same bytes went the same way as last time.
    Repeated,
    /// The bytes that last went the other way came back unchanged.
    RoundTrip,
    /// The directive had mapped the same storage before.
    Remapped,
}

impl Waste {
    pub const ALL: [Waste; 3] = [Waste::Repeated, Waste::RoundTrip, Waste::Remapped];
}

#[derive(Default)]
pub struct History {
    /// For each host range, the direction and digest of its last transfer.
    last: FxHashMap<(u64, u64), (Direction, u64)>,
    mapped: FxHashSet<(usize, u64, u64, Direction)>,
}

impl History {
    /// `mapper` is the activity that maps or unmaps the storage with this copy, unless it is an update.
    pub fn judge(&mut self, copy: Copied, mapper: Option<usize>) -> [Option<Waste>; 2] {
        if copy.bytes <= SCALAR_BYTES {
            return [None; 2];
        }
        if self.last.len().max(self.mapped.len()) >= MAX_RANGES {
            *self = Self::default();
        }
        let last = self.last.insert((copy.host, copy.bytes), (copy.direction, copy.digest));
        let same = last.filter(|&(_, digest)| digest == copy.digest && digest != 0);
        let again = mapper.filter(|&mapper| !self.mapped.insert((mapper, copy.host, copy.bytes, copy.direction)));
        [
            same.map(|(direction, _)| if direction == copy.direction { Waste::Repeated } else { Waste::RoundTrip }),
            again.map(|_| Waste::Remapped),
        ]
    }
}
