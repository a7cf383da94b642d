//! Runs of text, with their size and colours.

use tenfoot_core::{Region, View};
use tenfoot_vision::ocr::{Phrase, Word};

use crate::color::{Color, median};
use crate::keyboard::is_written;

/// Gaps, in sizes of the font: one that is always between two items, and one that is if its neighbours are smaller.
const WIDE_GAP: f32 = 0.9;
const ODD_GAP: f32 = 0.58;
const OTHER_INK: f32 = 80.0;
/// One or two characters that are read with less confidence are an icon.
const SURE: f32 = 75.0;

#[derive(Debug, Clone)]
pub struct Text {
    pub words: String,
    pub region: Region,
    /// Of the least certain word, from 0 to 100.
    pub confidence: f32,
    /// The height of an em, in pixels.
    pub font: f32,
    pub ink: Color,
    pub paper: Color,
}

impl Text {
    pub fn of(picture: View, words: &[Word]) -> Option<Self> {
        let region = extent(words)?;
        let paper = Color::around(picture, region.dilate(3));
        let (words, confidence) = (spelled(words), weakest(words));
        Some(Self {
            font: font(&words, region.height),
            ink: Color::of_ink(picture, region, paper),
            words,
            confidence,
            region,
            paper,
        })
    }

    /// Icons and details of pictures are read as a sign or two.
    pub fn is_credible(&self, picture: View) -> bool {
        match self.words.chars().collect::<Vec<_>>()[..] {
            _ if self.font > 44.0
                && (self.confidence < 88.0 || self.letters() <= 3)
                && !self.words.contains(char::is_numeric) =>
            {
                false
            }
            [only] => {
                self.confidence >= SURE
                    && only.is_alphanumeric()
                    && self.font >= 12.0
                    && is_written(picture, self.region, only)
            }
            _ => {
                self.letters() > 2
                    || (self.letters() > 0 && self.confidence >= SURE)
                    || self.words.contains(['#', '@'])
            }
        }
    }

    pub fn letters(&self) -> usize {
        self.words.chars().filter(|c| c.is_alphanumeric()).count()
    }

    pub fn contrast(&self) -> f32 {
        self.ink.distance(self.paper)
    }

    pub fn is_like(&self, other: &Self, within: f32) -> bool {
        self.font.max(other.font) <= within * self.font.min(other.font)
    }

    /// Whether `next` is the following line of the same paragraph.
    pub fn runs_on_to(&self, next: &Self) -> bool {
        let (above, below) = (self.region, next.region);
        let aligned = (above.x - below.x).abs() <= 4 || (above.centre().0 - below.centre().0).abs() <= 8;
        let pitch = (below.bottom() as f32 - descent(&next.words) * next.font)
            - (above.bottom() as f32 - descent(self.last_line()) * self.font);
        aligned
            && self.is_like(next, 1.2)
            && (0.8 * self.font..=1.45 * self.font).contains(&pitch)
            && self.ink.distance(next.ink) < 40.0
            && self.paper.distance(next.paper) < 25.0
    }

    fn last_line(&self) -> &str {
        self.words.rsplit('\n').next().unwrap_or_default()
    }
}

fn descent(text: &str) -> f32 {
    if text.contains(|c| "gjpqy()[]{}@_|".contains(c)) { 0.21 } else { 0.0 }
}

fn font(text: &str, height: i32) -> f32 {
    let is_tall = text.contains(|c: char| !"acegmnopqrsuvwxyz .,:;-_=~".contains(c));
    height as f32 / (if is_tall { 0.75 } else { 0.55 } + descent(text))
}

