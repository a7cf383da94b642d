//! Reading text, with Tesseract or PP-OCR.

mod by_lines;
mod ink;
mod layout;
mod lines;
mod memory;
mod paddle;
mod pool;
mod prepare;
mod tesseract;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Image, Region, Result, View};
use utoipa::ToSchema;

pub use layout::Phrase;
pub use memory::forget_readings;
pub use tesseract::languages;

use by_lines::Reader;
use layout::Layout;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OcrParameters {
    /// Tesseract's page segmentation mode: 3 finds the layout, 7 is one line, 11 is sparse text.
    pub mode: u32,
    /// Such as `eng`, or `eng+deu`.
    pub lang: String,
    /// Tesseract's engine mode: 0 legacy, 1 LSTM, 2 both, 3 its default.
    pub engine: u32,
    /// If false, Tesseract gets the pixels as they are.
    pub upsample: bool,
    /// Blue, green and red. Only pixels near this colour are read.
    pub text_color: Option<[u8; 3]>,
    pub text_color_threshold: f64,
    pub char_whitelist: Option<String>,
    pub user_words: Vec<String>,
    pub user_patterns: Vec<String>,
    /// Tesseract's own variables. Some of them name files, so the daemon refuses them all.
    #[schema(ignore)]
    pub tesseract_config: BTreeMap<String, String>,
    /// With a folder of its models, PP-OCR reads in place of Tesseract.
    #[schema(ignore)]
    pub paddle_models: Option<PathBuf>,
}

impl Default for OcrParameters {
    fn default() -> Self {
        Self {
            mode: 3,
            lang: "eng".into(),
            engine: 1,
            upsample: true,
            text_color: None,
            text_color_threshold: 25.0,
            char_whitelist: None,
            user_words: Vec::new(),
            user_patterns: Vec::new(),
            tesseract_config: BTreeMap::new(),
            paddle_models: None,
        }
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Reading {
    pub text: String,
    /// In reading order.
    pub words: Vec<Word>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Word {
    pub text: String,
    pub region: Region,
    /// From 0 to 100.
    pub confidence: f32,
}

impl Word {
    /// Finishes a word that was read in this part of a frame.
    fn place_in(&mut self, region: Region) {
        (self.text, self.region) = (plain(&self.text), self.region.translate(region.x, region.y));
    }
}

/// Reads the text in `region` of a frame, or in all of it.
pub fn read(frame: View, region: Option<Region>, parameters: &OcrParameters) -> Result<Reading> {
    if parameters.mode > 13 || parameters.engine > 3 {
        return Err(Error::invalid("the OCR mode must be 0 to 13, and the engine 0 to 3"));
    }
    let region = Region::within(region, frame.size())?;
    let (area, settings) = (frame.crop(region)?, settings_hash(parameters));
    let mut reading =
        memory::recall(area, settings.rotate_left(32), || read_area(area, parameters, settings))?;
    reading.words.iter_mut().for_each(|word| word.place_in(region));
    Ok(Reading { text: plain(reading.text.trim()), ..reading })
}

/// Each run of text in a part of a screen, which may have none.
pub fn phrases(frame: View, region: Region, parameters: &OcrParameters) -> Result<Vec<Phrase>> {
    let (area, settings) = (frame.crop(region)?, settings_hash(parameters));
    let mut phrases = match &parameters.paddle_models {
        Some(folder) => paddle::read(area, folder, parameters, settings)?,
        None => by_lines::read_screen(area, &upright(parameters), settings)?,
    };
    for phrase in &mut phrases {
        phrase.region = phrase.region.translate(region.x, region.y);
        phrase.words.iter_mut().for_each(|word| word.place_in(region));
    }
    Ok(phrases)
}

fn settings_hash(parameters: &OcrParameters) -> u64 {
    xxhash_rust::xxh3::xxh3_64(format!("{parameters:?}").as_bytes())
}

/// Each line is drawn dark on light, so trying its inverse would only cost time.
fn upright(parameters: &OcrParameters) -> OcrParameters {
    OcrParameters {
        tesseract_config: [("tessedit_do_invert".into(), "0".into())].into(),
        ..parameters.clone()
    }
}

fn read_area(area: View, parameters: &OcrParameters, settings: u64) -> Result<Reading> {
    let layout = match parameters.mode {
        3 | 11 => Some(Layout::Columns),
        4 | 6 => Some(Layout::Rows),
        7 | 8 | 13 => Some(Layout::OneLine),
        _ => None,
    };
    if let Some(folder) = &parameters.paddle_models {
        let inked = parameters
            .text_color
            .map(|color| prepare::ink(area, color, parameters.text_color_threshold))
            .transpose()?;
        let phrases = paddle::read(inked.as_ref().map_or(area, Image::view), folder, parameters, settings)?;
        return Ok(layout::arrange(phrases, layout.unwrap_or(Layout::Columns)));
    }
    // These hints were tuned on what Tesseract makes of the whole region, so that is what it gets.
    let hinted =
        parameters.text_color.is_some() || !parameters.upsample || !parameters.tesseract_config.is_empty();
    // The engine starts even for a blank page, so that a wrong setting fails whatever is on screen.
    match layout.filter(|_| !hinted) {
        Some(layout) => pool::with_engine(&upright(parameters), |engine| {
            let has_whitelist = parameters.char_whitelist.is_some();
            Ok(layout::arrange(
                by_lines::read(area, &mut Reader { engine, settings, has_whitelist })?,
                layout,
            ))
        }),
        None => pool::with_engine(parameters, |engine| {
            let Some(page) = prepare::page(area, parameters)? else { return Ok(Reading::default()) };
            let mut reading = engine.read(&page, parameters.mode)?;
            for word in &mut reading.words {
                word.region = word.region.mapped(page.size().region(), area.size().region());
            }
            Ok(reading)
        }),
    }
}

/// The box around the first run of `words` that spells `phrase`.
pub fn find_phrase(words: &[Word], phrase: &str, case_sensitive: bool) -> Option<Region> {
    let fold = |text: &str| if case_sensitive { plain(text) } else { plain(text).to_lowercase() };
    let wanted: Vec<_> = phrase.split_whitespace().map(fold).collect();
    let spells = |run: &&[Word]| run.iter().zip(&wanted).all(|(word, wanted)| fold(&word.text) == *wanted);
    words.windows(wanted.len().max(1)).find(spells)?.iter().map(|word| word.region).reduce(Region::union)
}

/// Replaces the typographic characters that nobody types into a test.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\u{2018}' | '\u{2019}' => plain.push('\''),
            '\u{201c}' | '\u{201d}' => plain.push('"'),
            '\u{2010}'..='\u{2015}' => plain.push('-'),
            '\u{fb00}'..='\u{fb06}' => {
                plain.push_str(["ff", "fi", "fl", "ffi", "ffl", "ft", "st"][character as usize - 0xfb00]);
            }
            other => plain.push(other),
        }
    }
    plain
}
