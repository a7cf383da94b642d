//! The colours of each shade.

use crate::paint::Color;

#[derive(Debug)]
pub struct Palette {
    /// The top and the bottom of the screen.
    pub backdrop: (Color, Color),
    pub panel: Color,
    pub dialog: Color,
    pub ink: Color,
    pub faint_ink: Color,
    /// The focus in the `fill` theme, under white text.
    pub accent: Color,
    /// The focus in the `text` theme.
    pub accent_ink: Color,
    /// The search field, and its text while it is empty.
    pub field: Color,
    pub hint: Color,
    /// A switch that is off.
    pub track: Color,
}

pub const WHITE: Color = 0xf4f6fa;

pub const DARK: Palette = Palette {
    backdrop: (0x121826, 0x0a0d16),
    panel: 0x232b3d,
    dialog: 0x171d2b,
    ink: WHITE,
    faint_ink: 0xaab4c8,
    accent: 0x1c6fe0,
    accent_ink: 0xffc233,
    field: 0x05070c,
    hint: 0x6f7a92,
    track: 0x4a5468,
};

pub const LIGHT: Palette = Palette {
    backdrop: (0xf3f1ec, 0xe9e6df),
    panel: 0xd8d5cd,
    dialog: 0xf7f5f0,
    ink: 0x1b1d22,
    faint_ink: 0x555a64,
    accent: 0x0b7a6b,
    accent_ink: 0xc2185b,
    field: 0xffffff,
    hint: 0x8a8f99,
    track: 0x9a9ea6,
};
