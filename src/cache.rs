//! Files that only save time, so that no failure to read or write one is an error.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub fn folder() -> Option<PathBuf> {
    crate::folder_in("TIMBERLINE_CACHE").or_else(|| Some(dirs::cache_dir()?.join("timberline")))
}

/// One file. It starts with a checksum of the rest and of a stamp, so that what is stale is as absent as what is damaged.
pub struct Entry {
    file: Option<PathBuf>,
    stamp: u64,
}

impl Entry {
    /// Any build of the program may read it.
    pub fn named(name: &str) -> Self {
        Self { file: folder().map(|folder| folder.join(name)), stamp: 0 }
    }

    /// For what the program's own code makes from `inputs`. Another build might make something else, so it finds nothing.
    pub fn generated(name: &str, inputs: impl Hash) -> Self {
        let program =
            std::env::current_exe().and_then(fs::metadata).and_then(|file| Ok((file.len(), file.modified()?)));
        let Ok(program) = program else { return Self { file: None, stamp: 0 } };
        let stamp = BuildHasherDefault::<DefaultHasher>::new().hash_one((env!("CARGO_PKG_VERSION"), program, inputs));
        Self { stamp, ..Self::named(name) }
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut stored = fs::read(self.file.as_ref()?).ok()?;
        let (sum, data) = stored.split_first_chunk()?;
        (*sum == self.checksum(data)).then(|| {
            stored.drain(..size_of::<u64>());
            stored
        })
    }

    /// Several runs may write at once, or be killed meanwhile: the checksum tells.
    pub fn write(&self, data: &[u8]) {
        let Some(file) = &self.file else { return };
        let _ = file.parent().map(fs::create_dir_all);
        let _ = File::create(file).and_then(|mut file| file.write_all(&self.checksum(data)).and(file.write_all(data)));
    }

    /// What it holds, or else what `make` gives, which it then holds.
    pub fn or_make<T: Serialize + DeserializeOwned>(&self, make: impl FnOnce() -> T) -> T {
        self.read().and_then(|stored| postcard::from_bytes(&stored).ok()).unwrap_or_else(|| {
            let made = make();
            postcard::to_vec(&made).iter().for_each(|data| self.write(data));
            made
        })
    }

    fn checksum(&self, data: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(data, self.stamp).to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_made_again_only_if_its_file_is_stale_damaged_or_cannot_be_written() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("new/value");
        let entry = |seed: u64| Entry { file: Some(file.clone()), ..Entry::generated("", seed) };
        assert_eq!([entry(1).or_make(|| 10), entry(1).or_make(|| 20)], [10, 10]);
        assert_eq!([entry(2).or_make(|| 30), entry(2).or_make(|| 40)], [30, 30]);

        let whole = fs::read(&file).unwrap();
        for place in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[place] ^= 2;
            for damaged in [&flipped, &whole[..place]] {
                fs::write(&file, damaged).unwrap();
                assert_eq!(entry(2).or_make(|| 50), 50);
            }
        }
        let under_a_file = Entry { file: Some(file.join("value")), stamp: 0 };
        assert_eq!([under_a_file.or_make(|| 60), under_a_file.or_make(|| 70)], [60, 70]);
    }
}
