//! The scopes of C and C++. Namespaces are flattened.

use super::{Entity, Home, Linker};
use crate::ir::Name;

impl<'p> Linker<'p> {
    /// Continues a search that found nothing in `home` itself.
    pub(super) fn lookup_native(&mut self, home: Home<'p>, name: Name) -> Entity<'p> {
        let unit = home.unit();
        unit.file_scope(name).unwrap_or_else(|| match unit.routines(name).next() {
            Some(_) => Entity::Declared,
            None if unit.is_incomplete() || home.scope().is_some_and(|scope| scope.incomplete) => Entity::Unknown,
            None => Entity::Undeclared,
        })
    }
}
