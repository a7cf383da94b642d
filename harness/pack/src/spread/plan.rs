//! Which tests run on which kinds of device, in what order, and how often.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tenfoot_core::{Error, Result};
use tenfoot_device::tags::check_served;
use tenfoot_device::{Candidate, Tags};

use crate::results::{Fault, Outcome, Record};

/// Each costs a thread on a rig, and a place in its queue.
const MOST_GROUPS: usize = 500;
const MOST_TESTS: usize = 1_000_000;

#[derive(Debug, Clone, Default)]
pub struct Spread {
    /// What every device must have.
    pub devices: Tags,
    /// Kinds of box, or the names of tags such as `model=ultra` whose values are kinds.
    pub each: Vec<String>,
    pub soak: Option<Duration>,
    /// The seed, if the order is random.
    pub shuffle: Option<u64>,
}

/// What pytest found.
#[derive(Default, Serialize, Deserialize)]
pub struct Listing {
    pub tests: Vec<Listed>,
    /// Each file that could not be loaded, and why.
    pub unloadable: Vec<(String, String)>,
    /// From `--maxfail` or `-x`; 0 is no limit.
    pub most_failures: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub id: String,
    /// The tags of each of its devices.
    pub needs: Vec<Tags>,
}

/// One run of one test.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Task {
    pub number: u64,
    /// What pytest calls the test.
    pub id: String,
    /// What its result is called.
    pub name: String,
    /// In a lab, tells this attempt from any other.
    #[serde(skip)]
    pub claim: String,
}

pub struct Group {
    pub needs: Vec<Tags>,
    tasks: Vec<Task>,
    taken: usize,
    random: Option<fastrand::Rng>,
    repeats_until: Option<Instant>,
}

pub struct Plan {
    /// Those that fewest devices can serve come first.
    pub groups: Vec<Group>,
    /// The results of what cannot run.
    pub settled: Vec<Record>,
    pub most_failures: usize,
}

impl Spread {
    /// Fails unless every kind has a device in service.
    pub fn kinds(&self, rigs: &[Vec<Candidate>]) -> Result<Vec<Option<Tags>>> {
        check_served(std::slice::from_ref(&self.devices), rigs)?;
        let devices = rigs.iter().flatten().filter(|device| self.devices.fit(&device.name, &device.tags));
        let tags: BTreeSet<_> =
            devices.flat_map(|device| &device.tags).map(|tag| tag.to_lowercase()).collect();
        let mut kinds = BTreeSet::new();
        for each in self.each.iter().map(|each| each.trim().to_lowercase()) {
            let is_a_value =
                |tag: &&String| tag.split_once(['=', ':']).is_some_and(|(name, _)| name.trim() == each);
            let values: Vec<_> = tags.iter().filter(is_a_value).collect();
            for kind in if values.is_empty() { vec![&each] } else { values } {
                let kind: Tags = kind.parse()?;
                check_served(&[self.devices.and(&kind)], rigs)?;
                kinds.insert(Some(kind));
            }
        }
        Ok(if kinds.is_empty() { vec![None] } else { kinds.into_iter().collect() })
    }

    pub fn plan(&self, listing: Listing, rigs: &[Vec<Candidate>]) -> Result<Plan> {
        let kinds = self.kinds(rigs)?;
        if listing.tests.is_empty() && listing.unloadable.is_empty() {
            return Err(Error::invalid("no tests found"));
        } else if listing.tests.len() * kinds.len() > MOST_TESTS {
            return Err(Error::invalid(format!("a run may have at most {MOST_TESTS} tests")));
        }
        let mut sorted: BTreeMap<(Vec<Tags>, Vec<Tags>), Vec<Task>> = BTreeMap::new();
        for (Listed { id, needs: asked }, kind) in
            listing.tests.iter().flat_map(|test| kinds.iter().map(move |kind| (test, kind)))
        {
            let mut needs: Vec<_> = asked.iter().map(|need| need.and(&self.devices)).collect();
            needs.iter_mut().zip(kind).for_each(|(first, kind)| *first = first.and(kind));
            let name = kind.as_ref().map_or(id.clone(), |kind| format!("{id} ({kind})"));
            sorted.entry((needs, asked.clone())).or_default().push(Task {
                id: id.clone(),
                name,
                ..Task::default()
            });
        }
        if sorted.len() > MOST_GROUPS {
            return Err(Error::invalid(format!(
                "a run's tests may ask for at most {MOST_GROUPS} sets of devices"
            )));
        }

        let unloadable = |(file, details): (String, String)| Record {
            details: Some(details),
            ..Record::broken(&file, Fault::Test, "the tests could not be loaded")
        };
        let mut settled: Vec<_> = listing.unloadable.into_iter().map(unloadable).collect();
        let mended = |rig: &Vec<Candidate>| {
            rig.iter().map(|device| Candidate { out: None, ..device.clone() }).collect()
        };
        let (mended, mut groups): (Vec<_>, _) = (rigs.iter().map(mended).collect(), Vec::new());
        for ((needs, asked), tasks) in sorted {
            let Err(lack) = check_served(&needs, rigs) else {
                let random =
                    self.shuffle.map(|seed| fastrand::Rng::with_seed(seed.wrapping_add(groups.len() as u64)));
                let repeats_until = self.soak.map(|soak| Instant::now() + soak);
                groups.push(Group { needs, tasks, taken: 0, random, repeats_until });
                continue;
            };
            // There are such devices, but this run was told to use others.
            let is_left_out = check_served(&asked, &mended).is_ok() && check_served(&needs, &mended).is_err();
            settled.extend(tasks.iter().map(|Task { name, .. }| match is_left_out {
                true => Record::new(name, Outcome::Skipped, "it is for other devices than this run's"),
                false => Record::broken(name, Fault::Rig, &lack),
            }));
        }
        groups.sort_by_cached_key(|Group { needs, .. }| {
            let fitting = rigs.iter().flatten().filter(|device| needs[0].fit(&device.name, &device.tags));
            (std::cmp::Reverse(needs.len()), fitting.count())
        });
        Ok(Plan { groups, settled, most_failures: listing.most_failures })
    }
}

impl Group {
    pub fn is_a_soak(&self) -> bool {
        self.repeats_until.is_some()
    }

    pub fn has_more(&self) -> bool {
        self.repeats_until.map_or(self.taken < self.tasks.len(), |until| Instant::now() < until)
    }

    /// How many are left of this pass through its tests.
    pub fn left(&self) -> usize {
        if self.has_more() { self.tasks.len() - self.taken % self.tasks.len() } else { 0 }
    }

    pub fn take(&mut self) -> Option<Task> {
        self.has_more().then(|| {
            let place = self.taken % self.tasks.len();
            self.random.iter_mut().filter(|_| place == 0).for_each(|random| random.shuffle(&mut self.tasks));
            self.taken += 1;
            self.tasks[place].clone()
        })
    }

    /// Ends it, and returns what is left of this pass.
    pub fn close(&mut self) -> Vec<Task> {
        let left = self.tasks[self.tasks.len() - self.left()..].to_vec();
        (self.repeats_until, self.taken) = (self.repeats_until.map(|_| Instant::now()), self.tasks.len());
        left
    }
}
