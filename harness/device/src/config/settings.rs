//! The typed settings of a pack, whichever format they were written in.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, NameKind, Result, Size};
use tenfoot_vision::matching::MatchParameters;
use tenfoot_vision::ocr::OcrParameters;

use super::layers::Layers;
use crate::waits::MotionRule;

/// Before this version of stb-tester, `confirm_threshold` and the default match meant something else.
const OLDEST_VERSION: u32 = 30;
/// Before this one, motion was a difference of grey levels, and its threshold a likeness from 0 to 1.
const COLOR_MOTION_VERSION: u32 = 34;
/// Tesseract's four, in the order of their numbers, and PP-OCR.
const ENGINES: [&str; 5] = ["tesseract", "lstm", "tesseract_and_lstm", "default", "paddle"];
const PADDLE: u32 = 4;

/// Every setting that Tenfoot reads, with its default. Empty means not set.
pub const KNOWN: &[(&str, &[(&str, &str)])] = &[
    (
        "global",
        &[
            ("source_pipeline", ""),
            ("sink_pipeline", ""),
            ("control", ""),
            ("power_outlet", ""),
            ("verbose", "0"),
        ],
    ),
    ("control", &[("keymap_section", "")]),
    ("frames", &[("resolution", "")]),
    ("health", &[("patience_secs", "60"), ("power_cycle", "True"), ("needs_signal", "True")]),
    ("is_screen_black", &[("threshold", "20")]),
    (
        "match",
        &[
            ("match_method", "sqdiff"),
            ("match_threshold", "0.98"),
            ("confirm_method", "normed-absdiff"),
            ("confirm_threshold", "0.70"),
            ("erode_passes", "1"),
        ],
    ),
    ("motion", &[("threshold", ""), ("noise_threshold", "25"), ("consecutive_frames", "10/20")]),
    (
        "ocr",
        &[
            ("engine", "LSTM"),
            ("models", ""),
            ("lang", "eng"),
            ("upsample", "True"),
            ("text_color_threshold", "25"),
        ],
    ),
    ("press", &[("interpress_delay_secs", "0.3")]),
    ("press_until_match", &[("interval_secs", "3"), ("max_presses", "10")]),
    ("results", &[("video", "True"), ("keep_days", "30"), ("keep_gigabytes", "20")]),
    ("run", &[("save_video", "")]),
    (
        "test_pack",
        &[
            ("stbt_version", ""),
            ("default_remote_control", ""),
            ("failure_exceptions", ""),
            ("profile", "tenfoot-profile.json"),
            ("model", "model"),
            ("watchdog_timeout", ""),
        ],
    ),
];

#[derive(Debug, Clone, Serialize)]
pub struct Settings {
    pub stbt_version: Option<u32>,
    /// The size that the pack's images and regions were made for, if it says.
    pub frame_size: Option<Size>,
    pub matching: MatchParameters,
    pub ocr: OcrParameters,
    /// Whether motion is a difference of grey levels, as it was up to version 33.
    pub gray_motion: bool,
    pub motion_threshold: f64,
    pub motion_rule: MotionRule,
    pub black_threshold: f64,
    pub interpress_delay_secs: f64,
    pub press_until_match_interval_secs: f64,
    pub press_until_match_max_presses: u32,
    /// Exceptions, by name, that mean that the device failed.
    pub failure_exceptions: Vec<String>,
    /// The file that says how the interface shows its focus.
    pub profile: PathBuf,
    /// The folder of the model that `goto_screen` goes by.
    pub model: PathBuf,
    pub pack: PathBuf,
    pub records_video: bool,
    pub retention: Retention,
    /// The longest that a test may take, if the pack says. 0 is no limit.
    pub watchdog_secs: Option<f64>,
    pub health: HealthRules,
}

/// What a daemon does about a free device that is unwell.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct HealthRules {
    pub patience_secs: f64,
    pub power_cycle: bool,
    pub needs_signal: bool,
}

/// Evidence is deleted, oldest first, past either of these.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Retention {
    pub days: f64,
    pub gigabytes: f64,
}

pub fn defaults() -> Layers {
    let mut layers = Layers::default();
    for (section, keys) in KNOWN {
        for (key, value) in keys.iter().filter(|(_, value)| !value.is_empty()) {
            layers.set(section, key, value, None, false);
        }
    }
    layers
}

