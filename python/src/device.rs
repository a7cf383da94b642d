use std::sync::Arc;

use numpy::PyArray3;
use parking_lot::Mutex;
use pyo3::prelude::*;
use tenfoot_core::{Cancel, Error, Frame, KeyAction, Picture, Region, Result, seconds};
use tenfoot_device::waits::{Condition, ContentRule, MotionRule, Outcome, Wait};
use tenfoot_device::{DemoCommand, Destination, FrameQuery, KeyRequest, Pick, Selection, VIDEO_PATIENCE};
use tenfoot_vision::matching::MatchParameters;
use tenfoot_vision::{pixels, with_channels};

use crate::arrays::{Pixels, to_numpy};
use crate::bridge::{Data, OrRaise, blocking, to_python};
use crate::trace::TRACE;
use crate::vision::Comparer;

/// A frame whose pixels are converted only if they are asked for.
#[pyclass(frozen)]
pub struct CapturedFrame(pub Frame);

#[pymethods]
impl CapturedFrame {
    /// For pixels that did not come from a device.
    #[new]
    fn new(py: Python, pixels: Pixels, time: f64) -> PyResult<Self> {
        let image = pixels.view().and_then(|view| with_channels(view, 3)).or_raise(py)?;
        Ok(Self(Frame::new(0, time, true, Arc::new(Picture::from_bgr(image)))))
    }

    #[getter]
    fn time(&self) -> f64 {
        self.0.time
    }

    #[getter]
    fn signal(&self) -> bool {
        self.0.signal
    }

    fn pixels<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray3<u8>>> {
        to_numpy(py, blocking(py, |_| pixels(&self.0))?)
    }
}

#[pyclass(frozen)]
pub struct Session {
    /// `None` once it is closed.
    session: Mutex<Option<Arc<tenfoot_device::Session>>>,
    /// A forked child has none of the threads that capture and send.
    process: u32,
    #[pyo3(get)]
    name: String,
}

/// The outcome without its frame, and the frame.
type Waited = (Py<PyAny>, CapturedFrame);

impl Session {
    pub fn with<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&Arc<tenfoot_device::Session>, &Cancel) -> Result<T> + Send,
    ) -> PyResult<T> {
        blocking(py, |cancel| {
            if self.process != std::process::id() {
                return Err(Error::invalid(format!(
                    "{} was opened before this process was forked",
                    self.name
                )));
            }
            let session = self.session.lock().clone();
            work(
                session.as_ref().ok_or_else(|| Error::invalid(format!("{} has been closed", self.name)))?,
                cancel,
            )
        })
    }

    fn wait(&self, py: Python, wait: Wait) -> PyResult<Waited> {
        let Outcome { finding, frame, frames_seen, frames_lost } =
            self.with(py, |session, cancel| session.wait(&wait, cancel))?;
        Ok((to_python(py, &Outcome { finding, frame: (), frames_seen, frames_lost })?, CapturedFrame(frame)))
    }
}

#[pymethods]
impl Session {
    /// Takes the lease if it is given a `holder`.
    #[new]
    fn new(py: Python, selection: Data<Selection>, holder: Option<&str>) -> PyResult<Self> {
        let session = blocking(py, |cancel| {
            let device = selection.0.open(cancel)?;
            holder.map(|holder| device.lease(holder, cancel)).transpose()?;
            tenfoot_device::Session::new(device, TRACE.clone(), cancel)
        })?;
        Ok(Self {
            name: session.device().name().into(),
            session: Some(session.into()).into(),
            process: std::process::id(),
        })
    }

    fn close(&self, py: Python) {
        let session = self.session.lock().take();
        match self.process == std::process::id() {
            true => py.detach(|| drop(session)),
            // The lease is the parent's to end.
            false => std::mem::forget(session),
        }
    }

