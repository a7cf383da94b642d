use std::path::PathBuf;

use pyo3::prelude::*;
use serde::Deserialize;
use tenfoot_agent::{Api, Limits, Llm, Onlooker, Setup, Toolbox, objective};
use tenfoot_core::{Error, Result};
use tenfoot_device::Selection;

use crate::bridge::{Data, to_python};
use crate::device::Session;
use crate::trace::TRACE;

#[derive(Deserialize)]
pub struct Plan {
    objective: String,
    selection: Selection,
    python: PathBuf,
    api: Option<Api>,
    model: Option<String>,
    limits: Limits,
    instructions: Option<PathBuf>,
    allow: Vec<String>,
    secrets: Vec<String>,
    save: Option<PathBuf>,
}

struct Callbacks {
    note: Py<PyAny>,
    permits: Py<PyAny>,
}

impl Onlooker for Callbacks {
    fn note(&self, line: &str) {
        let _ = Python::attach(|py| self.note.call1(py, (line,)));
    }

    fn permits(&self, call: &str) -> Result<bool> {
        Python::attach(|py| self.permits.call1(py, (call,))?.is_truthy(py)).map_err(Error::config)
    }
}

/// Returns the report as data, and as text.
#[pyfunction]
pub fn pursue(
    py: Python,
    session: &Session,
    plan: Data<Plan>,
    note: Py<PyAny>,
    permits: Py<PyAny>,
) -> PyResult<(Py<PyAny>, String)> {
    let (Data(plan), callbacks) = (plan, &Callbacks { note, permits });
    let report = session.with(py, |session, cancel| {
        let llm = Llm::new(plan.api, plan.model)?;
        let setup =
            Setup::new(plan.selection, plan.python, plan.instructions.as_deref(), &plan.allow, plan.secrets)?;
        let toolbox = &mut Toolbox::new(session.device().clone(), setup, TRACE.clone(), cancel)?;
        objective::pursue(
            &plan.objective,
            toolbox,
            &llm,
            plan.limits,
            plan.save.as_deref(),
            callbacks,
            cancel,
        )
    })?;
    Ok((to_python(py, &report)?, report.to_string()))
}
