//! The pack's Page Objects, as an agent is told of them and calls them.

use serde_json::Value;
use tenfoot_core::{Cancel, Error, Frame, NameKind, Result};
use tenfoot_pack::{Page, PageWorker, with_screenshot};

const LONGEST_VALUE: usize = 200;

pub struct Pages {
    worker: PageWorker,
    all: Vec<Page>,
    visible: Vec<Page>,
    /// Files that could not be imported, which are told once.
    problems: Vec<String>,
}

pub fn class(page: &Page) -> &str {
    page.name.rsplit('.').next().unwrap_or_default()
}

pub fn brief(value: &Value) -> String {
    format!("{:.LONGEST_VALUE$}", value.to_string())
}

impl Pages {
    pub fn load(mut worker: PageWorker, cancel: &Cancel) -> Result<Self> {
        let (all, problems) = worker.pages(cancel)?;
        let problems = problems.iter().map(|problem| format!("Left out {}: {}", problem.name, problem.cause));
        Ok(Self { worker, all, visible: Vec::new(), problems: problems.collect() })
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// A line for each that is visible.
    pub fn describe(&mut self, frame: &Frame, cancel: &Cancel) -> Result<Vec<String>> {
        let mut lines = std::mem::take(&mut self.problems);
        if self.is_empty() {
            return Ok(lines);
        }
        let sighting = with_screenshot(frame, |path| self.worker.look(&self.all, path, cancel))?;
        self.visible =
            self.all.iter().filter(|page| sighting.pages.contains_key(&page.name)).cloned().collect();
        for page in &self.visible {
            let values =
                sighting.pages[&page.name].iter().map(|(name, value)| format!("{name}={}", brief(value)));
            let methods = if page.methods.is_empty() { "none".into() } else { page.methods.join(", ") };
            let values = values.collect::<Vec<_>>().join(", ");
            lines.push(format!("Page Object {}({values}). Methods: {methods}", class(page)));
        }
        Ok(lines)
    }

    /// The visible page that has a public method, and that method's own name.
    pub fn find(&self, wanted: &str) -> Result<(Page, String)> {
        let methods = || {
            self.visible.iter().flat_map(|page| {
                page.methods.iter().filter_map(move |signature| Some((page, signature.split_once('(')?.0)))
            })
        };
        let full = |(page, method): (&Page, &str)| format!("{}.{method}", class(page));
        let found: Vec<_> = methods().filter(|&found| found.1 == wanted || full(found) == wanted).collect();
        match found[..] {
            [(page, method)] => Ok((page.clone(), method.into())),
            _ if methods().next().is_none() => Err(Error::invalid("no Page Object with methods is visible")),
            _ => Err(Error::unknown(NameKind::Method, wanted, methods().map(full))),
        }
    }

    pub fn call(&mut self, page: &Page, method: &str, arguments: &[Value], cancel: &Cancel) -> Result<Value> {
        self.worker.call(page, method, arguments, cancel)?.map_err(|problem| Error::Navigation { problem })
    }
}
