//! Finds the variables in the list of maps that GCC passes. One variable may take several maps:
//! its data, a descriptor, the pointers to set, and a placeholder in its parent.

use acclint_trace::{Map, MapKind, Place};

use super::Operand;

/// The operands, and the index of the map that holds each one's data.
pub fn find(kinds: &[MapKind], maps: &[Map], place: &Place) -> (Vec<Operand>, Vec<usize>) {
    let all = || kinds.iter().copied().zip(maps);
    let attached: Vec<u64> = all().filter(|(kind, _)| kind.attaches()).map(|(_, map)| map.host).collect();
    let mut operands: Vec<Operand> = Vec::new();
    let mut data_maps = Vec::new();
    let mut owners = Vec::new();
    let mut current = None;
    for (index, (kind, map)) in all().enumerate() {
        let is_placeholder =
            matches!(kind, MapKind::ALLOC | MapKind::RELEASE | MapKind::DELETE) && attached.contains(&map.host);
        if kind.heads_members() || is_placeholder {
            current = None;
        } else if kind == MapKind::DESCRIPTOR {
            current.into_iter().for_each(|owner: usize| operands[owner].described = true);
        } else if !kind.sets_pointer() {
            current = Some(operands.len());
            operands.push(Operand { kind: Some(kind), host: map.host, bytes: map.bytes, ..Operand::default() });
            data_maps.push(index);
        }
        owners.push(current.filter(|_| !kind.attaches()));
    }
    for variable in &place.variables {
        if let Some(owner) = variable.map.and_then(|map| *owners.get(map as usize)?) {
            operands[owner].name.get_or_insert_with(|| variable.name.clone());
        }
    }
    (operands, data_maps)
}
