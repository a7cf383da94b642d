//! `tenfoot._native`. Each call converts its arguments, releases the GIL, and asks another crate.

mod agent;
mod arrays;
mod bridge;
mod config;
mod device;
mod drivers;
mod navigate;
mod playback;
mod pool;
mod results;
mod screens;
mod trace;
mod vision;
mod waits;
mod watchdog;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use tenfoot_core::Error;

/// Runs the `tenfoot` command, and returns its exit code.
#[pyfunction]
fn command_line(py: Python, arguments: Vec<OsString>, executable: PathBuf) -> i32 {
    let run_module = |module: &str, plan: &str| {
        Python::attach(|py| {
            let code = py.import(module).and_then(|module| module.call_method1("run", (plan,))?.extract());
            code.map_err(|error| {
                if error.is_instance_of::<pyo3::exceptions::PyKeyboardInterrupt>(py) {
                    return Error::Cancelled;
                }
                error.display(py);
                Error::internal(error)
            })
        })
    };
    py.detach(|| tenfoot_cli::main(arguments, &tenfoot_cli::Python { executable, run_module: &run_module }))
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::agent::pursue;
    #[pymodule_export]
    use super::command_line;
    #[pymodule_export]
    use super::config::{common_keys, load_config, nearest, pack_root, review_config};
    #[pymodule_export]
    use super::device::{CapturedFrame, Recording, Session};
    #[pymodule_export]
    use super::drivers::{Outlet, Remote, adb_connect, android_key, android_keys};
    #[pymodule_export]
    use super::navigate::{Routes, next_in_menu};
    #[pymodule_export]
    use super::playback::{Cues, Listener, Watch, await_sound, next_sound};
    #[pymodule_export]
    use super::pool::{Pool, tags_fit};
    #[pymodule_export]
    use super::results::{Results, image_for_firmware, save_miss, write_report};
    #[pymodule_export]
    use super::screens::Mind;
    #[pymodule_export]
    use super::trace::{
        add_secret, conceal, explain, mask_secrets, may_show_a_secret, now, trace_clear, trace_record,
        trace_write_to,
    };
    #[pymodule_export]
    use super::vision::{
        Comparer, Reference, Shared, color_diff, find_phrase, forget_readings, load_image, ocr,
        ocr_languages, patches, resize, save_image, segment, with_channels,
    };
    #[pymodule_export]
    use super::waits::{Appearance, Settling, Stirring, motion_rule};
    #[pymodule_export]
    use super::watchdog::Watchdog;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const UNREAD: &str = tenfoot_agent::generate::UNREAD;

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        // An embedded interpreter may not know its executable.
        let executable: Option<std::path::PathBuf> =
            module.py().import("sys")?.getattr("executable")?.extract()?;
        executable.into_iter().for_each(tenfoot_remote::set_python);
        Ok(())
    }
}
