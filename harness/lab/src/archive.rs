//! Folders as tar files. Only plain files travel, so no link can lead a later one outside.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

use tar::{Archive, Builder, Header};
use tenfoot_core::{Error, Result};

/// For a file's header, its padding and a long name.
const OVERHEAD_BYTES: u64 = 2048;

#[derive(Clone, Copy)]
pub struct Limits {
    pub what: &'static str,
    pub megabytes: u64,
    pub files: usize,
}

impl Limits {
    pub fn check(self, files: usize, bytes: u64) -> Result<()> {
        let Self { what, megabytes, files: most } = self;
        if files > most || bytes > megabytes * 1_000_000 {
            return Err(Error::invalid(format!("{what} may have at most {megabytes} MB, in {most} files")));
        }
        Ok(())
    }

    pub fn check_archive(self, bytes: u64) -> Result<()> {
        self.check(0, bytes.saturating_sub(self.files as u64 * OVERHEAD_BYTES))
    }
}

/// Each file's name in the archive, and where it is.
pub type Contents = Vec<(PathBuf, PathBuf)>;

/// The plain files in and below a folder.
pub fn contents(folder: &Path) -> Contents {
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(inner) = folders.pop() {
        for entry in folder.join(&inner).read_dir().into_iter().flatten().flatten() {
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => folders.push(inner.join(entry.file_name())),
                Ok(kind) if kind.is_file() => found.push((inner.join(entry.file_name()), entry.path())),
                _ => {}
            }
        }
    }
    found
}

/// Refuses what is too large before reading any of it, and names the largest file.
pub fn check(contents: &Contents, limits: Limits) -> Result<()> {
    let sizes = contents.iter().map(|(name, path)| (path.metadata().map_or(0, |about| about.len()), name));
    limits.check(contents.len(), sizes.clone().map(|(size, _)| size).sum()).map_err(|limit| {
        let largest = sizes.max().map(|(size, name)| format!("{} ({} MB)", name.display(), size / 1_000_000));
        Error::invalid(format!(
            "{limit}; of these {}, the largest is {}",
            contents.len(),
            largest.unwrap_or_default()
        ))
    })
}

/// Gives a nameless file in `scratch`.
pub fn pack(contents: &Contents, limits: Limits, scratch: &Path) -> Result<File> {
    check(contents, limits)?;
    let failed = |cause| Error::file(scratch, cause);
    let mut builder = Builder::new(BufWriter::new(tempfile::tempfile_in(scratch).map_err(failed)?));
    for (name, path) in contents {
        let mut add = || {
            let (file, mut header) = (File::open(path)?, Header::new_gnu());
            let about = file.metadata()?;
            header.set_size(about.len());
            header.set_mode(about.permissions().mode());
            // It may be growing or shrinking.
            builder.append_data(&mut header, name, file.chain(io::repeat(0)).take(about.len()))
        };
        add().map_err(|cause| Error::file(path, cause))?;
    }
    builder.into_inner().and_then(|writer| Ok(writer.into_inner()?)).map_err(failed)
}

/// Writes nothing unless all of it is acceptable.
pub fn unpack(mut file: File, folder: &Path, limits: Limits) -> Result<()> {
    let damaged = |cause| Error::invalid(format!("the archive of {} is damaged: {cause}", limits.what));
    let mut bytes = 0u64;
    for (index, entry) in Archive::new(&file).entries_with_seek().map_err(damaged)?.enumerate() {
        let entry = entry.map_err(damaged)?;
        let name = entry.path().map_err(damaged)?;
        let stays_inside = name.components().all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside || !entry.header().entry_type().is_file() {
            let name = name.display().to_string();
            return Err(Error::invalid(format!(
                "{name:.200?} in {} leads outside it, or is not a plain file",
                limits.what
            )));
        }
        bytes = bytes.saturating_add(entry.size());
        limits.check(index + 1, bytes)?;
    }
    file.rewind().map_err(damaged)?;
    for entry in Archive::new(&file).entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = folder.join(entry.path().map_err(damaged)?);
        let mode = if entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0) { 0o777 } else { 0o666 };
        let mut write = || {
            fs::create_dir_all(path.with_file_name(""))?;
            io::copy(
                &mut entry,
                &mut File::options().write(true).create(true).truncate(true).mode(mode).open(&path)?,
            )
        };
        write().map_err(|cause| Error::file(&path, cause))?;
    }
    Ok(())
}
