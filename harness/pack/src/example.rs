//! The example pack that `tenfoot init` writes and `tenfoot demo` runs.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use include_dir::{Dir, File, include_dir};
use tenfoot_core::{Error, Result};

static PACK: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../page-objects/demo");
const IGNORED: [&str; 2] = ["/results/", "__pycache__/"];

/// Leaves out whatever running the pack in place has left behind.
fn files(folder: &'static Dir) -> Vec<&'static File<'static>> {
    let ours = |folder: &&Dir| ["tests", "tests/images"].iter().any(|name| folder.path() == Path::new(name));
    folder.files().chain(folder.dirs().filter(ours).flat_map(files)).collect()
}

/// Returns the files that it wrote. If any of them exists, it writes none.
pub fn write_example(folder: &Path) -> Result<Vec<PathBuf>> {
    let files: Vec<_> =
        files(&PACK).into_iter().map(|file| (folder.join(file.path()), file.contents())).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::file(path, "already exists, so nothing was written; name a new folder"));
    }
    for (path, contents) in &files {
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(path, contents));
        written.map_err(|cause| Error::file(path, cause))?;
    }
    let gitignore = folder.join(".gitignore");
    extend_gitignore(&gitignore).map_err(|cause| Error::file(&gitignore, cause))?;
    Ok(files.into_iter().map(|(path, _)| path).chain([gitignore]).collect())
}

fn extend_gitignore(path: &Path) -> std::io::Result<()> {
    let mut file = fs::File::options().create(true).append(true).open(path)?;
    let existing = String::from_utf8_lossy_owned(fs::read(path)?);
    if !existing.is_empty() && !existing.ends_with('\n') {
        writeln!(file)?;
    }
    let mut missing = IGNORED.iter().filter(|pattern| !existing.lines().any(|line| line == **pattern));
    missing.try_for_each(|pattern| writeln!(file, "{pattern}"))
}
