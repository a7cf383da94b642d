//! Puts text and boxes together into the things that a viewer would point at.

use tenfoot_core::Region;

use crate::color::Color;
use crate::shapes::Shape;
use crate::text::Text;

/// Shares of the screen: no control is larger than the first, nor than the second if it holds a button.
const LARGEST_CONTROL: f32 = 0.2;
const LARGEST_CARD: f32 = 0.11;
const MOST_TEXTS: usize = 7;

#[derive(Debug, Clone)]
pub struct Element {
    /// Its box, or else its text's.
    pub region: Region,
    pub shape: Option<Shape>,
    pub label: Option<Text>,
    /// What else it says, such as a setting's value.
    pub details: Vec<Text>,
}

impl Element {
    pub fn text(&self) -> String {
        self.label.as_ref().map_or_default(|label| label.words.replace('\n', " "))
    }

    pub fn all_text(&self) -> String {
        let words = self.label.iter().chain(&self.details).flat_map(|text| text.words.split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }

    pub fn fill(&self) -> Option<Color> {
        self.shape.as_ref().and_then(|shape| shape.fill)
    }

    /// The colour behind its label.
    pub fn background(&self) -> Option<Color> {
        let paper = self.label.as_ref().map(|label| label.paper);
        // A tile's fill may be that of its picture.
        let is_captioned = self.is_tall()
            && self.region.contains(self.anchor())
            && self.anchor().y > self.region.bottom() - self.region.height / 3
            && self.fill().zip(paper).is_some_and(|(fill, paper)| fill.distance(paper) > 24.0);
        self.fill().filter(|_| !is_captioned).or(paper)
    }

    /// Whether it is a paragraph, which no key leads to.
    pub fn is_prose(&self) -> bool {
        self.shape.is_none()
            && self.label.as_ref().is_some_and(|label| label.words.contains('\n') && label.words.len() > 60)
    }

    /// Whether it is a row of a list, as wide as the list.
    pub fn is_a_bar(&self) -> bool {
        self.shape.is_some() && self.region.width > 6 * self.region.height
    }

    /// Whether its label is drawn as another's is, as those of one menu are.
    pub fn looks_like(&self, other: &Self) -> bool {
        let labels = self.label.as_ref().zip(other.label.as_ref());
        labels.is_none_or(|(own, other)| own.is_like(other, 1.15) && own.ink.distance(other.ink) < 50.0)
    }

    /// Whether its label is words that were read with confidence.
    pub fn is_legible(&self) -> bool {
        self.label.as_ref().is_some_and(|label| label.confidence >= 70.0 && label.letters() >= 2)
    }

    /// Where its label is, or else where it is.
    pub fn anchor(&self) -> Region {
        self.label.as_ref().map_or(self.region, |label| label.region)
    }

    /// Whether it is a tile rather than a button or a row.
    pub fn is_tall(&self) -> bool {
        let (font, height) = (self.label.as_ref().map_or(20.0, |label| label.font), self.region.height);
        let has_large_letters = height >= 72 && font > 32.0;
        self.shape.is_some()
            && !self.is_a_bar()
            && (height as f32 > 3.6 * font.min(24.0) || has_large_letters)
    }
}

/// `shapes` come smallest first. Elements come in reading order.
pub fn assemble(mut texts: Vec<Text>, shapes: &[Shape], whole: Region) -> Vec<Element> {
    // The hole in a large letter is no box.
    let in_a_letter = |shape: &Shape| {
        texts.iter().any(|text| text.letters() > 2 && text.region.dilate(2).contains(shape.region))
    };
    let shapes: Vec<_> = shapes.iter().filter(|shape| !in_a_letter(shape)).collect();
    let mut elements: Vec<Element> = Vec::new();
    for shape in shapes {
        let holds = |region: Region| shape.region.dilate(2).contains(region);
        let own = texts.iter().filter(|text| holds(text.region)).count();
        let children: Vec<_> = elements.iter().filter(|child| holds(child.region)).collect();
        if is_panel(shape, own, &children, texts.iter().filter(|text| holds(text.region)), whole) {
            continue;
        }
        let mut inside: Vec<_> = texts.extract_if(.., |text| holds(text.region)).collect();
        for child in elements.extract_if(.., |child| holds(child.region)) {
            inside.extend(child.label.into_iter().chain(child.details));
        }
        let label = label_among(&inside, shape).map(|index| inside.remove(index));
        inside.sort_by_key(|text| (text.region.x, text.region.y));
        elements.push(Element { region: shape.region, shape: Some(shape.clone()), label, details: inside });
    }
    join_icons(&mut elements);
    let boxes: Vec<_> = elements.iter().map(|element| element.region).collect();
    for tile in elements.iter_mut().filter(|element| element.region.height >= 60 && element.is_tall()) {
        // A label on a plain strip is the tile's own, while words in a picture are not.
        let is_captioned = |label: &Text| {
            let is_plain = tile.fill().is_some()
                || (label.confidence >= 80.0
                    && label.letters() > 4
                    && label.font < 30.0
                    && 3 * label.region.width > tile.region.width);
            is_plain && label.region.centre().1 > tile.region.bottom() - tile.region.height / 4
        };
        let caption = texts.iter().position(|text| is_caption(text, tile.region, &boxes));
        if let Some(index) = caption.filter(|_| !tile.label.as_ref().is_some_and(is_captioned)) {
            tile.details.extend(tile.label.replace(texts.remove(index)));
        }
    }
    let alone =
        |text: Text| Element { region: text.region, shape: None, label: Some(text), details: Vec::new() };
    elements.extend(texts.into_iter().map(alone));
    elements.sort_by_key(|element| (element.region.y, element.region.x));
    elements
}

/// A row's icon may have a box of its own, right against the label's.
fn join_icons(elements: &mut Vec<Element>) {
    let is_icon_of = |icon: &Element, row: &Element| {
        let (at, beside) = (icon.region, row.region);
        let level = (at.y - beside.y).abs() <= 2
            && (at.height - beside.height).abs() <= 3
            && 2 * at.width < 3 * at.height;
        level
            && (at.right() - beside.x).abs() <= 2
            && icon.label.is_none()
            && row.label.is_some()
            && beside.width > 2 * at.width
    };
    for icon in (0..elements.len()).rev() {
        if let Some(row) = elements.iter().position(|row| is_icon_of(&elements[icon], row)) {
            elements[row].region = elements[row].region.union(elements[icon].region);
            elements.remove(icon);
        }
    }
}

/// Whether a box holds several things, rather than being one.
fn is_panel<'a>(
    shape: &Shape,
    own_texts: usize,
    children: &[&Element],
    texts: impl Iterator<Item = &'a Text> + Clone,
    whole: Region,
) -> bool {
    let share = shape.region.size().area() as f32 / whole.size().area() as f32;
    let labelled = children
        .iter()
        .filter(|child| {
            child.fill().is_some() && child.label.as_ref().is_some_and(|label| label.letters() > 1)
        })
        .count();
    let large = children.iter().filter(|child| child.region.height >= 60 && child.region.width >= 60);
    let is_row_of_tiles =
        large.count() >= 3 && shape.fill.is_some() && shape.region.width > 3 * shape.region.height;
    // Several labels of one size, side by side or one below the other, are a menu.
    let alike =
        |text: &Text| texts.clone().filter(|other| other.letters() > 1 && other.is_like(text, 1.15)).count();
    let most_alike = texts.clone().map(alike).max().unwrap_or(0);
    let has_button = children.iter().any(|child| child.fill().is_some() && child.label.is_some());
    let is_plain = shape.fill.is_some() || shape.region.height < 100;
    let is_menu = is_plain
        && (most_alike + labelled >= 4
            || (most_alike >= 3 && shape.region.height > 110)
            || (has_button && most_alike >= 2));
    let font = texts.clone().map(|text| text.font).fold(0.0, f32::max);
    let is_a_gap = shape.fill.is_some()
        && !shape.is_closed
        && shape.region.height as f32 > 3.0 * font
        && shape.region.width > 120;
    share > LARGEST_CONTROL
        || own_texts > MOST_TEXTS
        || is_menu
        || is_a_gap
        || is_row_of_tiles
        || labelled >= 2
        || (labelled >= 1 && own_texts >= 1 && share > LARGEST_CARD)
}

