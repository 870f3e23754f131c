//! The file under a database: locked, and if need be shielded from every write.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use parking_lot::{Mutex, MutexGuard};
use positioned_io::{RandomAccessFile, ReadAt, WriteAt};
use redb::{BackendError, StorageBackend};

#[derive(Debug)]
pub struct Locked {
    file: File,
    bytes: RandomAccessFile,
    /// Stands in for a full disk.
    #[cfg(test)]
    pub writes_left: std::sync::atomic::AtomicI64,
}

#[derive(Debug)]
pub struct Backend {
    locked: Arc<Locked>,
    shield: Option<Mutex<Shield>>,
}

/// What has been written, in memory. A database repairs what a killed process left by writing to it.
#[derive(Debug)]
struct Shield {
    length: u64,
    /// Of the file's own bytes, those that have not been cut off.
    kept: u64,
    writes: Vec<(u64, Vec<u8>)>,
}

impl Locked {
    pub fn to_read(path: &Path) -> Result<Arc<Self>> {
        Self::open(path, false)
    }

    pub fn to_write(path: &Path) -> Result<Arc<Self>> {
        Self::open(path, true)
    }

    fn open(path: &Path, writes: bool) -> Result<Arc<Self>> {
        let metadata = path.metadata().map_err(cannot_read)?;
        ensure!(metadata.is_file(), "it is a directory, a pipe or a device; name a plain file");
        ensure!(!(writes && metadata.permissions().readonly()), "it is read-only; make it writable, or use a copy");
        let explain = if writes { cannot_write } else { cannot_read };
        let file = File::options().read(true).write(writes).open(path).map_err(explain)?;
        match if writes { file.try_lock() } else { file.try_lock_shared() } {
            Err(TryLockError::WouldBlock) => bail!("it is already open elsewhere; close it there first"),
            Err(TryLockError::Error(error)) if error.kind() != ErrorKind::Unsupported => return Err(explain(error)),
            _ => {}
        }
        let bytes = file.try_clone().and_then(RandomAccessFile::try_new).map_err(explain)?;
        let locked = Self {
            file,
            bytes,
            #[cfg(test)]
            writes_left: i64::MAX.into(),
        };
        ensure!(locked.is_at(path), "it was being replaced; try again");
        Ok(Arc::new(locked))
    }

    /// Unknown counts as large, so that such a file is never taken for an empty one.
    pub fn length(&self) -> u64 {
        self.file.metadata().map_or(u32::MAX.into(), |metadata| metadata.len())
    }

    pub fn starts_with(&self, start: &[u8]) -> bool {
        let mut found = vec![0; start.len()];
        self.bytes.read_exact_at(0, &mut found).is_ok() && found == start
    }

    #[cfg(unix)]
    pub fn is_at(&self, path: &Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let [own, named] = [self.file.metadata(), path.metadata()].map(|it| it.ok().map(|it| (it.dev(), it.ino())));
        own == named
    }

    #[cfg(not(unix))]
    pub fn is_at(&self, path: &Path) -> bool {
        path.exists()
    }
}

impl Drop for Locked {
    /// Closing is not enough while a child that is being started shares the descriptor.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

impl Backend {
    pub fn direct(locked: &Arc<Locked>) -> Self {
        Self { locked: locked.clone(), shield: None }
    }

    pub fn shielded(locked: &Arc<Locked>) -> Result<Self> {
        let length = locked.file.metadata().map_err(cannot_read)?.len();
        Ok(Self { locked: locked.clone(), shield: Some(Shield { length, kept: length, writes: Vec::new() }.into()) })
    }

    fn shield(&self) -> Option<MutexGuard<'_, Shield>> {
        self.shield.as_ref().map(|shield| shield.lock())
    }
}

impl StorageBackend for Backend {
    fn len(&self) -> Result<u64, BackendError> {
        Ok(self.shield().map_or_else(|| self.locked.file.metadata().map(|it| it.len()), |shield| Ok(shield.length))?)
    }

    fn read(&self, offset: u64, out: &mut [u8]) -> Result<(), BackendError> {
        let Some(shield) = self.shield() else { return Ok(self.locked.bytes.read_exact_at(offset, out)?) };
        let end = offset.saturating_add(out.len() as u64);
        if end > shield.length {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
        let (own, beyond) = out.split_at_mut((shield.kept.clamp(offset, end) - offset) as usize);
        self.locked.bytes.read_exact_at(offset, own)?;
        beyond.fill(0);
        for (start, bytes) in &shield.writes {
            let (from, to) = (offset.max(*start), end.min(start + bytes.len() as u64));
            if from < to {
                let shared = &bytes[(from - start) as usize..(to - start) as usize];
                out[(from - offset) as usize..][..shared.len()].copy_from_slice(shared);
            }
        }
        Ok(())
    }

    fn set_len(&self, length: u64) -> Result<(), BackendError> {
        let Some(mut shield) = self.shield() else { return Ok(self.locked.file.set_len(length)?) };
        (shield.length, shield.kept) = (length, shield.kept.min(length));
        shield.writes.iter_mut().for_each(|(start, bytes)| bytes.truncate(length.saturating_sub(*start) as usize));
        Ok(())
    }

    fn sync_data(&self) -> Result<(), BackendError> {
        Ok(if self.shield.is_some() { Ok(()) } else { self.locked.file.sync_data() }?)
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<(), BackendError> {
        if let Some(mut shield) = self.shield() {
            shield.writes.push((offset, bytes.to_vec()));
            return Ok(());
        }
        #[cfg(test)]
        if self.locked.writes_left.fetch_sub(1, std::sync::atomic::Ordering::Relaxed) <= 0 {
            (&self.locked.bytes).write_all_at(offset, &bytes[..bytes.len() / 4096 * 2048])?;
            return Err(io::Error::from(ErrorKind::StorageFull).into());
        }
        Ok((&self.locked.bytes).write_all_at(offset, bytes)?)
    }
}

pub fn cannot_read(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => anyhow!("no such file; check the path"),
        ErrorKind::PermissionDenied => anyhow!("permission denied; make the file readable"),
        _ => anyhow!("{error}; check the path and the drive"),
    }
}

pub fn cannot_write(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => anyhow!("its folder does not exist; create it first"),
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            anyhow!("permission denied; make the file and its folder writable, or choose another path")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            anyhow!("no space left on the drive; free some, or choose another drive")
        }
        _ => anyhow!("{error}; check the drive, or choose another"),
    }
}
