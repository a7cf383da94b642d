use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use serde::Deserialize;
use tenfoot_core::{Image, Region};
use tenfoot_device::Selection;
use tenfoot_navigate::{Described, Expectation, Pilot};
use tenfoot_vision::with_channels;

use crate::arrays::Pixels;
use crate::bridge::{Data, OrRaise, blocking, to_python};
use crate::device::Session;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Errand {
    Describe,
    Settle,
    Learn,
    Goto(String),
    Select(Vec<String>),
    Type { text: String, clear: bool },
    Press(String),
    Click(String),
    ClickPoint((i32, i32)),
    Pin(String),
    SetValue(String, String, String),
    Expect(Expectation),
    GotoScreen(String, Option<PathBuf>),
    ExpectScreen(String, Option<PathBuf>),
}

#[pyclass(frozen)]
pub struct Mind(Mutex<tenfoot_navigate::Mind>);

fn bgr(py: Python, frame: Pixels) -> PyResult<Arc<Image>> {
    frame.view().and_then(|view| with_channels(view, 3)).map(Arc::new).or_raise(py)
}

#[pymethods]
impl Mind {
    #[new]
    fn new(py: Python, selection: Data<Selection>) -> PyResult<Self> {
        blocking(py, |cancel| tenfoot_navigate::Mind::new(&selection.0.settings()?, cancel))
            .map(|mind| Self(mind.into()))
    }

    /// Returns the screen as it is afterwards.
    fn run(
        &self,
        py: Python,
        session: &Session,
        errand: Data<Errand>,
        timeout_secs: f64,
        source: Option<String>,
    ) -> PyResult<Py<PyAny>> {
        let screen = session.with(py, |session, cancel| {
            let mind = &mut self.0.lock();
            let mut pilot = Pilot::new(session, mind, timeout_secs, source, cancel)?;
            match &errand.0 {
                Errand::Describe => pilot.describe(),
                Errand::Settle => pilot.settle(),
                Errand::Learn => pilot.learn(),
                Errand::Goto(label) => pilot.goto(label),
                Errand::Select(path) => pilot.select(path),
                Errand::Type { text, clear } => pilot.type_text(text, *clear),
                Errand::Press(key) => pilot.press_and_settle(key)?.map_or_else(|| pilot.describe(), Ok),
                Errand::Click(label) => pilot.click(label, f64::INFINITY),
                Errand::ClickPoint(point) => pilot.click_point(*point),
                Errand::Pin(pin) => pilot.enter_pin(pin),
                Errand::SetValue(label, value, key) => pilot.set_value(label, value, key),
                Errand::Expect(expectation) => pilot.expect(expectation),
                Errand::GotoScreen(name, model) => pilot.goto_screen(name, model.clone()),
                Errand::ExpectScreen(name, model) => pilot.expect_screen(name, model.clone()),
            }
        })?;
        to_python(py, &Described::from(screen))
    }

    fn describe(&self, py: Python, frame: Pixels, has_signal: bool) -> PyResult<Py<PyAny>> {
        let frame = bgr(py, frame)?;
        to_python(py, &Described::from(blocking(py, |_| self.0.lock().describe(frame, has_signal))?))
    }

    fn teach(&self, py: Python, frame: Pixels, region: Data<Region>) -> PyResult<()> {
        let frame = bgr(py, frame)?;
        blocking(py, |_| self.0.lock().teach(frame, region.0))
    }

    fn save_profile(&self, py: Python, path: Option<PathBuf>) -> PyResult<PathBuf> {
        blocking(py, |_| self.0.lock().save_profile(path))
    }
}
