//! Pixels in, facts out. This crate knows nothing of devices, GStreamer or Python.

pub mod components;
mod convert;
mod cv;
pub mod diff;
pub mod files;
pub mod glance;
pub mod matching;
pub mod ocr;
pub mod outlines;
pub mod regions;
pub mod yuv;

pub use convert::{pixels, resize, to_i420, with_channels};

/// Runs `work` with the widest vectors that the processor has. Only what is inlined into it gains, so mark
/// the closure `#[inline(always)]`. The `FnOnce` bound matters: any other closure is called through a shim
/// that is not inlined.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}
