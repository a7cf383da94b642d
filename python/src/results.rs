use std::path::PathBuf;

use parking_lot::Mutex;
use pyo3::prelude::*;
use tenfoot_core::Match;
use tenfoot_device::config::Retention;
use tenfoot_pack::results::{self, Miss, Record};

use crate::arrays::Pixels;
use crate::bridge::{Data, OrRaise, blocking, to_python};

#[pyclass(frozen)]
pub struct Results(pub Mutex<results::Results>);

#[pymethods]
impl Results {
    /// `run` names the run's folder, for processes that share one.
    #[new]
    #[pyo3(signature = (folder, pack, junit=None, run=None))]
    fn new(folder: Option<PathBuf>, pack: PathBuf, junit: Option<PathBuf>, run: Option<&str>) -> Self {
        let results = results::Results::new(folder, &pack).with_junit(junit);
        Self(run.into_iter().fold(results, results::Results::in_run).into())
    }

    fn folder(&self) -> Option<PathBuf> {
        self.0.lock().folder().map(PathBuf::from)
    }

    fn begin(&self, py: Python, record: Data<Record>) -> PyResult<PathBuf> {
        self.0.lock().begin(&record.0).or_raise(py)
    }

    fn finish(&self, py: Python, record: Data<Record>, evidence: Option<PathBuf>) -> PyResult<()> {
        self.0.lock().finish(record.0, evidence).or_raise(py)
    }

    fn conclude(&self, py: Python, retention: Option<Data<Retention>>) -> PyResult<Option<PathBuf>> {
        self.0.lock().conclude(retention.map(|retention| retention.0)).or_raise(py)
    }

    fn exit_code(&self) -> i32 {
        self.0.lock().exit_code()
    }

    fn write_junit(&self, py: Python) -> PyResult<()> {
        self.0.lock().write_junit().or_raise(py)
    }
}

#[pyfunction]
pub fn write_report(py: Python, run: PathBuf) -> PyResult<PathBuf> {
    results::report::write_for_run(&run).map(|(page, _)| page).or_raise(py)
}

#[pyfunction]
pub fn save_miss(
    py: Python,
    folder: PathBuf,
    number: usize,
    image: String,
    reference: Pixels,
    frame: Pixels,
    nearest: Data<Match>,
) -> PyResult<Py<PyAny>> {
    let (reference, frame) = (reference.view().or_raise(py)?, frame.view().or_raise(py)?);
    to_python(py, &blocking(py, |_| Miss::save(&folder, number, image, reference, frame, nearest.0))?)
}

#[pyfunction]
pub fn image_for_firmware(path: PathBuf, firmware: &str) -> std::ffi::OsString {
    tenfoot_pack::images::for_firmware(&path, Some(firmware)).into()
}
