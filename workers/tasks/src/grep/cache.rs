//! The content of files that an earlier search read. It saves reading them, never looking at them:
//! each search takes every file's stamp anew, so it sees writes by anyone.

use std::collections::{HashMap, HashSet};

use chat_storage::{Path, Stamp};

const MAX_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub struct Cache {
    root: Path,
    files: HashMap<Path, (Stamp, Vec<u8>)>,
    bytes: u64,
}

impl Cache {
    /// Drops what `present` contradicts: the files of `root` that `covers` is true of.
    pub fn refresh(&mut self, root: &Path, present: &HashMap<&Path, Stamp>, covers: impl Fn(&Path) -> bool) {
        if self.root != *root {
            *self = Self { root: root.clone(), ..Self::default() };
        }
        let changed =
            self.files.iter().filter(|(path, (stamp, _))| present.get(path) != Some(stamp) && covers(path));
        let stale: HashSet<Stamp> = changed.map(|(_, (stamp, _))| *stamp).collect();
        // A file keeps its stamp when it moves, so it may have replaced another with the same one.
        self.files.retain(|_, (stamp, _)| !stale.contains(stamp));
        self.bytes = self.files.values().map(|(stamp, _)| stamp.size).sum();
    }

    pub fn get(&self, path: &Path) -> Option<&[u8]> {
        self.files.get(path).map(|(_, content)| content.as_slice())
    }

    /// `now` is a time before the stamp was taken. A full cache keeps what it has: a search reads
    /// in order, so it would evict each file just before its next use.
    pub fn offer(&mut self, path: &Path, stamp: Stamp, content: Vec<u8>, now: u64) {
        if stamp.is_settled_at(now) && self.bytes + stamp.size <= MAX_BYTES {
            self.bytes += stamp.size;
            self.files.insert(path.clone(), (stamp, content));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OLD: Stamp = Stamp { size: 1, modified: 0 };
    const NOW: u64 = 60_000;

    fn holding(files: &[(&str, Stamp)]) -> Cache {
        let mut cache = Cache::default();
        for (name, stamp) in files {
            cache.offer(&Path::root().join(name), *stamp, vec![1], NOW);
        }
        cache
    }

    fn keeps_a(mut cache: Cache, root: &str, stamp: Stamp) -> bool {
        let a = Path::root().join("a");
        cache.refresh(&Path::parse(root).unwrap(), &HashMap::from([(&a, stamp)]), |_| true);
        cache.get(&a).is_some()
    }

    #[test]
    fn a_file_is_kept_while_its_root_and_stamp_stay() {
        assert!(keeps_a(holding(&[("a", OLD)]), "/", OLD));
        assert!(!keeps_a(holding(&[("a", OLD)]), "/", Stamp { modified: 1, ..OLD }));
        assert!(!keeps_a(holding(&[("a", OLD)]), "/other", OLD));
    }

    #[test]
    fn a_file_that_has_just_changed_is_not_kept() {
        let fresh = Stamp { modified: NOW - 1, ..OLD };
        assert!(!keeps_a(holding(&[("a", fresh)]), "/", fresh));
    }

    #[test]
    fn a_file_is_kept_only_if_it_fits() {
        for (size, is_kept) in [(MAX_BYTES - 1, true), (MAX_BYTES, false), (1000 * MAX_BYTES, false)] {
            let stamp = Stamp { size, ..OLD };
            assert_eq!(holding(&[("b", OLD), ("a", stamp)]).get(&Path::root().join("a")).is_some(), is_kept);
        }
    }

    #[test]
    fn a_file_is_dropped_when_its_twin_may_have_moved_over_it() {
        assert!(!keeps_a(holding(&[("a", OLD), ("b", OLD)]), "/", OLD));
    }
}
