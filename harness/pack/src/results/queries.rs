//! Questions to the stored results.

use std::collections::BTreeMap;

use rusqlite::params_from_iter;
use rusqlite::types::Value;
use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result};
use utoipa::{IntoParams, ToSchema};

use super::{Outcome, Record, Store, word};

const MOST_CAUSES: usize = 100;
pub(super) const MOST_BUILDS: usize = 30;
const MOST_TAGS: usize = 500;

#[derive(Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    pub id: Option<i64>,
    /// Only results older than the one of this id, for the next page.
    pub before: Option<i64>,
    /// NAME=VALUE
    pub tag: Option<String>,
    pub build: Option<String>,
    /// Any part of the test's name.
    pub test: Option<String>,
    #[param(inline)]
    pub outcome: Option<Outcome>,
    pub cause: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Row {
    pub id: i64,
    /// Its folder among the results; null once that has been deleted.
    pub evidence: Option<String>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Serialize, ToSchema)]
pub struct Cause {
    cause: String,
    failures: i64,
    tests: i64,
    /// The id of the last.
    latest: i64,
}

#[derive(Serialize, ToSchema)]
pub struct Build {
    build: String,
    passed: i64,
    failed: i64,
    /// Of the runs that passed.
    mean_secs: Option<f64>,
}

#[derive(Default, Serialize, ToSchema)]
pub struct Choices {
    /// Newest first.
    builds: Vec<String>,
    tags: Vec<String>,
}

impl Filter {
    fn sql(&self) -> (String, Vec<Value>) {
        let conditions = [
            ("id = ?", self.id.map(Value::from)),
            ("id < ?", self.before.map(Value::from)),
            ("id IN (SELECT result FROM tags WHERE tag = ?)", self.tag.clone().map(Value::from)),
            ("build = ?", self.build.clone().map(Value::from)),
            ("instr(test, ?)", self.test.clone().map(Value::from)),
            ("outcome = ?", self.outcome.map(|outcome| word(&outcome).into())),
            ("cause = ?", self.cause.clone().map(Value::from)),
        ];
        let (texts, values): (Vec<_>, _) =
            conditions.into_iter().filter_map(|(text, value)| Some((text, value?))).unzip();
        ([&["TRUE"], &texts[..]].concat().join(" AND "), values)
    }
}

impl Store {
    /// `{}` in the query stands for the filter's condition.
    pub(super) fn select<T>(
        &self,
        query: &str,
        filter: &Filter,
        read: impl Fn(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let (condition, values) = filter.sql();
        self.attempt(|connection| {
            connection
                .prepare(&query.replace("{}", &condition))?
                .query_map(params_from_iter(values), read)?
                .collect()
        })
    }

    /// Newest first.
    pub fn rows(&self, filter: &Filter, most: usize) -> Result<Vec<Row>> {
        let query = format!(
            "SELECT id, evidence, record FROM results WHERE id IN (SELECT id FROM results WHERE {{}} ORDER BY id DESC LIMIT {most}) ORDER BY id DESC"
        );
        let rows = self.select(&query, filter, |row| <(i64, Option<String>, String)>::try_from(row))?;
        let parse = |(id, evidence, record): (_, _, String)| {
            Ok(Row { id, evidence, record: serde_json::from_str(&record).map_err(Error::internal)? })
        };
        rows.into_iter().map(parse).collect()
    }

    /// How many there are of each outcome.
    pub fn counts(&self, filter: &Filter) -> Result<BTreeMap<String, i64>> {
        Ok(self
            .select("SELECT outcome, count(*) FROM results WHERE {} GROUP BY outcome", filter, |row| {
                row.try_into()
            })?
            .into_iter()
            .collect())
    }

    /// The commonest first.
    pub fn causes(&self, filter: &Filter) -> Result<Vec<Cause>> {
        let query = format!(
            "SELECT cause, count(*), count(DISTINCT test), max(id) FROM results
             WHERE outcome IN ('failed', 'error', 'unfinished') AND cause IS NOT NULL AND {{}}
             GROUP BY cause ORDER BY 2 DESC LIMIT {MOST_CAUSES}"
        );
        self.select(&query, filter, |row| {
            Ok(Cause { cause: row.get(0)?, failures: row.get(1)?, tests: row.get(2)?, latest: row.get(3)? })
        })
    }

    /// For each test, its latest builds from the oldest. Only the device's failures count against it.
    pub fn history(&self, filter: &Filter) -> Result<BTreeMap<String, Vec<Build>>> {
        let query = "SELECT test, build, sum(outcome = 'passed'), sum(outcome = 'failed'),
                            avg(iif(outcome = 'passed', duration_secs, NULL))
                     FROM results WHERE {} GROUP BY build, test ORDER BY min(start_time)";
        let read = |row: &rusqlite::Row| {
            Ok((
                row.get(0)?,
                Build {
                    build: row.get(1)?,
                    passed: row.get(2)?,
                    failed: row.get(3)?,
                    mean_secs: row.get(4)?,
                },
            ))
        };
        let mut tests: BTreeMap<String, Vec<Build>> = BTreeMap::new();
        for (test, build) in self.select(query, filter, read)? {
            tests.entry(test).or_default().push(build);
        }
        tests.values_mut().for_each(|builds| drop(builds.drain(..builds.len().saturating_sub(MOST_BUILDS))));
        Ok(tests)
    }

    pub fn choices(&self) -> Result<Choices> {
        let list = |query: &str| {
            self.select(&format!("{query} LIMIT {MOST_TAGS}"), &Filter::default(), |row| row.get(0))
        };
        Ok(Choices {
            builds: list("SELECT build FROM results WHERE build != '' GROUP BY build ORDER BY max(id) DESC")?,
            tags: list("SELECT DISTINCT tag FROM tags WHERE tag NOT LIKE 'build=%'")?,
        })
    }
}
