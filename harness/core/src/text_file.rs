//! Small text files that people write by hand.

use std::path::Path;

use crate::{Error, Result};

const MOST_BYTES: u64 = 1 << 20;

pub fn read_text_file(path: &Path) -> Result<String> {
    match decode(path)? {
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
    decode(path).map(|(text, _)| text)
}

/// The text, and whether it had bytes that could not be decoded.
///
/// Refuses what is not a file of a sensible size, such as a pipe that would block for ever.
fn decode(path: &Path) -> Result<(String, bool)> {
    let failed = |problem: &dyn ToString| Error::config_at(path, None, problem.to_string());
    let about = path.metadata().map_err(|cause| failed(&cause))?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return Err(failed(&"a configuration must be a file of at most 1 MB"));
    }
    let bytes = std::fs::read(path).map_err(|cause| failed(&cause))?;
    let (text, _, broken) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.replace("\r\n", "\n").replace('\r', "\n"), broken))
}
