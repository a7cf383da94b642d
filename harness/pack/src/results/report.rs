//! Pages that open from disk, with no server: one for a run, and one for each of its tests.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tenfoot_core::{Error, Result, replace_file};

use super::{Record, record};

pub const FILE: &str = "report.html";
const JSON_FILE: &str = "results.json";
pub(super) const RUN_FILES: [&str; 2] = [FILE, JSON_FILE];
/// The daemon's pages share these.
pub const THEME: &str = include_str!("../../report/theme.css");
pub const HELPERS: &str = include_str!("../../report/dom.js");
const LINKED: [&str; 3] = ["trace.jsonl", "log.txt", "output.txt"];

fn page(script: &str, data: &Value) -> String {
    // With no `<`, nothing in the data can end its element.
    let data = data.to_string().replace('<', "\\u003c");
    let (style, helpers) = (include_str!("../../report/report.css"), HELPERS.replace("export ", ""));
    format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
         <title>Tenfoot</title><link rel=icon href='data:,'><style>{THEME}{style}</style><body>\
         <script type=application/json id=data>{data}</script><script type=module>{helpers}{script}</script>\n"
    )
}

/// `up` is the address of the list that the test is in.
pub fn of_test(folder: &Path, up: &str) -> Result<String> {
    let is_a_file = |name: &str| folder.join(name).symlink_metadata().is_ok_and(|about| about.is_file());
    let trace = is_a_file(LINKED[0])
        .then(|| std::fs::read(folder.join(LINKED[0])).ok())
        .flatten()
        .unwrap_or_default();
    let screenshots =
        ["screenshot.png".into()].into_iter().chain((2..).map(|number| format!("screenshot-{number}.png")));
    let data = json!({
        "record": Record::load(folder)?,
        "trace": String::from_utf8_lossy(&trace),
        "screenshots": screenshots.take_while(|name: &String| is_a_file(name)).collect::<Vec<_>>(),
        "files": LINKED.into_iter().filter(|name| is_a_file(name)).collect::<Vec<_>>(),
        "up": up,
    });
    Ok(page(
        concat!(
            include_str!("../../report/events.js"),
            include_str!("../../report/player.js"),
            include_str!("../../report/test.js")
        ),
        &data,
    ))
}

pub fn write_for_test(folder: &Path) -> Result<()> {
    replace_file(&folder.join(FILE), of_test(folder, &format!("../{FILE}"))?)
}

/// The tests in a run's folder, in the order in which they began.
pub fn records(run: &Path) -> Result<Vec<(Record, Option<PathBuf>)>> {
    let folders =
        run.read_dir().map_err(|cause| Error::file(run, cause))?.flatten().map(|entry| entry.path());
    let load = |folder: PathBuf| Ok((Record::load(&folder)?, Some(folder)));
    let mut records =
        folders.filter(|folder| folder.join(record::FILE).exists()).map(load).collect::<Result<Vec<_>>>()?;
    records.sort_by(|one, other| one.0.start_time.total_cmp(&other.0.start_time));
    Ok(records)
}

/// Writes the run's page and JSON, and any page that a killed test lacks. Returns the page, and the JSON.
pub fn write_for_run(run: &Path) -> Result<(PathBuf, Value)> {
    let mut results = Vec::new();
    for (record, folder) in records(run)? {
        let folder = folder.unwrap_or_default();
        if !folder.join(FILE).exists() || record.outcome == super::Outcome::Unfinished {
            write_for_test(&folder)?;
        }
        let mut result = json!(record);
        result["evidence"] = folder.file_name().unwrap_or_default().to_string_lossy().into();
        results.push(result);
    }
    let data = json!({"format": "tenfoot-results", "version": 1, "results": results});
    replace_file(&run.join(JSON_FILE), format!("{data:#}\n"))?;
    replace_file(&run.join(FILE), page(include_str!("../../report/run.js"), &data))?;
    Ok((run.join(FILE), data))
}

/// A run's own folder, or else the newest run in it.
pub fn find_run(folder: &Path) -> Result<PathBuf> {
    let inside = |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let began = |run: &PathBuf| {
        inside(run).filter_map(|test| test.join(record::FILE).metadata().ok()?.modified().ok()).max()
    };
    let runs = [folder.to_owned()].into_iter().chain(inside(folder));
    let newest = runs.filter_map(|run| Some((began(&run)?, run))).max().map(|(_, run)| run);
    let of_a_test = || folder.join(record::FILE).exists().then(|| folder.join(".."));
    newest
        .or_else(of_a_test)
        .ok_or_else(|| Error::file(folder, "there are no results here; `tenfoot run` makes them"))
}
