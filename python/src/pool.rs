use parking_lot::Mutex;
use pyo3::prelude::*;
use tenfoot_device::config::Config;
use tenfoot_device::{Selection, Tags};

use crate::bridge::{Data, blocking, to_python};

/// A daemon's devices, and the booking that this process has of them.
#[pyclass(frozen)]
pub struct Pool(tenfoot_device::Pool, Mutex<Option<tenfoot_device::Booking>>);

#[pymethods]
impl Pool {
    /// `None` if no daemon has the devices that the options mean.
    #[staticmethod]
    fn find(py: Python, selection: Data<Selection>) -> PyResult<Option<Self>> {
        blocking(py, |cancel| {
            let Data(selection) = selection;
            if selection.is_private(selection.name(&Config::load(&selection)?).as_deref()) {
                return Ok(None);
            }
            let Some(pool) = tenfoot_device::Pool::find(&selection)? else { return Ok(None) };
            let devices = pool.devices(cancel)?;
            let has_it = selection.device.is_none_or(|name| devices.iter().any(|device| device.name == name));
            Ok(has_it.then(|| Self(pool, None.into())))
        })
    }

    fn book(&self, py: Python, needs: Data<Vec<Tags>>, holder: &str) -> PyResult<Py<PyAny>> {
        let booking = blocking(py, |cancel| self.0.book(&needs.0, holder, cancel))?;
        to_python(py, &self.1.lock().insert(booking).devices)
    }

    /// Whether it has such devices, in service or not.
    fn has(&self, py: Python, needs: Data<Vec<Tags>>) -> PyResult<bool> {
        let devices = blocking(py, |cancel| self.0.devices(cancel))?;
        let devices: Vec<tenfoot_device::Candidate> = devices.iter().map(Into::into).collect();
        Ok(tenfoot_device::tags::assign(&needs.0, &devices.iter().collect::<Vec<_>>()).is_some())
    }

    fn is_worth_keeping(&self, py: Python) -> bool {
        py.detach(|| self.1.lock().as_ref().is_some_and(|booking| booking.is_worth_keeping()))
    }

    fn give_back(&self, py: Python) {
        py.detach(|| *self.1.lock() = None);
    }
}

#[pyfunction]
pub fn tags_fit(need: Data<Tags>, name: &str, tags: Vec<String>) -> bool {
    need.0.fit(name, &tags)
}
