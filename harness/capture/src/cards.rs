//! V4L2 cards: which are there, and which of its modes to ask one for.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tenfoot_core::Size;

use crate::v4l2::{Node, Unusable};

#[derive(Debug, Serialize)]
pub struct Card {
    /// A name that survives replugging, where udev gives one.
    pub path: PathBuf,
    pub name: String,
    /// Why this user cannot open it.
    pub problem: Option<String>,
}

/// Every node that captures video. Outputs, codecs and the metadata nodes of USB cards are left out.
pub fn cards() -> Vec<Card> {
    let entries = |folder: &str| {
        let mut paths: Vec<_> =
            Path::new(folder).read_dir().into_iter().flatten().flatten().map(|e| e.path()).collect();
        paths.sort();
        paths
    };
    let stable_names = entries("/dev/v4l/by-path");
    let card = |sysfs: PathBuf| {
        let read = |file| std::fs::read_to_string(sysfs.join(file)).unwrap_or_default().trim().to_owned();
        let node =
            Path::new("/dev").join(sysfs.file_name()?.to_str().filter(|node| node.starts_with("video"))?);
        let problem = match Node::open(&node) {
            Ok(_) => None,
            // With no way to ask it, a card's first node is taken to be the one that captures.
            Err(Unusable::System(errno)) if read("index") == "0" => Some(errno.to_string()),
            Err(_) => return None,
        };
        let stable = stable_names.iter().find(|link| link.canonicalize().is_ok_and(|target| target == node));
        Some(Card { path: stable.cloned().unwrap_or(node), name: read("name"), problem })
    };
    entries("/sys/class/video4linux").into_iter().filter_map(card).collect()
}

/// Below this rate animations are missed, whatever the resolution.
const SMOOTH_FPS: i32 = 24;
const MOST_FPS: i32 = 60;
const FULL_HD: Size = Size::new(1920, 1080);

/// Picks a smooth mode, then the smallest that is as large as `wanted`, then the fastest, then raw over MJPEG.
///
/// Where the card has measured the size and rate that the box has `sent`, those are asked for instead, so that
/// every card gives the same pixels. Sizes above full HD cost too much for that.
///
/// The format stays open among equals, and so does the colorimetry, which only the driver knows.
pub(crate) fn best_mode(
    offered: &gst::Caps,
    wanted: Option<Size>,
    sent: Option<(Size, i32)>,
) -> Option<gst::Caps> {
    let own_size = sent.map(|(size, _)| size).filter(|size| size.area() <= FULL_HD.area());
    let wanted = own_size.or(wanted).unwrap_or(FULL_HD);
    let most_fps = sent.map_or(MOST_FPS, |(_, fps)| fps);
    let usable = offered.iter().filter(|mode| ["video/x-raw", "image/jpeg"].contains(&mode.name().as_str()));
    let ranked = usable.filter_map(|mode| {
        let mut mode = mode.to_owned();
        mode.fixate_field_nearest_int("width", wanted.width as i32);
        mode.fixate_field_nearest_int("height", wanted.height as i32);
        mode.fixate_field_nearest_fraction("framerate", gst::Fraction::new(most_fps, 1));
        let (width, height) = (mode.get::<i32>("width").ok()?, mode.get::<i32>("height").ok()?);
        let rate = mode.get::<gst::Fraction>("framerate").ok()?;
        let fps = (f64::from(rate.numer()) / f64::from(rate.denom())).round() as i32;
        let large_enough = width as usize >= wanted.width && height as usize >= wanted.height;
        // Cards list 4:3 modes too, and squeeze the picture into them.
        let same_shape =
            (width as usize * wanted.height).abs_diff(height as usize * wanted.width) < wanted.area() / 50;
        let closeness = if large_enough { -width * height } else { width * height };
        let raw = mode.name() == "video/x-raw";
        Some(((fps >= SMOOTH_FPS, same_shape, large_enough, closeness, fps.min(most_fps), raw), mode))
    });
    let ranked: Vec<_> = ranked.collect();
    let best = ranked.iter().map(|(rank, _)| *rank).max()?;
    Some(ranked.into_iter().filter(|(rank, _)| *rank == best).map(|(_, mode)| mode).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    const USB2_DONGLE: &str = "video/x-raw,format=YUY2,width=1920,height=1080,framerate=5/1;
        video/x-raw,format=YUY2,width=1280,height=720,framerate=10/1;
        video/x-raw,format=YUY2,width=640,height=480,framerate=30/1;
        image/jpeg,width=1920,height=1080,framerate={30/1,25/1};
        image/jpeg,width=1280,height=1024,framerate=30/1;
        image/jpeg,width=1280,height=720,framerate={60/1,50/1,30/1}";
    const USB3_CARD: &str = "image/jpeg,width=1920,height=1080,framerate={60/1,30/1};
        video/x-raw,format=YUY2,width=3840,height=2160,framerate=30/1;
        video/x-raw,format=YUY2,width=1920,height=1080,framerate={120/1,60/1,30/1}";
    const SCALING_CARD: &str =
        "video/x-raw,format=UYVY,width=[16,4096],height=[16,2160],framerate=[1/1,144/1]";

    #[test]
    fn the_mode_is_smooth_first_and_raw_if_it_can_be() {
        gst::init().unwrap();
        let hd = Some(Size::new(1280, 720));
        for (offered, wanted, expected) in [
            (USB2_DONGLE, None, "image/jpeg,width=1920,height=1080,framerate=30/1"),
            (USB2_DONGLE, hd, "image/jpeg,width=1280,height=720,framerate=60/1"),
            (USB3_CARD, hd, "video/x-raw,format=YUY2,width=1920,height=1080,framerate=60/1"),
            (SCALING_CARD, hd, "video/x-raw,format=UYVY,width=1280,height=720,framerate=60/1"),
        ] {
            assert_eq!(best_mode(&offered.parse().unwrap(), wanted, None), Some(expected.parse().unwrap()));
        }
        assert_eq!(best_mode(&"video/x-h264".parse().unwrap(), None, None), None);
    }

    #[test]
    fn a_measured_source_is_captured_as_it_is_sent_up_to_full_hd() {
        gst::init().unwrap();
        let mode = |width, height| {
            best_mode(
                &SCALING_CARD.parse().unwrap(),
                Some(Size::new(1280, 720)),
                Some((Size::new(width, height), 50)),
            )
        };
        let uyvy = |size| format!("video/x-raw,format=UYVY,{size},framerate=50/1").parse().ok();
        assert_eq!(mode(1920, 1080), uyvy("width=1920,height=1080"));
        assert_eq!(mode(3840, 2160), uyvy("width=1280,height=720"));
    }
}
