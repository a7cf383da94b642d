//! Made-up pictures: posters, the logo, and the film that the player shows.

use super::WHITE;
use crate::layout::Rect;
use crate::paint::{Color, Shape};

const SKIES: [(Color, Color); 6] = [
    (0x3b2a73, 0xe0718a),
    (0x0d5257, 0x9ad9b0),
    (0x7a2e1d, 0xf2b45a),
    (0x24304a, 0x8b9db8),
    (0x5a1846, 0xe2574c),
    (0x2e5a1c, 0xd9d26b),
];

fn random_for(title: &str) -> fastrand::Rng {
    let seed = title.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    fastrand::Rng::with_seed(seed)
}

pub fn disc(x: f32, y: f32, radius: f32, color: Color) -> Shape {
    Shape::fill(Rect::new(x, y, 0.0, 0.0).grow(radius, radius), radius, color)
}

/// A skyline under a sun, different for each title.
pub fn poster(title: &str, at: Rect) -> Vec<Shape> {
    let mut random = random_for(title);
    let (top, bottom) = SKIES[random.usize(..SKIES.len())];
    let (x, y) = (at.x + at.w * (0.2 + 0.6 * random.f32()), at.y + at.h * (0.25 + 0.2 * random.f32()));
    let mut shapes = vec![Shape::gradient(at, 6.0, top, bottom), disc(x, y, at.h * 0.15, 0xfff2d0)];
    let width = at.w / 10.0;
    for column in 1..9 {
        let height = (at.h * (0.12 + 0.4 * random.f32())).round();
        let tower = Rect::new(at.x + width * column as f32, at.bottom() - height, width - 2.0, height);
        shapes.push(Shape::fill(tower, 0.0, (top >> 1) & 0x7f7f7f));
    }
    shapes
}

pub fn logo(x: f32, y: f32, ink: Color) -> [Shape; 3] {
    [
        Shape::gradient(Rect::new(x, y, 44.0, 32.0), 8.0, 0xff8a3d, 0xe0356b),
        disc(x + 22.0, y + 16.0, 7.0, WHITE),
        Shape::fill(Rect::new(x + 12.0, y + 36.0, 20.0, 4.0), 2.0, ink),
    ]
}

/// A town seen from a train, `seconds` into the film.
pub fn film(title: &str, seconds: f64) -> Vec<Shape> {
    let mut random = random_for(title);
    let (top, bottom) = SKIES[random.usize(..SKIES.len())];
    let sun = (seconds * 12.0 + 400.0) % 1480.0 - 100.0;
    let mut shapes = vec![
        Shape::gradient(Rect::new(0.0, 0.0, 1280.0, 720.0), 0.0, top, bottom),
        disc(sun.round() as f32, 220.0, 70.0, 0xfff2d0),
    ];
    for (speed, tallest, color) in [(90.0, 420.0, (top >> 1) & 0x7f7f7f), (300.0, 260.0, 0x0a0c12)] {
        for tower in 0..12 {
            let x = (f64::from(tower) * 120.0 - seconds * speed).rem_euclid(1440.0) - 120.0;
            let height = (tallest * (0.5 + 0.5 * random.f32())).round();
            shapes.push(Shape::fill(Rect::new(x.round() as f32, 720.0 - height, 96.0, height), 0.0, color));
        }
    }
    shapes
}