    fn health(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.with(py, |session, cancel| session.device().health(cancel))?)
    }

    fn demo(&self, py: Python, command: Data<DemoCommand>) -> PyResult<Py<PyAny>> {
        to_python(py, &self.with(py, |session, cancel| session.device().demo(&command.0, cancel))?)
    }

    fn frame(
        &self,
        py: Python,
        after: Option<f64>,
        pick: Data<Pick>,
        patience_secs: Option<f64>,
    ) -> PyResult<CapturedFrame> {
        self.with(py, |session, cancel| {
            let patience = patience_secs.map_or(Ok(VIDEO_PATIENCE), |secs| seconds("timeout_secs", secs))?;
            session.frame(FrameQuery { after, pick: pick.0 }, patience, cancel).map(CapturedFrame)
        })
    }

    /// Returns when sending started and ended, and the frame from before.
    fn send(
        &self,
        py: Python,
        action: Data<KeyAction>,
        request: Data<KeyRequest>,
        source: Option<String>,
    ) -> PyResult<(f64, f64, Option<CapturedFrame>)> {
        let press = self.with(py, |session, cancel| session.send(action.0, &request.0, source, cancel))?;
        Ok((press.start_time, press.end_time, press.frame_before.map(CapturedFrame)))
    }

    fn power(&self, py: Python, on: Option<bool>, source: Option<String>) -> PyResult<Option<bool>> {
        self.with(py, |session, cancel| session.power(on, source, cancel))
    }

    fn apps(&self, py: Python) -> PyResult<Vec<(String, String)>> {
        self.with(py, |session, cancel| session.device().apps(cancel).map(crate::drivers::by_id))
    }

    fn launch_app(&self, py: Python, name: &str, source: Option<String>) -> PyResult<()> {
        self.with(py, |session, cancel| session.launch_app(name, source, cancel))
    }

    fn wait_for_match(
        &self,
        py: Python,
        image: Pixels,
        region: Option<Data<Region>>,
        parameters: Data<MatchParameters>,
        consecutive_matches: u32,
        timeout_secs: f64,
    ) -> PyResult<Waited> {
        let (image, region) = (image.view().or_raise(py)?.to_image(), region.map(|region| region.0));
        let until = Condition::Match { image, region, parameters: parameters.0, consecutive_matches };
        self.wait(py, Wait { until, timeout_secs, first_frame: None })
    }

    fn wait_for_transition(
        &self,
        py: Python,
        first_frame: &CapturedFrame,
        press_time: Option<f64>,
        comparer: &Comparer,
        stable_secs: f64,
        timeout_secs: f64,
    ) -> PyResult<Waited> {
        let (differ, mask) = (comparer.differ.clone(), comparer.mask.clone());
        let until = Condition::Transition { press_time, stable_secs, mask, differ };
        self.wait(py, Wait { until, timeout_secs, first_frame: Some(first_frame.0.clone()) })
    }

    fn wait_for_motion(
        &self,
        py: Python,
        first_frame: &CapturedFrame,
        comparer: &Comparer,
        rule: Data<MotionRule>,
        timeout_secs: f64,
    ) -> PyResult<Waited> {
        let until =
            Condition::Motion { rule: rule.0, mask: comparer.mask.clone(), differ: comparer.differ.clone() };
        self.wait(py, Wait { until, timeout_secs, first_frame: Some(first_frame.0.clone()) })
    }

    fn wait_for_content(
        &self,
        py: Python,
        comparer: &Comparer,
        has_a_mask: bool,
        rule: Data<ContentRule>,
        timeout_secs: f64,
    ) -> PyResult<Waited> {
        let until = Condition::Content {
            rule: rule.0,
            mask: has_a_mask.then(|| comparer.mask.clone()),
            differ: comparer.differ.clone(),
        };
        self.wait(py, Wait { until, timeout_secs, first_frame: None })
    }

    fn record(&self, py: Python, destination: Data<Destination>) -> PyResult<Recording> {
        let start = |session: &Arc<_>, cancel: &Cancel| {
            tenfoot_device::Recording::start(Arc::clone(session), &destination.0, cancel)
        };
        Ok(Recording { recording: Some(self.with(py, start)?).into(), process: self.process })
    }

    fn sync(&self, py: Python) -> PyResult<()> {
        self.with(py, |session, cancel| session.sync(cancel).and_then(|()| session.note_lost_frames(cancel)))
    }

    fn last_seen(&self, py: Python) -> PyResult<Option<CapturedFrame>> {
        self.with(py, |session, _| Ok(session.last_seen().map(CapturedFrame)))
    }

    fn changed_since_last_key(&self, py: Python) -> PyResult<Option<bool>> {
        self.with(py, |session, _| Ok(session.changed_since_last_key()))
    }
}

#[pyclass(frozen)]
pub struct Recording {
    recording: Mutex<Option<tenfoot_device::Recording>>,
    /// A forked child has no thread to wait for.
    process: u32,
}

#[pymethods]
impl Recording {
    fn finish(&self, py: Python) -> PyResult<()> {
        let ours = self.recording.lock().take_if(|_| self.process == std::process::id());
        blocking(py, |_| ours.map_or(Ok(()), tenfoot_device::Recording::finish))
    }
}
