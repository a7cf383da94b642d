//! The process has one trace, which all of its devices share.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use pyo3::prelude::*;
use tenfoot_core::{Event, Happening, clock};
use tenfoot_device::Trace;

use crate::bridge::{Data, OrRaise};
use crate::device::CapturedFrame;

pub static TRACE: LazyLock<Arc<Trace>> = LazyLock::new(Arc::default);

#[pyfunction]
pub fn now() -> f64 {
    clock::now()
}

#[pyfunction]
pub fn trace_clear() -> Option<String> {
    TRACE.clear().map(|problem| problem.to_string())
}

#[pyfunction]
pub fn trace_write_to(py: Python, path: PathBuf) -> PyResult<()> {
    TRACE.write_to(&path).or_raise(py)
}

#[pyfunction]
pub fn trace_record(
    py: Python,
    what: Data<Happening>,
    device: Option<&str>,
    source: Option<String>,
    time: Option<f64>,
) -> PyResult<()> {
    TRACE
        .record(Event { source, time: time.unwrap_or_else(clock::now), ..Event::now(device, what.0) })
        .or_raise(py)
}

#[pyfunction]
pub fn explain(changed: Option<bool>) -> String {
    tenfoot_device::explain::failure(&TRACE.recent(), changed)
}

#[pyfunction]
pub fn add_secret(secret: String) {
    TRACE.secrecy().add(secret);
}

#[pyfunction]
pub fn mask_secrets(text: &str) -> String {
    TRACE.secrecy().mask(text)
}

#[pyfunction]
pub fn conceal(start: bool) {
    TRACE.secrecy().conceal(start);
}

/// One frame cannot show whether the screen is at rest, so none from just after a key is trusted.
#[pyfunction]
pub fn may_show_a_secret(frame: &CapturedFrame) -> bool {
    let may_be_in_transit = TRACE.secrecy().may_be_in_transit(frame.0.time);
    may_be_in_transit || TRACE.may_show_a_secret(&frame.0)
}
