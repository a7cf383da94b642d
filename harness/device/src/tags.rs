//! Asking for devices by what they are.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result};
use utoipa::ToSchema;

use crate::{Health, Service};

/// Every device has this tag, and its own name as another.
const ALL: &str = "all";
const LONGEST: usize = 1000;
pub const MOST_DEVICES: usize = 16;

/// What one device must have: `roku,uk` asks for both tags, and `roku|firetv` for either.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "String", into = "String")]
#[schema(value_type = String, example = "roku,uk")]
pub struct Tags(Vec<String>);

/// A device, as far as choosing one goes.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub name: String,
    pub tags: Vec<String>,
    /// Why it has been taken out.
    pub out: Option<String>,
}

impl From<&Health> for Candidate {
    fn from(health: &Health) -> Self {
        let out = health.problem.clone().filter(|_| health.service == Service::Out);
        Self { name: health.name.clone(), tags: health.tags.clone(), out }
    }
}

impl Tags {
    pub fn fit(&self, name: &str, tags: &[String]) -> bool {
        let own: Vec<_> =
            tags.iter().map(|tag| tag.trim()).chain([name, ALL]).map(str::to_lowercase).collect();
        self.0.iter().all(|term| term.split('|').any(|tag| own.iter().any(|own| own == tag.trim())))
    }

    /// What is left to ask of a device that is known to have this tag.
    pub fn given(&self, tag: &str) -> Self {
        Self(self.0.iter().filter(|term| !Self(vec![(*term).clone()]).fit(tag, &[])).cloned().collect())
    }

    pub fn and(&self, other: &Self) -> Self {
        let mut terms = [&self.0[..], &other.0].concat();
        terms.sort();
        terms.dedup();
        Self(terms)
    }
}

impl FromStr for Tags {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.len() > LONGEST {
            return Err(Error::invalid(format!(
                "the tags for a device may have at most {LONGEST} characters"
            )));
        }
        let terms = text.split(',').map(|term| term.trim().to_lowercase());
        Ok(Self(terms.filter(|term| !term.is_empty() && term != ALL).collect()).and(&Self::default()))
    }
}

impl TryFrom<String> for Tags {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Tags> for String {
    fn from(tags: Tags) -> Self {
        tags.to_string()
    }
}

impl Display for Tags {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() { f.write_str(ALL) } else { f.write_str(&self.0.join(",")) }
    }
}

/// A different device for each need, as indices. Earlier devices are preferred.
pub fn assign(needs: &[Tags], devices: &[&Candidate]) -> Option<Vec<usize>> {
    /// Finds a device for one need, moving earlier needs to other devices if it must.
    fn place(need: usize, fitting: &[Vec<usize>], users: &mut [Option<usize>], tried: &mut [bool]) -> bool {
        let unused = fitting[need].iter().copied().find(|&device| users[device].is_none());
        let found = unused.or_else(|| {
            fitting[need].iter().copied().find(|&device| {
                !std::mem::replace(&mut tried[device], true)
                    && users[device].is_some_and(|user| place(user, fitting, users, tried))
            })
        });
        found.map(|device| users[device] = Some(need)).is_some()
    }
    let fitting = |need: &Tags| {
        (0..devices.len()).filter(|&index| need.fit(&devices[index].name, &devices[index].tags)).collect()
    };
    let (fitting, mut users): (Vec<_>, _) = (needs.iter().map(fitting).collect(), vec![None; devices.len()]);
    (0..needs.len()).all(|need| place(need, &fitting, &mut users, &mut vec![false; devices.len()])).then(
        || (0..needs.len()).filter_map(|need| users.iter().position(|user| *user == Some(need))).collect(),
    )
}

/// Fails, and says what there is, unless one of the rigs has devices in service for all the needs at once.
pub fn check_served(needs: &[Tags], rigs: &[Vec<Candidate>]) -> Result<()> {
    const MOST_LISTED: usize = 20;
    let serves = |rig: &Vec<Candidate>| {
        assign(needs, &rig.iter().filter(|device| device.out.is_none()).collect::<Vec<_>>()).is_some()
    };
    if rigs.iter().any(serves) {
        return Ok(());
    }
    let describe = |Candidate { name, tags, out }: &Candidate| {
        let out = out.as_ref().map_or_default(|why| format!(", out of service: {why}"));
        format!("{name} [{}]{out}", tags.join(", "))
    };
    let mut devices: Vec<_> = rigs.iter().flatten().collect();
    devices.sort_by_key(|device| !needs.iter().any(|need| need.fit(&device.name, &device.tags)));
    let listed: Vec<_> = devices.iter().take(MOST_LISTED).map(|device| describe(device)).collect();
    let quoted: Vec<_> = needs.iter().map(|need| format!("{:?}", need.to_string())).collect();
    let lack = match &quoted[..] {
        [one] => format!("no device can serve {one}"),
        several => format!("no rig has {} devices for {}", several.len(), several.join(" and ")),
    };
    let there = if listed.is_empty() { "none".into() } else { listed.join("; ") };
    Err(Error::NoDevice { problem: format!("{lack}. The devices are: {there}") })
}
