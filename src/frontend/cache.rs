//! Shares equal pieces of lowered code between units.

use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::ir::Digest;

struct Entry<K, V> {
    key: Arc<K>,
    value: Arc<V>,
    /// Asked for since the last sweep.
    used: bool,
}

/// Keys are long texts, so they are hashed before the lock is taken.
pub struct Cache<K, V> {
    entries: Mutex<FxHashMap<Digest, Entry<K, V>>>,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: Mutex::default() }
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// `make` runs under the lock, so it must leave the real work for later.
    pub fn get(&self, key: K, make: impl FnOnce(&Arc<K>, Digest) -> V) -> Arc<V> {
        let hash = FxBuildHasher.hash_one(&key);
        let mut entries = self.entries.lock().expect("no holder of the lock panics");
        if let Some(entry) = entries.get_mut(&hash).filter(|entry| *entry.key == key) {
            entry.used = true;
            return entry.value.clone();
        }
        let key = Arc::new(key);
        let value = Arc::new(make(&key, hash));
        entries.insert(hash, Entry { key, value: value.clone(), used: true });
        value
    }

    /// Drops the stale values, and those that nothing holds or has asked for since the last sweep.
    pub fn sweep(&mut self, is_stale: impl Fn(&V) -> bool) {
        self.entries.get_mut().expect("no holder of the lock panics").retain(|_, entry| {
            !is_stale(&entry.value) && (std::mem::take(&mut entry.used) || Arc::strong_count(&entry.value) > 1)
        });
    }
}