fn spelled(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Splits phrases at gaps and changes of colour, and joins the lines of paragraphs with newlines.
pub fn texts(picture: View, phrases: &[Phrase], read_again: &dyn Fn(Region) -> Vec<Word>) -> Vec<Text> {
    let mut lines: Vec<_> = phrases.iter().flat_map(|phrase| split(picture, phrase, read_again)).collect();
    lines.retain(|text| text.is_credible(picture));
    lines.sort_by_key(|text| (text.region.y, text.region.x));
    let mut texts: Vec<Text> = Vec::new();
    for line in lines {
        match texts.iter_mut().rev().find(|text| text.letters() > 2 && text.runs_on_to(&line)) {
            Some(text) => {
                text.words = format!("{}\n{}", text.words, line.words);
                (text.region, text.confidence) =
                    (text.region.union(line.region), text.confidence.min(line.confidence));
            }
            None => texts.push(line),
        }
    }
    texts
}

fn split(picture: View, phrase: &Phrase, read_again: &dyn Fn(Region) -> Vec<Word>) -> Vec<Text> {
    let mut words = measured(picture, phrase.region, &phrase.words);
    let (mut from, mut to) = (0, words.len());
    while to - from > 1 && is_icon(picture, &words[from], &words[from + 1..to]) {
        from += 1;
    }
    while to - from > 1 && is_icon(picture, &words[to - 1], &words[from..to - 1]) {
        to -= 1;
    }
    if to - from < words.len() {
        words = words[from..to].to_vec();
        // The icon upset the scale that the line was read at.
        let again = extent(&words).map(|line| measured(picture, line, &read_again(line.dilate(4))));
        words = again.filter(|again| weakest(again) >= weakest(&words)).unwrap_or(words);
    }
    let Some(line) = extent(&words) else { return Vec::new() };
    let em = font(&spelled(&words), line.height);
    let gap = |a: &Word, b: &Word| (b.region.x - a.region.right()) as f32 / em;
    let usual_gap = median(words.windows(2).map(|pair| gap(&pair[0], &pair[1]))).unwrap_or(0.0);
    let paper = Color::around(picture, line.dilate(3));
    let ink = |word: &Word| Color::of_ink(picture, word.region, paper);
    let is_word = |word: &Word| word.text.contains(char::is_alphanumeric);
    let together = |a: &Word, b: &Word| {
        let apart = gap(a, b) > WIDE_GAP || gap(a, b) > ODD_GAP.max(1.45 * usual_gap);
        !(apart || (is_word(a) && is_word(b) && ink(a).distance(ink(b)) > OTHER_INK))
    };
    words.chunk_by(together).filter_map(|words| Text::of(picture, words)).collect()
}

fn extent(words: &[Word]) -> Option<Region> {
    words.iter().map(|word| word.region).reduce(Region::union)
}

fn weakest(words: &[Word]) -> f32 {
    words.iter().map(|word| word.confidence).reduce(f32::min).unwrap_or(0.0)
}

/// An icon or an arrow beside a label is read as a short word that does not fit in with the rest.
fn is_icon(picture: View, word: &Word, rest: &[Word]) -> bool {
    let (Some(line), at, length) = (extent(rest), word.region, word.text.chars().count()) else {
        return false;
    };
    let em = font(&spelled(rest), line.height);
    let gap = (line.x - at.right()).max(at.x - line.right()) as f32;
    let too_large = font(&word.text, at.height) > 1.22 * em || at.width as f32 > 1.05 * em * length as f32;
    let on_other_paper =
        Color::around(picture, at.dilate(3)).distance(Color::around(picture, line.dilate(3))) > 30.0;
    let is_a_sign =
        !word.text.contains(char::is_alphanumeric) && !word.text.contains(['?', '!', '+', '%', '.']);
    let stands_apart = gap > 0.35 * em && (too_large || on_other_paper);
    if length <= 2 {
        word.confidence < 45.0 || is_a_sign || stands_apart
    } else {
        word.confidence < 60.0 && stands_apart
    }
}

/// An OCR engine's boxes are rough. This parts the words at the widest gaps, and fits each to its ink.
pub fn measured(picture: View, line: Region, words: &[Word]) -> Vec<Word> {
    let paper_at = |x: i32| {
        Color::median(
            [-3, -2, line.height + 1, line.height + 2].map(|down| Color::at(picture, x, line.y + down)),
        )
    };
    let paper = Color::around(picture, line.dilate(3));
    let least = Color::of_ink(picture, line, paper).distance(paper) * 0.42;
    let rows_at = |x: i32| {
        let paper = paper_at(x);
        let inked = |y: &i32| Color::at(picture, x, *y).distance(paper) > least;
        Some(Region::from_extents(
            x,
            (line.y..line.bottom()).find(inked)?,
            x + 1,
            (line.y..line.bottom()).rfind(inked)? + 1,
        ))
    };
    let columns: Vec<_> = (line.x..line.right()).map(rows_at).collect();
    let column = |x: i32| (x - line.x).clamp(0, line.width) as usize;
    let parting = |pair: &[Word]| {
        let (from, to) = (column(pair[0].region.centre().0), column(pair[1].region.centre().0));
        let mut start = from;
        let runs = columns[from..to.max(from)].chunk_by(|a, b| a.is_some() == b.is_some()).map(|run| {
            start += run.len();
            (if run[0].is_none() { run.len() } else { 0 }, start)
        });
        runs.max().map_or(from, |(_, end)| end)
    };
    let partings: Vec<_> =
        [0].into_iter().chain(words.windows(2).map(parting)).chain([columns.len()]).collect();
    let fitted = |(word, span): (&Word, &[usize])| {
        let inked = columns[span[0]..span[1].max(span[0])].iter().flatten().copied().reduce(Region::union);
        Word { region: inked.unwrap_or(word.region), ..word.clone() }
    };
    words.iter().zip(partings.windows(2)).map(fitted).collect()
}
