//! Sound, and the state machines that judge playback.

use numpy::{PyArray1, PyReadonlyArray1};
use parking_lot::Mutex;
use pyo3::prelude::*;
use tenfoot_core::Sound;
use tenfoot_device::SoundQuery;
use tenfoot_device::playback::{self, Glimpse, Limits, VolumeRule};

use crate::bridge::{Data, OrRaise, blocking, to_python};
use crate::device::{CapturedFrame, Session};
use crate::vision::Comparer;

/// The time of the first sample, the position after the last, and the samples as mono.
type Chunk<'py> = (f64, u64, Bound<'py, PyArray1<f32>>);

#[pyfunction]
pub fn next_sound<'py>(py: Python<'py>, session: &Session, query: Data<SoundQuery>) -> PyResult<Chunk<'py>> {
    let sound: Sound = session.with(py, |session, cancel| {
        loop {
            if let Some(sound) = session.device().sound(query.0, cancel)? {
                return Ok(sound);
            }
        }
    })?;
    let mono = sound.samples().map(|[left, right]| (left + right) / 2.0);
    Ok((sound.time, sound.end_position(), PyArray1::from_iter(py, mono)))
}

#[pyfunction]
pub fn await_sound(py: Python, session: &Session) -> PyResult<()> {
    session.with(py, |session, cancel| session.await_sound(cancel))
}

#[pyclass]
pub struct Listener(playback::Listener);

#[pymethods]
impl Listener {
    #[new]
    fn new(py: Python, rule: Data<VolumeRule>, rate: f64, start: f64) -> PyResult<Self> {
        playback::Listener::new(rule.0, rate, start).map(Self).or_raise(py)
    }

    fn hear(&mut self, time: f64, samples: PyReadonlyArray1<f32>) {
        self.0.hear(time, samples.as_array().iter().map(|sample| sample * sample));
    }

    fn find(&mut self, py: Python, is_all: bool) -> PyResult<Py<PyAny>> {
        to_python(py, &self.0.find(is_all))
    }

    fn judged_until(&self) -> f64 {
        self.0.judged_until()
    }
}

#[pyclass]
pub struct Cues(playback::Cues);

#[pymethods]
impl Cues {
    #[new]
    fn new(py: Python, start: f64, rate: f64) -> PyResult<Self> {
        playback::Cues::new(start, rate).map(Self).or_raise(py)
    }

    /// Returns the time of the last frame.
    fn watch(&mut self, py: Python, session: &Session) -> PyResult<f64> {
        session.with(py, |session, cancel| {
            self.0.watch(session.device().as_ref(), cancel).map(|()| self.0.seen_until)
        })
    }

    fn see(&mut self, py: Python, frame: &CapturedFrame) -> PyResult<()> {
        Glimpse::of(&frame.0, 0.0).map(|glimpse| self.0.see(glimpse)).or_raise(py)
    }

    fn hear(&mut self, time: f64, samples: PyReadonlyArray1<f32>) {
        self.0.hear(time, samples.as_array().iter().map(|sample| sample * sample));
    }

    /// How many flashes and beeps there have been.
    fn counts(&self) -> (usize, usize) {
        (self.0.flashes.len(), self.0.beeps.len())
    }

    fn pattern(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &self.0.pattern())
    }

    fn shows_the_pattern(&self) -> bool {
        self.0.shows_the_pattern()
    }
}

#[pyclass(frozen)]
pub struct Watch(Mutex<Option<playback::Watch>>);

#[pymethods]
impl Watch {
    #[new]
    fn new(
        py: Python,
        session: &Session,
        limits: Data<Limits>,
        comparer: &Comparer,
        with_sound: bool,
    ) -> PyResult<Self> {
        let watch = session.with(py, |session, cancel| {
            playback::Watch::start(session.clone(), limits.0, &comparer.mask, with_sound, cancel)
        })?;
        Ok(Self(Some(watch).into()))
    }

    fn so_far(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &py.detach(|| self.0.lock().as_ref().map(playback::Watch::so_far)))
    }

    fn finish(&self, py: Python) -> PyResult<Py<PyAny>> {
        to_python(py, &blocking(py, |_| self.0.lock().take().map(playback::Watch::finish).transpose())?)
    }
}
