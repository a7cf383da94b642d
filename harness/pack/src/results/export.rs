//! Results in the forms that other programs read.

use std::path::{Path, PathBuf};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use tenfoot_core::{Error, Result};

use super::{Outcome, Record, Row, word};

pub fn junit(records: &[(Record, Option<PathBuf>)]) -> Result<String> {
    let mut suite = TestSuite::new("tenfoot");
    suite.add_test_cases(records.iter().map(|(record, evidence)| test_case(record, evidence.as_deref())));
    Report::new("tenfoot").add_test_suite(suite).to_string().map_err(Error::internal)
}

fn test_case(record: &Record, evidence: Option<&Path>) -> TestCase {
    let mut status = match record.outcome {
        Outcome::Passed => TestCaseStatus::success(),
        Outcome::Skipped => TestCaseStatus::skipped(),
        Outcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Outcome::Error | Outcome::Unfinished => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    if let Some(message) = &record.message {
        status.set_message(message).set_description(record.details.as_ref().unwrap_or(message));
    }
    if let Some(fault) = record.fault {
        status.set_type(word(&fault));
    }
    let (file, name) = record.test.split_once("::").unwrap_or((&record.test, &record.test));
    let mut case = TestCase::new(name, status);
    case.set_classname(file.trim_end_matches(".py").replace('/', ".").trim_start_matches('.'));
    case.set_time(Duration::try_from_secs_f64(record.duration_secs).unwrap_or_default());
    case.add_properties(record.devices.iter().map(|device| ("device", device.as_str())));
    case.add_properties(record.tags.iter().map(|(name, value)| (format!("tag.{name}"), value.clone())));
    case.add_properties(record.rig.iter().map(|rig| ("rig", rig.as_str())));
    case.add_properties(record.problems.iter().map(|problem| ("problem", problem.as_str())));
    for (name, values) in &record.measurements {
        case.add_properties(values.iter().map(|value| (format!("measurement.{name}"), value.to_string())));
    }
    if let Some(folder) = evidence {
        case.add_property(("evidence", folder.to_string_lossy().as_ref()));
    }
    case
}

pub fn csv(rows: &[Row]) -> Result<Vec<u8>> {
    // A spreadsheet would take these for the start of a formula.
    let inert = |text: &str| {
        format!("{}{text}", if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" })
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let header =
        ["start_time", "test", "outcome", "fault", "duration_secs", "devices", "rig", "tags", "message"];
    writer.write_record(header).map_err(Error::internal)?;
    for Row { record, .. } in rows {
        let time = jiff::Timestamp::from_second(record.start_time as i64).map_err(Error::internal)?;
        let tags: Vec<_> = record.tags.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let cells = [
            time.to_string(),
            record.test.clone(),
            word(&record.outcome),
            word(&record.fault),
            format!("{:.3}", record.duration_secs),
            record.devices.join(" "),
            record.rig.clone().unwrap_or_default(),
            tags.join(" "),
            record.message.clone().unwrap_or_default(),
        ];
        writer.write_record(cells.map(|cell| inert(&cell))).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}
