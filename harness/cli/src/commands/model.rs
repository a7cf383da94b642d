use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use tenfoot_core::{Error, Result, replace_file};
use tenfoot_model::{Diff, Model, accept, export};

use crate::DEVICE_FAILED;
use crate::output::{Output, say};

/// Compare, update and export the models that `explore` makes.
#[derive(Args)]
pub struct ModelCommand {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    pub output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List what changed. Exits with 1 if anything did.
    Diff {
        old: PathBuf,
        new: PathBuf,
        /// Also write one page with pictures of before and after.
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
        /// Also write JUnit XML.
        #[arg(long, value_name = "FILE")]
        junit: Option<PathBuf>,
    },
    /// Take changes from a newer model into the baseline.
    Accept {
        baseline: PathBuf,
        new: PathBuf,
        /// The ids that `diff` lists.
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<String>,
        /// Take every change.
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Write a model as a graph, as Page Objects or as tests.
    Export {
        model: PathBuf,
        #[arg(long)]
        format: Format,
        /// The file to write, in place of the standard output.
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Replace the file if it is there.
        #[arg(long, requires = "out")]
        force: bool,
        /// With `--format pytest`, test only the way to this screen.
        #[arg(long, value_name = "SCREEN")]
        to: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Graphwalker,
    Graphviz,
    Pages,
    Pytest,
}

impl ModelCommand {
    pub fn run(&self) -> Result<i32> {
        match &self.action {
            Action::Diff { old, new, html, junit } => {
                let (old, new) = (Model::load(old)?, Model::load(new)?);
                let diff = Diff::new(&old, &new)?;
                html.iter().try_for_each(|path| replace_file(path, diff.html()))?;
                junit.iter().try_for_each(|path| replace_file(path, diff.junit()?))?;
                self.output.report(&diff, &diff);
                return Ok(if diff.changes.is_empty() { 0 } else { DEVICE_FAILED });
            }
            Action::Accept { baseline, new, ids, all } => {
                let _lock = Model::lock(&Model::load(baseline)?.folder)?;
                let (old, new) = (Model::load(baseline)?, Model::load(new)?);
                let diff = Diff::new(&old, &new)?;
                let taken = accept(&diff, (!all).then_some(&ids[..]))?;
                let summary = format!(
                    "Accepted {} of {} changes into {}.",
                    taken.len(),
                    diff.changes.len(),
                    baseline.display()
                );
                let lines: Vec<_> = taken.iter().map(ToString::to_string).chain([summary]).collect();
                self.output.report(&json!({"accepted": taken}), lines.join("\n"));
            }
            Action::Export { model, format, out, force, to } => {
                if let Some(out) = out.as_ref().filter(|out| out.exists() && !force) {
                    return Err(Error::file(
                        out,
                        "it is there already, and may have been edited; --force replaces it",
                    ));
                } else if to.is_some() && *format != Format::Pytest {
                    return Err(Error::invalid("--to goes with --format pytest"));
                }
                let model = Model::load(model)?;
                let text = match format {
                    Format::Graphwalker => export::graphwalker(&model),
                    Format::Graphviz => export::graphviz(&model),
                    Format::Pages => export::python::pages(&model),
                    Format::Pytest => export::python::tests(
                        &model,
                        &from_beside(out.as_deref(), &model.folder)?,
                        to.as_deref(),
                    )?,
                };
                match out {
                    Some(path) => replace_file(path, text).map(|()| {
                        self.output.report(&json!({"file": path}), format!("Wrote {}", path.display()))
                    })?,
                    None => say(text.trim_end()),
                }
            }
        }
        Ok(0)
    }
}

/// The way to a folder from the one that a file is in, or else from the working folder.
fn from_beside(file: Option<&Path>, folder: &Path) -> Result<String> {
    let absolute = |path: &Path| std::path::absolute(path).map_err(|cause| Error::file(path, cause));
    let (start, folder) =
        (absolute(file.unwrap_or(Path::new("file")))?.with_file_name(""), absolute(&folder.join("."))?);
    Ok(pathdiff::diff_paths(&folder, start).unwrap_or(folder).display().to_string())
}
