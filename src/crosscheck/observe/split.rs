//! Says whose bytes each copy of a call moved. libgomp merges small uploads, and moves descriptors,
//! pointers and kernel arguments besides the data.

use std::ops::Range;

use acclint_trace::{MERGE_LIMIT, Map, MapKind, Placement, Presence};

use super::Direction;

const POINTER_BYTES: u64 = 8;
/// The most that libgomp pads before one map of a merged upload.
const ALIGNMENT: u64 = 64;
/// The widest gap between two members that a merged upload spans.
const MEMBER_GAP: u64 = 4096;

/// A copy that really happened.
#[derive(Clone, Copy, Debug)]
pub struct Copied {
    pub direction: Direction,
    pub host: u64,
    pub device: u64,
    pub bytes: u64,
    pub queue: u64,
    pub start: u64,
    pub nanoseconds: u64,
    pub digest: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Operand(usize),
    Bookkeeping,
    Nobody,
}

/// The maps of one run of a caller.
pub struct Layout<'a> {
    pub kinds: &'a [MapKind],
    pub maps: &'a [Map],
    /// Empty if the call made no mapping.
    pub placements: &'a [Placement],
    /// For each operand, the index of its data's map.
    pub data_maps: &'a [usize],
}

impl Layout<'_> {
    /// Cuts the copies into pieces with one owner each, in the order of time. No byte is lost.
    pub fn split(&self, copies: &[Copied]) -> Vec<(Owner, Copied)> {
        let mut moved = vec![[false; 2]; self.data_maps.len()];
        let mut pieces = Vec::new();
        let mut merged = Vec::new();
        for &copy in copies {
            match self.direct_owner(copy, &moved) {
                Some(operand) => {
                    moved[operand][copy.direction as usize] = true;
                    pieces.push((Owner::Operand(operand), copy));
                }
                None if copy.direction == Direction::ToDevice => merged.push(copy),
                None => pieces.push((Owner::Nobody, copy)),
            }
        }
        let spans: Vec<_> = merged.iter().map(|copy| copy.device..copy.device.saturating_add(copy.bytes)).collect();
        for (operand, &index) in self.data_maps.iter().enumerate() {
            let (kind, map) = (self.kinds[index], self.maps[index]);
            let mergeable = kind.uploads() && map.host != 0 && (1..=MERGE_LIMIT).contains(&map.bytes);
            let placement = self.placement(index);
            if !mergeable || map.presence != Presence::Absent || moved[operand][0] {
                continue;
            }
            let holds =
                |(rest, span): &(&mut Copied, &Range<u64>)| span.contains(&placement.device) && rest.bytes >= map.bytes;
            // Two operands may be aliases of one mapping.
            let is_taken = |(_, piece): &(Owner, Copied)| {
                piece.device == placement.device && piece.direction == Direction::ToDevice
            };
            if let Some((rest, _)) = merged.iter_mut().zip(&spans).find(holds).filter(|_| !pieces.iter().any(is_taken))
            {
                let nanoseconds = rest.nanoseconds.saturating_mul(map.bytes) / rest.bytes;
                let (Map { host, bytes, .. }, Placement { device, digest }) = (map, placement);
                pieces.push((Owner::Operand(operand), Copied { host, device, bytes, nanoseconds, digest, ..*rest }));
                rest.bytes -= bytes;
                rest.nanoseconds -= nanoseconds;
                rest.start = rest.start.saturating_add(nanoseconds);
            }
        }
        for (rest, span) in merged.into_iter().zip(spans).filter(|(rest, _)| rest.bytes > 0) {
            pieces.push((if rest.bytes <= self.overhead(span) { Owner::Bookkeeping } else { Owner::Nobody }, rest));
        }
        pieces.sort_by_key(|(_, piece)| piece.start);
        pieces
    }

    fn placement(&self, index: usize) -> Placement {
        self.placements.get(index).copied().unwrap_or_default()
    }

    /// The operand that the copy moves as a whole. Of two aliases, it is the first that had not moved.
    pub fn direct_owner(&self, copy: Copied, moved: &[[bool; 2]]) -> Option<usize> {
        let fitting = self.data_maps.iter().enumerate().filter(|&(_, &index)| {
            let map = self.maps[index];
            (map.host, map.bytes) == (copy.host, copy.bytes) && copy.direction.is_in(self.kinds[index])
        });
        let had_moved = |operand: &usize| moved.get(*operand).is_some_and(|moved| moved[copy.direction as usize]);
        fitting.map(|(operand, _)| operand).min_by_key(had_moved)
    }

    /// The most bytes of an upload to `span` that can be something other than the program's data.
    fn overhead(&self, span: Range<u64>) -> u64 {
        let each = self.kinds.iter().zip(self.maps).enumerate().map(|(index, (&kind, map))| {
            let own = match kind {
                MapKind::DESCRIPTOR => map.bytes,
                _ if kind.heads_members() => map.bytes.saturating_mul(MEMBER_GAP),
                _ if kind.sets_pointer() || kind == MapKind::DEVICE_POINTER => POINTER_BYTES,
                // The room of a small array that is only created, between two that are uploaded.
                _ if !kind.uploads() && span.contains(&self.placement(index).device) => map.bytes,
                _ => 0,
            };
            own.saturating_add(POINTER_BYTES + ALIGNMENT)
        });
        each.fold(0, u64::saturating_add)
    }
}
