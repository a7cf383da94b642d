//! The box around a frame's changes, from looking at as few pixels as will settle it.
//!
//! Pixels are marked 64 to a word, and a word is only worked out when it is asked for. The box is found by
//! closing in from each side, so nothing inside it is ever looked at.

use tenfoot_core::{Region, Size};

pub const WORD: usize = 64;

pub struct Marks<F> {
    size: Size,
    across: usize,
    words: Vec<Option<u64>>,
    /// Marks the pixels of a row from the given x on, up to `WORD` of them; bit 0 is the first.
    mark: F,
}

impl<F: FnMut(usize, usize) -> u64> Marks<F> {
    #[inline(always)]
    pub fn new(size: Size, mark: F) -> Self {
        let across = size.width.div_ceil(WORD);
        Self { size, across, words: vec![None; across * size.height], mark }
    }

    /// The bits of a word that are inside the picture.
    #[inline(always)]
    fn inside(&self, index: usize) -> u64 {
        u64::MAX >> (WORD - (self.size.width - index * WORD).min(WORD))
    }

    /// Beyond the picture everything counts as marked, as it does in OpenCV's erosion.
    #[inline(always)]
    fn word(&mut self, index: usize, y: usize) -> u64 {
        if index >= self.across || y >= self.size.height {
            return u64::MAX;
        }
        let outside = !self.inside(index);
        match &mut self.words[y * self.across + index] {
            Some(word) => *word,
            unknown => *unknown.insert((self.mark)(index * WORD, y) | outside),
        }
    }

    /// The marks that count: all, or with `erode` only those whose four neighbours are marked too.
    #[inline(always)]
    fn counted(&mut self, index: usize, y: usize, erode: bool) -> u64 {
        let (mut left, mut word) = (self.inside(index), 0);
        // One loop, so that the marking is inlined once; it stops as soon as nothing is left. A mark that
        // counts needs the rows above and below, so asking every third row first spares the other two.
        let third = (index, y - y % 3 + 1);
        let neighbours = [
            third,
            (index, y),
            (index.wrapping_sub(1), y),
            (index + 1, y),
            (index, y.wrapping_sub(1)),
            (index, y + 1),
        ];
        for turn in if erode { 0..6 } else { 1..2 } {
            let other = self.word(neighbours[turn].0, neighbours[turn].1);
            left &= match turn {
                1 => std::mem::replace(&mut word, other) | other,
                2 => word << 1 | other >> 63,
                3 => word >> 1 | other << 63,
                _ => other,
            };
            if left == 0 {
                break;
            }
        }
        left
    }

    /// With `erode`, this is the box around the marks after an opening with the 3x3 cross.
    #[inline(always)]
    pub fn bounding_box(&mut self, erode: bool) -> Option<Region> {
        // `quiet` is a group of three rows in whose middle one nothing is marked.
        let (mut found, mut quiet) = (None::<Region>, None);
        // Down to the first mark, up to the last, and then the rows between, but only beside the box so far.
        let (mut top, mut bottom, mut stage) = (0, self.size.height, 0);
        while top < bottom {
            let y = if stage == 1 { bottom - 1 } else { top };
            (top, bottom) = if stage == 1 { (top, y) } else { (y + 1, bottom) };
            let known = found
                .filter(|_| stage == 2)
                .map_or(0..0, |found| (found.x as usize).div_ceil(WORD)..found.right() as usize / WORD);
            if erode && quiet == Some(y / 3) {
                continue;
            }
            let mut any = false;
            for index in (0..self.across).filter(|index| !known.contains(index)) {
                let marks = self.counted(index, y, erode);
                if marks != 0 {
                    let (left, right) = (marks.trailing_zeros() as i32, marks.bit_width() as i32);
                    let these =
                        Region::from_extents(left, 0, right, 1).translate((index * WORD) as i32, y as i32);
                    (found, any) = (Some(found.map_or(these, |found| found.union(these))), true);
                }
            }
            stage = (stage + usize::from(any)).min(2);
            let third =
                self.words.get((y - y % 3 + 1) * self.across..).unwrap_or_default().iter().take(self.across);
            let is_quiet = |(index, word): (usize, &Option<u64>)| {
                known.contains(&index) || word.is_some_and(|word| word & self.inside(index) == 0)
            };
            quiet = (third.len() > 0 && third.enumerate().all(is_quiet)).then_some(y / 3);
        }
        found?.dilate(i32::from(erode)).intersect(self.size.region())
    }
}

/// Packs bytes that are 0 or 1 into bits.
#[inline(always)]
pub fn pack(marks: &[u8; WORD]) -> u64 {
    let eights = marks.as_chunks::<8>().0.iter().enumerate();
    eights.fold(0, |word, (index, eight)| {
        word | (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) << (8 * index)
    })
}

/// Whether any pair of bytes differs by `limit` or more.
#[inline(always)]
pub fn any_apart(a: &[u8], b: &[u8], limit: u8) -> bool {
    let ((whole_a, rest_a), (whole_b, rest_b)) = (a.as_chunks::<64>(), b.as_chunks::<64>());
    let mut most = [0u8; 64];
    for (a, b) in whole_a.iter().zip(whole_b) {
        (0..64).for_each(|i| most[i] = most[i].max(a[i].max(b[i]) - a[i].min(b[i])));
    }
    most.iter().fold(false, |any, &most| any | (most >= limit))
        || rest_a.iter().zip(rest_b).any(|(a, b)| a.abs_diff(*b) >= limit)
}
