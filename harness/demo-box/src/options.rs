use std::path::PathBuf;
use std::str::FromStr;

use tenfoot_core::{Error, NameKind, Result, Size};

use crate::scene::{DARK, LIGHT, Palette};

/// What follows `demo:`, such as `firmware=2,theme=outline`.
#[derive(Debug, Clone)]
pub struct Options {
    pub(crate) firmware: u32,
    /// A firmware file of the user's, to lay over it.
    pub(crate) overlay: Option<PathBuf>,
    /// Unless it is 0, the seed by which titles are shuffled.
    pub(crate) content: u64,
    pub(crate) theme: Theme,
    pub(crate) palette: &'static Palette,
    /// Whether lists and rows of tiles scroll under a focus that stays in place.
    pub(crate) fixed_focus: bool,
    pub(crate) restless: bool,
    pub(crate) size: Size,
    pub(crate) fps: u32,
    pub(crate) mjpeg: bool,
    pub(crate) seed: u64,
    /// A fixed text for the clock, which otherwise tells the time.
    pub(crate) clock: Option<String>,
    pub(crate) faults: Faults,
    pub(crate) has_audio: bool,
    /// Seconds that its card takes to deliver playback.
    pub(crate) delay: f64,
    /// How much too fast its sound card's clock runs, in parts per million.
    pub(crate) drift: f64,
}

/// How the focus is shown.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Theme {
    Fill,
    Outline,
    Enlarge,
    Text,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Faults {
    pub drop: f64,
    pub double: f64,
    pub lag: f64,
    pub noise: f64,
    pub tuning: f64,
    pub audio_offset: f64,
}

impl Faults {
    const LONGEST_LAG: f64 = 60.0;

    pub fn checked(self) -> Result<Self> {
        within("drop", self.drop, 0.0, 1.0)?;
        within("double", self.double, 0.0, 1.0)?;
        within("lag", self.lag, 0.0, Self::LONGEST_LAG)?;
        within("noise", self.noise, 0.0, 1.0)?;
        within("tuning", self.tuning, 0.0, Self::LONGEST_LAG)?;
        within("audio_offset", self.audio_offset, -1.0, 1.0).map(|_| self)
    }
}

pub fn within(name: &str, value: f64, least: f64, most: f64) -> Result<f64> {
    match (least..=most).contains(&value) {
        true => Ok(value),
        false => Err(Error::invalid(format!("the demo box's {name} must be {least} to {most}, not {value}"))),
    }
}

const NAMES: [&str; 21] = [
    "firmware",
    "overlay",
    "content",
    "theme",
    "shade",
    "scroll",
    "restless",
    "size",
    "fps",
    "format",
    "seed",
    "clock",
    "drop",
    "double",
    "lag",
    "noise",
    "tuning",
    "audio",
    "audio_offset",
    "delay",
    "drift",
];

impl Options {
    /// `None` unless `text` is `demo` or `demo:OPTIONS`.
    pub fn from_uri(text: &str) -> Option<Result<Self>> {
        let options = if text == "demo" { "" } else { text.strip_prefix("demo:")? };
        Some(options.parse())
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "firmware" => self.firmware = one_of(value, &[("1", 1), ("2", 2)])?,
            "overlay" => self.overlay = Some(value.into()),
            "content" => self.content = number(name, value)?,
            "theme" => {
                use Theme::*;
                self.theme = one_of(
                    value,
                    &[("fill", Fill), ("outline", Outline), ("enlarge", Enlarge), ("text", Text)],
                )?;
            }
            "shade" => self.palette = one_of(value, &[("dark", &DARK), ("light", &LIGHT)])?,
            "scroll" => self.fixed_focus = one_of(value, &[("edge", false), ("fixed", true)])?,
            "restless" => self.restless = one_of(value, &[("0", false), ("1", true)])?,
            "size" => self.size = value.parse()?,
            "fps" => self.fps = number(name, value)?,
            "format" => self.mjpeg = one_of(value, &[("yuy2", false), ("mjpeg", true)])?,
            "seed" => self.seed = number(name, value)?,
            "clock" => self.clock = Some(value.chars().take(8).collect()),
            "drop" => self.faults.drop = number(name, value)?,
            "double" => self.faults.double = number(name, value)?,
            "lag" => self.faults.lag = number(name, value)?,
            "noise" => self.faults.noise = number(name, value)?,
            "tuning" => self.faults.tuning = number(name, value)?,
            "audio" => self.has_audio = one_of(value, &[("0", false), ("1", true)])?,
            "audio_offset" => self.faults.audio_offset = number(name, value)?,
            "delay" => self.delay = within(name, number(name, value)?, 0.0, 1.0)?,
            "drift" => self.drift = within(name, number(name, value)?, -1000.0, 1000.0)?,
            _ => return Err(Error::unknown(NameKind::Setting, name, NAMES)),
        }
        Ok(())
    }
}

impl FromStr for Options {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut options = Self {
            firmware: 1,
            overlay: None,
            content: 0,
            theme: Theme::Fill,
            palette: &DARK,
            fixed_focus: false,
            restless: false,
            size: Size::new(1280, 720),
            fps: 30,
            mjpeg: false,
            seed: 0,
            clock: None,
            faults: Faults { tuning: 0.8, ..Faults::default() },
            has_audio: true,
            delay: 0.0,
            drift: 0.0,
        };
        for option in text.split(',').filter(|option| !option.trim().is_empty()) {
            let (name, value) = option.split_once('=').unwrap_or((option, ""));
            options.set(name.trim(), value.trim())?;
        }
        let Size { width, height } = options.size;
        if width * 9 != height * 16 || !(640..=3840).contains(&width) {
            return Err(Error::invalid("the demo box's size must be 16:9, from 640x360 to 3840x2160"));
        }
        if !(1..=60).contains(&options.fps) {
            return Err(Error::invalid("the demo box's fps must be 1 to 60"));
        }
        options.faults.checked()?;
        Ok(options)
    }
}

fn one_of<T: Copy>(value: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(value));
    found
        .map(|choice| choice.1)
        .ok_or_else(|| Error::unknown(NameKind::Value, value, choices.iter().map(|c| c.0)))
}

fn number<T: FromStr>(name: &str, value: &str) -> Result<T> {
    value
        .parse()
        .map_err(|_| Error::invalid(format!("the demo box's {name} must be a number, not {value:?}")))
}
