//! Live TV: black, a spinner, and then the channel.

use std::f32::consts::TAU;

use tenfoot_core::clock::Time;

use super::{SCREEN, WHITE, artwork, bold};
use crate::layout::{LEFT, Rect};
use crate::paint::Shape;
use crate::playout::{CHANNELS, CUE_SECS, Tuned};

const SPINNER_DELAY_SECS: f64 = 0.15;
const DOTS: u32 = 8;
/// Frames fall on the cues themselves, so rounding must not decide which of them flashes.
const LEEWAY_SECS: f64 = 0.001;

pub fn black() -> Vec<Shape> {
    vec![Shape::fill(SCREEN, 0.0, 0)]
}

pub fn channel(Tuned { channel, since, ready }: Tuned, time: Time, since_cue: f64) -> Vec<Shape> {
    if time < ready {
        return [black(), if time - since < SPINNER_DELAY_SECS { Vec::new() } else { spinner(time - since) }]
            .concat();
    }
    let mut shapes = match channel {
        0 => test_card((since_cue + LEEWAY_SECS).fract()),
        _ => artwork::film(CHANNELS[channel], time),
    };
    shapes.push(bold(format!("{channel}  {}", CHANNELS[channel]), (LEFT, 52.0), 30.0, WHITE).into());
    shapes
}

fn spinner(secs: f64) -> Vec<Shape> {
    let (x, y) = SCREEN.centre();
    let dot = |index: u32| {
        let (angle, age) = (index as f32 * TAU / DOTS as f32, ((secs * 12.0) as u32 + DOTS - index) % DOTS);
        artwork::disc(x + 30.0 * angle.sin(), y - 30.0 * angle.cos(), 7.0, 0x010101 * (255 - 26 * age))
    };
    (0..DOTS).map(dot).collect()
}

fn test_card(since_cue: f64) -> Vec<Shape> {
    let track = Rect::new(240.0, 600.0, 800.0, 40.0);
    vec![
        Shape::fill(SCREEN, 0.0, 0x24304a),
        artwork::disc(640.0, 320.0, 200.0, if since_cue < CUE_SECS { WHITE } else { 0x0a0c12 }),
        Shape::fill(track, 0.0, 0x0a0c12),
        Shape::fill(
            Rect { x: track.x + (since_cue as f32 * (track.w - 40.0)).round(), w: 40.0, ..track },
            0.0,
            0xff8a3d,
        ),
    ]
}
