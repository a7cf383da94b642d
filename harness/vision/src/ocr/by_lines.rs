//! Finds the lines of text in a picture, light or dark and of any size, and has Tesseract read each.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};

use tenfoot_core::{Image, Region, Result, Size, View};

use super::ink::Ink;
use super::layout::Phrase;
use super::lines::{self, Line};
use super::tesseract::Engine;
use super::{OcrParameters, Word, memory, pool};
use crate::{resize, with_channels};

/// Larger text is sought in a picture that is smaller by this factor, and so on.
const STEP: usize = 4;
const SMALL_LETTERS: RangeInclusive<i32> = 5..=72;
const LARGE_LETTERS: RangeInclusive<i32> = 9..=72;
/// More candidates than any screen has lines. Past this, the least like text are left out.
const MOST_LINES: usize = 2000;
const WORTH_A_THREAD: usize = 6;
/// Steps of Tesseract's confidence, of 100. The less a line looks like writing, the more is asked of it.
const LEAST_CONFIDENCE: f32 = 30.0;
const DOUBTFUL: f32 = 60.0;
const SURE: f32 = 80.0;

/// The height that a line is drawn at and Tesseract's mode: "one line" first, and "raw line" if that is unsure.
const WAYS: [(f32, u32); 2] = [(24.0, 7), (32.0, 13)];

/// An engine, and what its readings depend on.
pub struct Reader<'a> {
    pub engine: &'a mut Engine,
    pub settings: u64,
    /// With a whitelist, Tesseract's confidence is 0 even for words that it reads well.
    pub has_whitelist: bool,
}

pub fn read(area: View, reader: &mut Reader) -> Result<Vec<Phrase>> {
    let mut phrases = read_plane(with_channels(area, 1)?, reader)?;
    // Text can differ from its background in colour alone.
    for channel in (0..3).filter(|_| area.channels() > 1) {
        if phrases.is_empty() {
            let values = area.rows().flat_map(|row| row.iter().skip(channel).step_by(area.channels()));
            phrases = read_plane(Image::new(area.size(), 1, values.copied().collect())?, reader)?;
        }
    }
    Ok(phrases)
}

/// For any part of a screen, where no line is more likely to be text than another.
pub fn read_screen(area: View, parameters: &OcrParameters, settings: u64) -> Result<Vec<Phrase>> {
    let inks = inks(with_channels(area, 1)?)?;
    let candidates = candidates(&inks, area.size());
    let with_reader = |work: &mut dyn FnMut(&mut Reader) -> Result<Vec<Phrase>>| {
        pool::with_engine(parameters, |engine| work(&mut Reader { engine, settings, has_whitelist: false }))
    };
    // Readings are remembered, so two threads can take turns at the lines that are sure to be wanted.
    let likely: Vec<_> =
        candidates.iter().take(MOST_LINES).filter(|(_, line)| line.looks_written()).collect();
    let next = AtomicUsize::new(0);
    let mut read_ahead = |reader: &mut Reader| {
        while let Some((ink, line)) = likely.get(next.fetch_add(1, Ordering::Relaxed)) {
            read_line(ink, line, false, reader)?;
        }
        Ok(Vec::new())
    };
    if likely.len() >= WORTH_A_THREAD {
        std::thread::scope(|threads| {
            threads.spawn(move || with_reader(&mut read_ahead));
            with_reader(&mut { read_ahead })
        })?;
    }
    with_reader(&mut |reader| read_candidates(&candidates, area.size(), false, reader))
}

fn read_plane(plane: Image, reader: &mut Reader) -> Result<Vec<Phrase>> {
    let whole = plane.size();
    read_candidates(&candidates(&inks(plane)?, whole), whole, true, reader)
}

/// Light and dark ink at each scale, with the heights of the letters to seek in it.
fn inks(mut plane: Image) -> Result<Vec<(Ink, RangeInclusive<i32>)>> {
    let mut inks = Vec::new();
    for level in 0.. {
        let Size { width, height } = plane.size();
        let smaller = (width.min(height) / STEP > *LARGE_LETTERS.start() as usize)
            .then(|| resize(plane.view(), Size::new(width / STEP, height / STEP)))
            .transpose()?;
        let inverse = Image::new(plane.size(), 1, plane.data().iter().map(|value| !value).collect())?;
        let heights = if level == 0 { SMALL_LETTERS } else { LARGE_LETTERS };
        inks.extend([(Ink::new(plane)?, heights.clone()), (Ink::new(inverse)?, heights)]);
        let Some(smaller) = smaller else { break };
        plane = smaller;
    }
    Ok(inks)
}

/// The most like text come first.
fn candidates(inks: &[(Ink, RangeInclusive<i32>)], whole: Size) -> Vec<(&Ink, Line)> {
    let mut candidates: Vec<(&Ink, Line)> = inks
        .iter()
        .flat_map(|(ink, heights)| lines::find(ink, heights.clone()).into_iter().map(move |line| (ink, line)))
        .collect();
    candidates.sort_by_cached_key(|(ink, line)| {
        Reverse((line.weight(), line.region.height as usize * whole.width / ink.lift.size().width))
    });
    candidates
}

