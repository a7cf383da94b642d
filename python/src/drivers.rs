//! Remotes and outlets that a test names by themselves, apart from any device.

use pyo3::prelude::*;
use tenfoot_device::Selection;
use tenfoot_remote::{Adb, App, Remotes};

use crate::bridge::{Data, OrRaise, blocking};

pub fn by_id(apps: Vec<App>) -> Vec<(String, String)> {
    apps.into_iter().map(|app| (app.id, app.name)).collect()
}

#[pyclass(frozen)]
pub struct Remote(Remotes);

#[pymethods]
impl Remote {
    #[new]
    fn new(py: Python, selection: Data<Selection>, uri: &str) -> PyResult<Self> {
        selection.0.remote(uri).map(Self).or_raise(py)
    }

    fn apps(&self, py: Python) -> PyResult<Vec<(String, String)>> {
        blocking(py, |cancel| self.0.apps(cancel).map(by_id))
    }

    fn launch(&self, py: Python, name: &str) -> PyResult<String> {
        blocking(py, |cancel| Ok(self.0.launch(name, cancel)?.name))
    }

    fn set_text(&self, py: Python, text: &str) -> PyResult<()> {
        blocking(py, |cancel| self.0.set_text(text, cancel))
    }
}

#[pyclass(frozen)]
pub struct Outlet(tenfoot_remote::Outlet);

#[pymethods]
impl Outlet {
    #[new]
    fn new(py: Python, selection: Data<Selection>, name: Option<&str>) -> PyResult<Self> {
        selection.0.outlet(name).map(Self).or_raise(py)
    }

    fn power(&self, py: Python, on: Option<bool>) -> PyResult<Option<bool>> {
        blocking(py, |cancel| self.0.power(on, cancel))
    }
}

#[pyfunction]
pub fn android_key(py: Python, key: &str) -> PyResult<String> {
    key.parse().and_then(|key| tenfoot_remote::android_key(&key)).or_raise(py)
}

#[pyfunction]
pub fn android_keys() -> Vec<&'static str> {
    tenfoot_remote::android_keys().collect()
}

/// Returns the serial number of a device that is ready for commands.
#[pyfunction]
pub fn adb_connect(py: Python, adb: Data<Adb>) -> PyResult<String> {
    let failed = |cause| tenfoot_core::Error::Remote { remote: "adb".into(), cause };
    blocking(py, |_| adb.0.connect().map_err(failed))
}
