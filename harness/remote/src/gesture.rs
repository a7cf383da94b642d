use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// What a mouse or a keyboard does, and a remote control cannot.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Gesture {
    /// The place is in shares of the picture's width and height, from 0 to 1.
    Click { across: f64, down: f64 },
    /// One line of text.
    Type(String),
}
