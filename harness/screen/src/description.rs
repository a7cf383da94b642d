//! A screen as users, and models, are told of it.

use std::fmt::{self, Display};

use serde::Serialize;
use tenfoot_core::Region;
use utoipa::ToSchema;

/// The text form stays short, whatever is on screen.
const LONGEST_TEXT: usize = 200;
const MOST_ITEMS: usize = 90;

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Screen {
    pub kind: ScreenKind,
    /// The dialog's, if there is one.
    pub title: Option<String>,
    /// With a dialog, nothing behind it is described.
    pub dialog: Option<Dialog>,
    /// Null when it is not clear.
    pub focus: Option<Focused>,
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScreenKind {
    Interface,
    /// A picture with no text, such as video.
    Picture,
    Black,
    NoSignal,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Dialog {
    pub title: Option<String>,
    pub region: Region,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Item {
    /// Empty for an icon or a picture.
    pub text: String,
    /// What stands beside a label in its row.
    pub value: Option<String>,
    pub region: Region,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Focused {
    #[serde(flatten)]
    pub item: Item,
    /// Whether its look has been learned, rather than guessed from this frame.
    pub confirmed: bool,
}

#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Group {
    pub kind: GroupKind,
    /// A menu has one item in each.
    pub rows: Vec<Vec<Item>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum GroupKind {
    Menu,
    Row,
    Grid,
    Keyboard,
    Text,
}

/// Quoted, so that nothing on the screen can pass for part of the description.
fn quoted(text: &str) -> String {
    let cut: String = text.chars().take(LONGEST_TEXT).collect();
    format!("{:?}", if cut.len() < text.len() { cut + "…" } else { cut })
}

impl Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.text.as_str() {
            "" => write!(f, "(no text at {},{})", self.region.centre().0, self.region.centre().1)?,
            text => f.write_str(&quoted(text))?,
        }
        self.value.iter().try_for_each(|value| write!(f, " = {}", quoted(value)))
    }
}

impl Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            ScreenKind::NoSignal => return f.write_str("The box sends no signal."),
            ScreenKind::Black => return f.write_str("The screen is black."),
            ScreenKind::Picture => return f.write_str("The screen shows video or a picture, with no text."),
            ScreenKind::Interface => {}
        }
        let title = self.title.as_deref().map_or("(no title)".into(), quoted);
        writeln!(f, "{}: {title}", if self.dialog.is_some() { "Dialog" } else { "Screen" })?;
        match &self.focus {
            Some(focus) => {
                write!(f, "Focus: {}{}", focus.item, if focus.confirmed { "" } else { " (a guess)" })?
            }
            None => f.write_str("Focus: not clear")?,
        }
        let (mut shown, mut previous) = (0, None);
        for group in &self.groups {
            if shown >= MOST_ITEMS {
                return f.write_str("\n(and more)");
            }
            let item = |item: &Item| match (
                self.focus.as_ref().is_some_and(|focus| focus.item == *item),
                item.text.is_empty(),
            ) {
                (true, _) => format!("[{item}]"),
                (_, true) => "(no text)".into(),
                _ => item.to_string(),
            };
            let row = |row: &Vec<Item>| match group.kind {
                GroupKind::Keyboard => {
                    quoted(&row.iter().map(|key| key.text.as_str()).collect::<Vec<_>>().join(" "))
                }
                _ => row.iter().map(item).collect::<Vec<_>>().join(", "),
            };
            let rows: Vec<_> = group.rows.iter().map(row).collect();
            match group.kind {
                GroupKind::Text if previous == Some(GroupKind::Text) => write!(f, ", {}", rows[0])?,
                GroupKind::Grid | GroupKind::Keyboard => {
                    write!(f, "\n{:?}:\n  {}", group.kind, rows.join("\n  "))?
                }
                kind => write!(f, "\n{kind:?}: {}", rows.join(", "))?,
            }
            shown += if group.kind == GroupKind::Keyboard {
                rows.len()
            } else {
                group.rows.iter().flatten().count()
            };
            previous = Some(group.kind);
        }
        Ok(())
    }
}
