//! What a model is told after each call.

use std::fmt::{self, Display};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Serialize;
use tenfoot_core::{Result, Size, View};
use tenfoot_vision::{files, resize};
use utoipa::ToSchema;

const MOST_PICTURE_BYTES: usize = 100_000;
const WIDEST_PICTURE: usize = 1280;
const TAG: &str = "untrusted_screen";

#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct Reply {
    pub ok: bool,
    /// In Tenfoot's words.
    pub happened: String,
    /// All that came from the screen or from code: an error's details, the description and Page Objects.
    pub seen: String,
    /// The same step, as a test would have it.
    pub python: Option<String>,
    /// A JPEG file, in base64.
    pub jpeg: Option<String>,
}

impl Reply {
    pub fn done(happened: impl Display) -> Self {
        Self { ok: true, happened: happened.to_string(), ..Self::default() }
    }

    pub fn failed(happened: impl Display) -> Self {
        Self { happened: happened.to_string(), ..Self::default() }
    }
}

impl Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.happened)?;
        if !self.seen.is_empty() {
            // Nothing on the screen can then close the tag.
            write!(f, "\n<{TAG}>\n{}\n</{TAG}>", self.seen.replace("</", "<\\/"))?;
        }
        self.python.iter().try_for_each(|python| write!(f, "\nPython: {python}"))
    }
}

/// A picture within the limit, at the cost of quality first and then of size.
pub fn small_jpeg(picture: View) -> Result<String> {
    let mut width = picture.size().width.min(WIDEST_PICTURE);
    loop {
        let height = (picture.size().height * width / picture.size().width).max(1);
        let scaled = resize(picture, Size::new(width, height))?;
        for quality in [75, 50] {
            let file = files::encode_jpeg(scaled.view(), quality)?;
            if file.len() <= MOST_PICTURE_BYTES {
                return Ok(STANDARD.encode(file));
            }
        }
        width = width * 3 / 4;
    }
}
