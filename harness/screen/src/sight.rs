//! One frame, taken apart.

use std::sync::Arc;

use tenfoot_core::{Image, Region, Result, Size, View};
use tenfoot_vision::ocr::{self, OcrParameters, Phrase, Word};
use tenfoot_vision::resize;

use crate::edges::edge_strength;
use crate::element::{self, Element};
use crate::focus::{self, Cue};
use crate::keyboard::{self, Keyboard};
use crate::layout::Layout;
use crate::reading::Reader;
use crate::shapes::Shape;
use crate::text::Text;
use crate::{layer, shapes, text};

/// Every size in this crate is in pixels of a screen this large.
const WORKING_SIZE: Size = Size::new(1280, 720);
const MOST_ELEMENTS: usize = 400;
const BLACK: u8 = 24;

pub struct Sight {
    /// The frame at the working size, which all regions here refer to.
    pub picture: Arc<Image>,
    frame_size: Size,
    /// Those of the top layer, in reading order.
    pub elements: Vec<Element>,
    pub layout: Layout,
    pub dialog: Option<Region>,
    /// The element that heads the dialog, or else the screen.
    pub title: Option<usize>,
    pub keyboard: Option<Keyboard>,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) cues: Vec<Vec<Cue>>,
    strongest_contrast: f32,
}

/// A BGR frame at the working size. A small part of a screen stays as it is.
pub fn at_working_size(frame: Arc<Image>) -> Result<Arc<Image>> {
    let Size { width, height } = frame.size();
    let scale = (WORKING_SIZE.width as f32 / width as f32).min(WORKING_SIZE.height as f32 / height as f32);
    let is_a_screen = width >= 640 && (1.2..1.9).contains(&(width as f32 / height as f32));
    if scale == 1.0 || (scale > 1.0 && !is_a_screen) {
        return Ok(frame);
    }
    let scaled = |length: usize| ((length as f32 * scale).round() as usize).max(1);
    resize(frame.view(), Size::new(scaled(width), scaled(height))).map(Arc::new)
}

/// Looks at one frame after another, and reads only what has changed.
pub struct Eyes {
    reader: Reader,
    parameters: OcrParameters,
}

impl Eyes {
    pub fn new(parameters: OcrParameters) -> Self {
        Self { reader: Reader::default(), parameters }
    }