/// `is_aimed` says that a test chose the area, and so expects a line that fills it to be text.
fn read_candidates(
    candidates: &[(&Ink, Line)],
    whole: Size,
    is_aimed: bool,
    reader: &mut Reader,
) -> Result<Vec<Phrase>> {
    let (mut phrases, mut strongest) = (Vec::<Phrase>::new(), 0);
    for (ink, line) in candidates.iter().take(MOST_LINES) {
        let in_area = |region: Region| region.mapped(ink.lift.size().region(), whole.region());
        let region = in_area(line.region);
        let rivals: Vec<_> = phrases.iter().filter(|phrase| mostly_shared(phrase.region, region)).collect();
        let is_alone = rivals.len() == phrases.len();
        let is_the_subject = is_aimed && is_alone && 5 * region.height as usize >= whole.height;
        // Beside other text, a lone sign at the edge is part of something that the region cut through.
        let is_offcut = !is_alone && !line.looks_written() && touches_edge(line.region, ink);
        let is_settled = rivals.iter().any(|rival| !is_the_subject || confidence(&rival.words) >= SURE);
        if is_offcut || is_settled || (line.is_lone_bar() && !is_the_subject) {
            continue;
        }
        let mut words = read_line(ink, line, is_the_subject, reader)?;
        let is_faint_guess = line.contrast < strongest / 3 && confidence(&words) < SURE;
        let beats = |rival: &&Phrase| {
            confidence(&words) > confidence(&rival.words) && letters(&words) >= letters(&rival.words)
        };
        if !words.is_empty() && !is_faint_guess && rivals.iter().all(beats) {
            words.iter_mut().for_each(|word| word.region = in_area(word.region));
            phrases.retain(|phrase| !mostly_shared(phrase.region, region));
            phrases.push(Phrase { region, words });
            strongest = strongest.max(line.contrast);
        }
    }
    Ok(phrases)
}

fn touches_edge(region: Region, ink: &Ink) -> bool {
    let all = ink.lift.size().region();
    all.union(region.dilate(1)) != all
}

fn mostly_shared(one: Region, other: Region) -> bool {
    one.intersect(other)
        .is_some_and(|both| 3 * both.size().area() > one.size().area().min(other.size().area()))
}

/// No words, if it is not text after all. What fills the height of a region is what the test came to read.
fn read_line(ink: &Ink, line: &Line, is_the_subject: bool, reader: &mut Reader) -> Result<Vec<Word>> {
    let mut attempt = |(height, mode): (f32, u32)| -> Result<Vec<Word>> {
        let (page, covered) = line.draw(ink, height)?;
        let mut words = memory::recall(page.view(), reader.settings ^ u64::from(mode), || {
            reader.engine.read(&page, mode)
        })?
        .words;
        for word in &mut words {
            word.confidence = word.confidence.max(if reader.has_whitelist { DOUBTFUL } else { 0.0 });
            word.region = word
                .region
                .mapped(page.size().region(), covered)
                .intersect(line.region)
                .unwrap_or(line.region);
        }
        Ok(words)
    };
    let written = line.looks_written();
    let mut words = attempt(WAYS[0])?;
    if words.is_empty() || ((written || is_the_subject) && weakest(&words) < SURE) {
        let second = attempt(WAYS[1])?;
        if confidence(&second) > confidence(&words) {
            words = second;
        }
    }
    let is_offcut = |word: &Word| {
        word.text.chars().count() <= 2 && word.confidence < DOUBTFUL && touches_edge(word.region, ink)
    };
    if !words.iter().all(is_offcut) {
        words.retain(|word| !is_offcut(word));
    }
    for word in &mut words {
        if word.text == "|" && written && line.has_letter_standing_in(word.region) {
            word.text = "I".into();
        }
        // Tesseract offers both cases of a lone letter that has one shape, as in "Cc".
        if let (&[one, other], 1) = (word.text.as_bytes(), line.weight())
            && one != other
            && one.eq_ignore_ascii_case(&other)
        {
            (word.text, word.confidence) = (char::from(one).into(), word.confidence.max(SURE));
        }
    }
    // Any upright edge reads as one of these, and with confidence.
    let proves_text = |letter: char| letter.is_alphanumeric() && (is_the_subject || !"Il".contains(letter));
    let spelt = words.iter().any(|word| word.text.chars().any(proves_text));
    let least = match line.weight() {
        1 if is_the_subject => DOUBTFUL - 10.0,
        _ if is_the_subject => LEAST_CONFIDENCE,
        6.. if written => LEAST_CONFIDENCE + 15.0,
        _ if written => DOUBTFUL,
        _ => SURE,
    };
    Ok(if spelt && confidence(&words) >= least { words } else { Vec::new() })
}

fn weakest(words: &[Word]) -> f32 {
    words.iter().map(|word| word.confidence).fold(100.0, f32::min)
}

fn letters(words: &[Word]) -> usize {
    words.iter().map(|word| word.text.chars().count()).sum()
}

/// The mean over all letters.
fn confidence(words: &[Word]) -> f32 {
    let total: f32 = words.iter().map(|word| word.confidence * word.text.chars().count() as f32).sum();
    total / letters(words).max(1) as f32
}