/// A row's label is its first text, and a tile's is its most substantial.
fn label_among(texts: &[Text], shape: &Shape) -> Option<usize> {
    let weight = |text: &Text| {
        let is_on_the_fill = shape.fill.is_some_and(|fill| fill.distance(text.paper) < 20.0);
        text.font.min(30.0)
            * text.letters().min(8) as f32
            * (text.confidence + 20.0)
            * if is_on_the_fill { 2.0 } else { 1.0 }
    };
    let (_, main) = texts.iter().enumerate().max_by(|a, b| weight(a.1).total_cmp(&weight(b.1)))?;
    let could_be = |text: &Text| {
        let level = (text.region.centre().1 - main.region.centre().1).abs() as f32 <= 0.5 * main.font;
        let heads = text.region.y < main.region.y
            && (text.region.x - main.region.x).abs() <= 6
            && text.font >= 0.95 * main.font;
        ((level && text.is_like(main, if shape.region.width > 6 * shape.region.height { 1.5 } else { 1.25 }))
            || heads)
            && text.letters() >= main.letters().min(2)
            && 3.0 * weight(text) >= weight(main).min(9000.0)
    };
    let candidates = texts.iter().enumerate().filter(|(_, text)| std::ptr::eq(*text, main) || could_be(text));
    candidates.min_by_key(|(_, text)| text.region.x + text.region.y).map(|(index, _)| index)
}

fn is_caption(text: &Text, tile: Region, boxes: &[Region]) -> bool {
    let (at, gap) = (text.region, (text.region.y - tile.bottom()) as f32);
    let aligned = (at.centre().0 - tile.centre().0).abs() <= 8 || (at.x - tile.x).abs() <= 14;
    // What is nearer to the box below it is that one's heading.
    let heads = |other: &Region| {
        (0..gap as i32 + 2).contains(&(other.y - at.bottom()))
            && (other.x..other.right()).contains(&(at.x + 8))
    };
    !boxes.iter().any(heads)
        && aligned
        && at.width <= tile.width + 24
        && (-2.0..=1.15 * text.font).contains(&gap)
        && text.letters() > 1
}
