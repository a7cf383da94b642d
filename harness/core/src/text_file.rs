//! Small text files that people write by hand.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::{Error, Result};

pub fn read_text_file(path: &Path) -> Result<String> {
    read_long_text_file(path, 1)
}

pub fn read_long_text_file(path: &Path, most_megabytes: u64) -> Result<String> {
    match decode(path, most_megabytes)? {
        (text, false) => Ok(text),
        (text, true) => {
            let line = text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER));
            Err(Error::config_at(
                path,
                line.map(|line| line + 1),
                "this is not UTF-8; save the file as UTF-8",
            ))
        }
    }
}

/// For other programs' formats, which are ASCII but for comments in any encoding.
pub fn read_foreign_text_file(path: &Path) -> Result<String> {
    decode(path, 1).map(|(text, _)| text)
}

/// The text, and whether it had bytes that could not be decoded.
///
/// Refuses what is not a file of a sensible size, such as a pipe that would block for ever.
fn decode(path: &Path, most_megabytes: u64) -> Result<(String, bool)> {
    let failed = |problem: &dyn ToString| Error::config_at(path, None, problem.to_string());
    let about = path.metadata().map_err(|cause| failed(&cause))?;
    if !about.is_file() || about.len() > most_megabytes << 20 {
        return Err(failed(&format!("this must be a file of at most {most_megabytes} MB")));
    }
    let bytes = std::fs::read(path).map_err(|cause| failed(&cause))?;
    let (text, _, broken) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.replace("\r\n", "\n").replace('\r', "\n"), broken))
}

/// Writes a file whole or not at all, keeping its permissions and any link to it.
pub fn replace_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let replace = || -> std::io::Result<()> {
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        let permissions = path.metadata().map_or(Permissions::from_mode(0o666), |about| about.permissions());
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(contents.as_ref())?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(|cause| Error::file(path, cause))
}