impl Settings {
    pub fn read(layers: &Layers, pack: &Path) -> Result<Self> {
        let stbt_version = layers.typed("test_pack", "stbt_version", version)?;
        let gray_motion = stbt_version.is_some_and(|version| version < COLOR_MOTION_VERSION);
        let motion_key =
            ["threshold", "noise_threshold"].into_iter().find(|key| layers.place("motion", key).is_some());
        let motion_threshold = match (motion_key, gray_motion) {
            (None, true) => 0.84,
            (Some(key), true) => layers.typed("motion", key, within(0.0..=1.0))?,
            (key, false) => layers.typed("motion", key.unwrap_or("noise_threshold"), color_threshold)?,
        };
        let engine = layers.typed("ocr", "engine", engine)?;
        let exceptions = layers.get("test_pack", "failure_exceptions").unwrap_or_default();
        Ok(Self {
            stbt_version,
            frame_size: layers.typed("frames", "resolution", resolution)?,
            matching: MatchParameters {
                match_method: layers.typed("match", "match_method", named)?,
                match_threshold: layers.typed("match", "match_threshold", within(0.0..=1.0))?,
                confirm_method: layers.typed("match", "confirm_method", named)?,
                confirm_threshold: layers.typed("match", "confirm_threshold", within(0.0..=1.0))?,
                erode_passes: layers.typed("match", "erode_passes", within(0..=100))?,
            },
            ocr: OcrParameters {
                engine: if engine == PADDLE { OcrParameters::default().engine } else { engine },
                paddle_models: (engine == PADDLE).then(|| models(layers)),
                lang: layers.get("ocr", "lang").unwrap_or_default(),
                upsample: layers.typed("ocr", "upsample", boolean)?,
                text_color_threshold: layers.typed("ocr", "text_color_threshold", within(0.0..=255.0))?,
                ..OcrParameters::default()
            },
            gray_motion,
            motion_threshold,
            motion_rule: layers.typed("motion", "consecutive_frames", str::parse)?,
            black_threshold: layers.typed("is_screen_black", "threshold", within(0.0..=255.0))?,
            interpress_delay_secs: layers.typed("press", "interpress_delay_secs", within(0.0..=60.0))?,
            press_until_match_interval_secs: layers.typed(
                "press_until_match",
                "interval_secs",
                within(0.0..=86400.0),
            )?,
            press_until_match_max_presses: layers.typed(
                "press_until_match",
                "max_presses",
                within(0..=1_000_000),
            )?,
            profile: pack.join(layers.get("test_pack", "profile").unwrap_or_default()),
            model: pack.join(layers.get("test_pack", "model").unwrap_or_default()),
            pack: pack.into(),
            records_video: layers.typed("results", "video", boolean)?,
            retention: Retention {
                days: layers.typed("results", "keep_days", within(0.001..=100_000.0))?,
                gigabytes: layers.typed("results", "keep_gigabytes", within(0.0001..=1_000_000.0))?,
            },
            watchdog_secs: layers.typed("test_pack", "watchdog_timeout", |text| {
                Some(text).filter(|text| !text.is_empty()).map(duration_secs).transpose()
            })?,
            health: HealthRules {
                patience_secs: layers.typed("health", "patience_secs", within(0.0..=86400.0))?,
                power_cycle: layers.typed("health", "power_cycle", boolean)?,
                needs_signal: layers.typed("health", "needs_signal", boolean)?,
            },
            failure_exceptions: exceptions.replace(',', " ").split_whitespace().map(str::to_owned).collect(),
        })
    }
}

fn within<T: FromStr + PartialOrd + std::fmt::Display>(
    range: RangeInclusive<T>,
) -> impl Fn(&str) -> Result<T, String> {
    move |text| {
        let number = text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("it must be a number from {} to {}", range.start(), range.end()))
    }
}

/// Seconds, or a number with a unit: `90s`, `30m`, `8h` or `3d`.
pub fn duration_secs(text: &str) -> Result<f64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit.trim().to_lowercase().as_str() {
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        "h" | "hour" | "hours" => 3600.0,
        "d" | "day" | "days" => 86400.0,
        _ => f64::NAN,
    };
    let secs =
        number.trim().parse().map(|number: f64| number * unit).ok().filter(|secs| (0.0..1e9).contains(secs));
    secs.ok_or_else(|| Error::invalid("give a time such as 90s, 30m, 8h or 3d"))
}

fn version(text: &str) -> Result<Option<u32>, String> {
    // Some versions were written 0.21, and some 25.1.
    let major = text.trim_start_matches("0.").split('.').next().unwrap_or_default();
    match major.parse() {
        _ if text.is_empty() => Ok(None),
        Ok(version) if version >= OLDEST_VERSION => Ok(Some(version)),
        Ok(_) => Err(format!(
            "packs from before version {OLDEST_VERSION} would be misread. Replace each confirm_threshold, here and in \
             the tests, by 1 minus its value; set match_method = sqdiff-normed and match_threshold = 0.80 under \
             [match] unless they are set; then set stbt_version = {OLDEST_VERSION}"
        )),
        Err(_) => Err("it must be a number such as 34".into()),
    }
}

fn color_threshold(text: &str) -> Result<f64, String> {
    match within(0.0..=255.0)(text)? {
        old if old > 0.0 && old < 1.0 => Err(format!(
            "this is on the scale from before version {COLOR_MOTION_VERSION}. Give a colour difference from 0 to 255 \
             (0.84 was about 40), or set stbt_version = 33 under [test_pack]"
        )),
        threshold => Ok(threshold),
    }
}

fn resolution(text: &str) -> Result<Option<Size>> {
    match text.strip_suffix('p').and_then(|height| height.parse::<u16>().ok()).map(usize::from) {
        Some(height) => Size::new(height * 16 / 9, height).checked().map(Some),
        None => Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose(),
    }
}

/// stb-tester takes an enum's name or its value: `SQDIFF_NORMED` or `sqdiff-normed`.
fn named<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_value(text.to_lowercase().replace('_', "-").into())
}

fn engine(text: &str) -> Result<u32> {
    let matches =
        |(number, name): &(u32, &str)| name.eq_ignore_ascii_case(text) || number.to_string() == text;
    let found = (0..).zip(ENGINES).find(matches);
    found.map(|(number, _)| number).ok_or_else(|| Error::unknown(NameKind::Value, text, ENGINES))
}

/// A relative folder is beside the file that names it.
fn models(layers: &Layers) -> PathBuf {
    let Some(folder) = layers.get("ocr", "models").filter(|folder| !folder.is_empty()) else {
        return crate::reading::usual_models();
    };
    if let (Some(rest), Some(home)) = (folder.strip_prefix("~/"), std::env::home_dir()) {
        return home.join(rest);
    }
    let place = layers.place("ocr", "models").unwrap_or_default();
    Path::new(&place).with_file_name("").join(folder)
}

fn boolean(text: &str) -> Result<bool, &'static str> {
    match text.to_lowercase().as_str() {
        "1" | "yes" | "true" | "on" => Ok(true),
        "0" | "no" | "false" | "off" => Ok(false),
        _ => Err("it must be true or false"),
    }
}
