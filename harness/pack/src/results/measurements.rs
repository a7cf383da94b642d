//! The figures that tests have stored, summed up by build.

use std::collections::BTreeMap;

use serde::Serialize;
use tenfoot_core::Result;
use utoipa::ToSchema;

use super::queries::MOST_BUILDS;
use super::{Filter, Store};

/// Only the newest of those that match count, which bounds the time of an answer.
const MOST_VALUES: usize = 200_000;

/// Percentiles are interpolated between the two nearest values.
#[derive(Serialize, ToSchema)]
pub struct Distribution {
    pub build: String,
    pub count: usize,
    pub sum: f64,
    pub min: f64,
    pub p50: f64,
    pub p90: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

impl Distribution {
    fn new(build: String, mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        let at = |share: f64| {
            let place = share * (values.len() - 1) as f64;
            let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        let (count, sum) = (values.len(), values.iter().sum());
        Self {
            build,
            count,
            sum,
            min: at(0.0),
            p50: at(0.5),
            p90: at(0.9),
            p95: at(0.95),
            p99: at(0.99),
            max: at(1.0),
        }
    }
}

impl Store {
    /// For each name, its latest builds from the oldest.
    pub fn measurements(&self, filter: &Filter) -> Result<BTreeMap<String, Vec<Distribution>>> {
        let query = format!(
            "SELECT name, build, value FROM measurements CROSS JOIN results ON id = result
             WHERE {{}} ORDER BY result DESC LIMIT {MOST_VALUES}"
        );
        let rows = self.select(&query, filter, |row| <(String, String, f64)>::try_from(row))?;
        let mut names: BTreeMap<String, BTreeMap<String, (usize, Vec<f64>)>> = BTreeMap::new();
        for (age, (name, build, value)) in rows.into_iter().rev().enumerate() {
            names.entry(name).or_default().entry(build).or_insert((age, Vec::new())).1.push(value);
        }
        let in_order = |builds: BTreeMap<String, (usize, Vec<f64>)>| {
            let mut builds: Vec<_> = builds.into_iter().collect();
            builds.sort_by_key(|(_, (age, _))| *age);
            let latest = builds.split_off(builds.len().saturating_sub(MOST_BUILDS));
            latest.into_iter().map(|(build, (_, values))| Distribution::new(build, values)).collect()
        };
        Ok(names.into_iter().map(|(name, builds)| (name, in_order(builds))).collect())
    }
}
