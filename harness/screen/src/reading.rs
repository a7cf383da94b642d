//! Reads a screen's text, and after that only what has changed.

use tenfoot_core::{Image, Region, Result, View};
use tenfoot_vision::ocr::{self, OcrParameters, Phrase, Word};

use crate::changes::{changed_cells, merged, patches};
use crate::label::{self, Fit};

/// Room around a change for the rest of its line, across and down.
const MARGIN: (i32, i32) = (32, 12);
/// Past this share of the picture, it is all read again.
const MOST_CHANGED: f32 = 0.6;

#[derive(Default)]
pub struct Reader {
    /// Each part is as it was when it was last read, so that a slow fade adds up.
    read: Option<Image>,
    phrases: Vec<Phrase>,
}

impl Reader {
    pub fn read(&mut self, picture: View, parameters: &OcrParameters) -> Result<&[Phrase]> {
        let whole = picture.size().region();
        let mut read = self.read.take().filter(|read| read.size() == picture.size());
        let areas = read.as_ref().map(|read| self.areas(read.view(), picture)).transpose()?;
        let areas = areas.unwrap_or_else(|| vec![whole]);
        self.phrases.retain(|phrase| whole.contains(phrase.region));
        let kept = read.get_or_insert_with(|| Image::black(picture.size(), 3));
        for area in areas {
            let (area, mut found) = self.read_whole_lines(picture, area, parameters)?;
            let earlier: Vec<_> =
                self.phrases.extract_if(.., |phrase| area.contains(phrase.region)).collect();
            found.iter_mut().for_each(|phrase| keep_surer_words(phrase, &earlier));
            self.phrases.extend(found);
            let columns = 3 * area.x as usize..3 * area.right() as usize;
            for (y, row) in kept.rows_mut().enumerate().skip(area.y as usize).take(area.height as usize) {
                row[columns.clone()].copy_from_slice(&picture.row(y)[columns.clone()]);
            }
        }
        self.read = read;
        Ok(&self.phrases)
    }

    /// The phrases in an area, which is grown if one in its middle runs out of it.
    fn read_whole_lines(
        &self,
        picture: View,
        mut area: Region,
        parameters: &OcrParameters,
    ) -> Result<(Region, Vec<Phrase>)> {
        let (whole, middle) = (picture.size().region(), area.dilate(-MARGIN.1));
        for is_last in [false, false, true] {
            let outside = |phrase: &Phrase| {
                let others = self
                    .phrases
                    .iter()
                    .map(|other| other.region)
                    .filter(|other| !area.contains(*other) && other.intersect(phrase.region).is_some());
                let edge = phrase
                    .region
                    .dilate(2)
                    .intersect(whole)
                    .filter(|with_margin| !area.contains(*with_margin));
                others.chain(edge).reduce(Region::union)
            };
            let (found, cut): (Vec<_>, Vec<_>) = ocr::phrases(picture, area, parameters)?
                .into_iter()
                .partition(|phrase| outside(phrase).is_none());
            // The rest are parts of things that did not change.
            let lost = cut.iter().filter(|phrase| {
                middle.holds(phrase.region.centre()) && phrase.words.iter().any(|word| word.text.len() >= 3)
            });
            match lost
                .filter_map(outside)
                .reduce(Region::union)
                .and_then(|beyond| roomy(beyond).union(area).intersect(whole))
            {
                Some(larger) if !is_last => area = larger,
                _ => return Ok((area, found)),
            }
        }
        Ok((area, Vec::new()))
    }

    /// What has changed, grown so that it cuts through no text.
    fn areas(&self, before: View, after: View) -> Result<Vec<Region>> {
        let whole = after.size().region();
        let changes = patches(&changed_cells(before, after))?;
        let touched = self.phrases.iter().map(|phrase| phrase.region);
        let touched =
            touched.filter(|at| changes.iter().any(|change| roomy(*change).intersect(*at).is_some()));
        let areas = merged(
            touched.chain(changes.iter().copied()).filter_map(|at| roomy(at).intersect(whole)).collect(),
        );
        // A neighbour that is inside an area is read again, so it needs its margin too.
        let inside =
            self.phrases.iter().filter(|phrase| areas.iter().any(|area| area.contains(phrase.region)));
        let margins = inside.filter_map(|phrase| phrase.region.dilate(6).intersect(whole));
        let areas = merged(margins.chain(areas.iter().copied()).collect());
        let share =
            areas.iter().map(|area| area.size().area()).sum::<usize>() as f32 / whole.size().area() as f32;
        Ok(if share > MOST_CHANGED { vec![whole] } else { areas })
    }
}

fn roomy(at: Region) -> Region {
    Region::new(at.x - MARGIN.0, at.y - MARGIN.1, at.width + 2 * MARGIN.0, at.height + 2 * MARGIN.1)
}

/// A highlight can make a word harder to read than it was a moment ago, in the same place.
fn keep_surer_words(phrase: &mut Phrase, earlier: &[Phrase]) {
    const SURE: f32 = 90.0;
    for word in phrase.words.iter_mut().filter(|word| word.confidence < SURE) {
        let is_surer = |old: &&Word| {
            let in_place =
                old.region.dilate(3).contains(word.region) && word.region.dilate(3).contains(old.region);
            in_place
                && old.confidence > word.confidence
                && label::fit(&word.text, &old.text).is_some_and(|fit| fit > Fit::Exact)
        };
        if let Some(old) = earlier.iter().flat_map(|old| &old.words).find(is_surer) {
            (word.text, word.confidence) = (old.text.clone(), old.confidence);
        }
    }
}