    /// `frame` is BGR.
    pub fn see(&mut self, frame: Arc<Image>) -> Result<Sight> {
        let (frame_size, picture) = (frame.size(), at_working_size(frame)?);
        let view = picture.view();
        let find_shapes = || {
            let edges = edge_strength(view);
            let shapes = shapes::find(view, edges.view())?;
            Ok((keyboard::find(view, edges.view(), &shapes)?, shapes, edges))
        };
        let (phrases, found): (_, Result<_>) = std::thread::scope(|threads| {
            let found = threads.spawn(find_shapes);
            (
                self.reader.read(view, &self.parameters),
                found.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        let (phrases, (keyboard, mut shapes, edges)) = (phrases?, found?);
        let one_line = OcrParameters { mode: 7, ..self.parameters.clone() };
        let read_again =
            |region| ocr::read(view, Some(region), &one_line).map_or_default(|reading| reading.words);
        let mut texts = text::texts(view, phrases, &read_again);
        let (keyboard, keys) = keyboard.unzip();
        let keys = keys.unwrap_or_default();
        texts.retain(|text| keys.iter().all(|key| key.region.intersect(text.region).is_none()));
        texts.retain(|text| !is_part_of_a_picture(text, &shapes));
        texts.extend(keys.iter().cloned());
        add_missed_boxes(view, edges.view(), &texts, &mut shapes);
        // Keys that touch can pass for one box.
        let keys_in =
            |shape: &Shape| keys.iter().filter(|key| shape.region.holds(key.region.centre())).count();
        shapes.retain(|shape| !(2..=6).contains(&keys_in(shape)));
        reread(view, &shapes, keyboard.as_ref(), &mut texts, &read_again);
        let dialog = layer::dialog(view, &texts, &shapes);
        if let Some(dialog) = dialog {
            texts.retain(|text| dialog.dilate(2).contains(text.region));
            shapes.retain(|shape| {
                dialog.dilate(4).contains(shape.region) && !shape.region.dilate(24).contains(dialog)
            });
        }
        let strongest_contrast =
            texts.iter().filter(|text| text.letters() > 1).map(Text::contrast).fold(0.0, f32::max);
        let keyboard =
            keyboard.filter(|keyboard| dialog.is_none_or(|dialog| dialog.contains(keyboard.region)));
        let mut elements = element::assemble(texts, &shapes, view.size().region());
        elements.truncate(MOST_ELEMENTS);
        let layout = Layout::of(&elements);
        let mut sight = Sight {
            picture,
            frame_size,
            elements,
            layout,
            dialog,
            title: None,
            keyboard,
            shapes,
            cues: Vec::new(),
            strongest_contrast,
        };
        sight.title = sight.find_title();
        sight.cues = focus::cues(&sight);
        Ok(sight)
    }
}

/// Fences and skylines are read as words too, though without confidence.
fn is_part_of_a_picture(text: &Text, shapes: &[Shape]) -> bool {
    let innermost = shapes.iter().find(|shape| shape.region.dilate(3).contains(text.region));
    text.confidence < 62.0
        && !text.words.contains([' ', '\n'])
        && innermost.is_some_and(|shape| shape.fill.is_none())
}

fn add_missed_boxes(picture: View, edges: View, texts: &[Text], shapes: &mut Vec<Shape>) {
    for text in texts {
        let fits = |shape: &Shape| {
            let is_a_card = shape.is_closed && shape.region.width.max(shape.region.height) < 450;
            shape.region.contains(text.region)
                && (is_a_card || (shape.region.height - text.region.height) as f32 <= 4.6 * text.font)
        };
        if !shapes.iter().any(fits) {
            shapes.extend(Shape::behind(picture, edges, text));
        }
    }
    shapes.sort_by_key(|shape| shape.region.size().area());
}

/// A button's edge can spoil the finding of its label, and a keyboard's small words run into its letters. They are
/// read again by themselves.
fn reread(
    picture: View,
    shapes: &[Shape],
    keyboard: Option<&Keyboard>,
    texts: &mut Vec<Text>,
    read: &dyn Fn(Region) -> Vec<Word>,
) {
    const MOST: usize = 6;
    let is_a_button = |shape: &&Shape| {
        let (at, widest) = (shape.region, if shape.outline.is_some() { 1200 } else { 420 });
        shape.fill.is_some()
            && shape.is_closed
            && (22..=80).contains(&at.height)
            && (at.height * 4 / 3..=widest).contains(&at.width)
    };
    let buttons = shapes.iter().filter(is_a_button);
    let inset =
        |button: &Shape| (button.region.height / 8).min(5) + if button.outline.is_some() { 4 } else { 0 };
    let buttons = buttons.map(|button| (button.region.dilate(-inset(button)), 80.0));
    let small_words =
        keyboard.into_iter().flat_map(|keyboard| &keyboard.words).map(|word| (word.dilate(3), 88.0));
    let is_unread = |&(at, sure): &(Region, f32)| {
        // A row's value may have been read without its label.
        let at = if at.width > 6 * at.height { Region { width: 2 * at.width / 3, ..at } } else { at };
        texts.iter().filter(|text| text.region.intersect(at).is_some()).all(|text| text.confidence < sure)
    };
    for (place, _) in small_words.chain(buttons).filter(is_unread).take(MOST).collect::<Vec<_>>() {
        let words = read(place);
        let line =
            words.iter().map(|word| word.region).reduce(Region::union).map(|region| Phrase { region, words });
        let mut again = text::texts(picture, line.as_slice(), read);
        again.retain(|again| again.confidence >= 60.0 && again.words.len() > 1);
        if !again.is_empty() {
            texts.retain(|text| text.region.intersect(place).is_none());
            texts.extend(again);
        }
    }
}

impl Sight {
    pub fn to_frame(&self, region: Region) -> Region {
        region.mapped(self.picture.size().region(), self.frame_size.region())
    }

    pub fn from_frame(&self, region: Region) -> Region {
        region.mapped(self.frame_size.region(), self.picture.size().region())
    }

    pub fn is_black(&self) -> bool {
        self.picture.data().iter().all(|&value| value <= BLACK)
    }

    /// Whether an element is greyed out, or lies behind something.
    pub fn is_faint(&self, index: usize) -> bool {
        self.elements[index]
            .label
            .as_ref()
            .is_some_and(|label| label.contrast() < 0.24 * self.strongest_contrast)
    }

    /// The largest words near the top that are no part of a menu.
    fn find_title(&self) -> Option<usize> {
        let area = self.dialog.unwrap_or(self.picture.size().region());
        let labelled = (0..self.elements.len()).filter(|&index| !self.is_faint(index));
        let labelled = labelled.filter_map(|index| Some((index, self.elements[index].label.as_ref()?)));
        let worded =
            labelled.filter(|(_, label)| label.words.chars().filter(|c| c.is_alphabetic()).count() >= 3);
        if self.dialog.is_some() {
            let is_a_button =
                |element: &Element| element.shape.is_some() && 5 * element.region.width < 3 * area.width;
            return worded
                .map(|(index, _)| index)
                .find(|&index| !is_a_button(&self.elements[index]))
                .filter(|_| self.elements.len() > 1);
        }
        let heads = |&(index, label): &(usize, &Text)| {
            let (element, at) = (&self.elements[index], label.region);
            let like_it = |direction| {
                let line = self
                    .layout
                    .line(index, direction)
                    .into_iter()
                    .filter_map(|other| self.elements[other].label.as_ref());
                line.filter(|other| other.is_like(label, 1.12)).count()
            };
            let is_unboxed = element.shape.is_none() || 10 * element.region.width > 9 * area.width;
            let in_a_menu = like_it(crate::Direction::Right) > 2 || like_it(crate::Direction::Down) > 2;
            at.y < area.height / 6
                && at.x < 3 * area.width / 5
                && is_unboxed
                && !in_a_menu
                && label.confidence >= 70.0
        };
        let prominence =
            |label: &Text| label.font - label.region.y as f32 / 20.0 - label.region.x as f32 / 100.0;
        worded
            .filter(heads)
            .max_by(|a, b| prominence(a.1).total_cmp(&prominence(b.1)))
            .map(|(index, _)| index)
    }
}
