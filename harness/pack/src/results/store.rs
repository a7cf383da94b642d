//! The results of many runs, in SQLite, and the limit on how long they are kept.

use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior, params};
use tenfoot_core::clock::Time;
use tenfoot_core::{Error, Result};
use tenfoot_device::config::Retention;

use super::{Record, record, word};

const FILE: &str = "results.db";
const VERSION: i64 = 1;
const DAY_SECS: f64 = 86_400.0;
/// A result outlives its evidence, for the history of its test.
const ROW_DAYS: f64 = 400.0;

pub struct Store {
    pub(super) connection: Connection,
    pub root: PathBuf,
}

impl Store {
    /// `None` if nothing has been stored in this folder.
    pub fn existing(root: &Path) -> Result<Option<Self>> {
        root.join(FILE).exists().then(|| Self::open(root)).transpose()
    }

    pub fn open(root: &Path) -> Result<Self> {
        let open = || {
            let mut connection = Connection::open(root.join(FILE))?;
            connection.busy_timeout(Duration::from_secs(10))?;
            let version = |connection: &Connection| {
                connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))
            };
            if version(&connection)? == 0 {
                let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
                if version(&transaction)? == 0 {
                    transaction.execute_batch(include_str!("schema.sql"))?;
                }
                transaction.commit()?;
                // Then nobody who reads keeps a test waiting. It fails if another run is doing the same.
                let _ = connection.pragma_update(None, "journal_mode", "wal");
            }
            connection.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")?;
            rusqlite::Result::Ok((version(&connection)?, connection))
        };
        match open().map_err(|cause: rusqlite::Error| Error::file(&root.join(FILE), cause))? {
            (VERSION, connection) => Ok(Self { connection, root: root.into() }),
            (version, _) => Err(Error::file(
                &root.join(FILE),
                format!("this Tenfoot reads version {VERSION}, not {version}"),
            )),
        }
    }

    pub(super) fn attempt<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        work(&self.connection).map_err(|cause| Error::file(&self.root.join(FILE), cause))
    }

    /// Adds a result, or replaces the one of this id. Returns its id.
    pub fn put(&self, id: Option<i64>, record: &Record, evidence: &Path) -> Result<i64> {
        let brief = Record { details: None, measurements: Default::default(), ..record.clone() };
        let brief = serde_json::to_string(&brief).map_err(Error::internal)?;
        let (folder, build) =
            (evidence.strip_prefix(&self.root).ok().and_then(Path::to_str), record.tags.get("build"));
        let tags = record.tags.iter().map(|(name, value)| format!("{name}={value}"));
        let tags = tags.chain(record.devices.iter().map(|device| format!("device={device}")));
        let tags = tags.chain(record.rig.iter().map(|rig| format!("rig={rig}")));
        self.attempt(|connection| {
            let transaction = connection.unchecked_transaction()?;
            transaction.execute(
                "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ifnull(?, ''), ?, ?, ?, ?)",
                params![
                    id,
                    record.test,
                    word(&record.outcome),
                    record.start_time,
                    record.duration_secs,
                    build,
                    record.cause(),
                    folder,
                    size(evidence) as i64,
                    brief
                ],
            )?;
            let id = transaction.last_insert_rowid();
            for tag in tags {
                transaction.execute("INSERT OR IGNORE INTO tags VALUES (?, ?)", params![tag, id])?;
            }
            for (name, values) in &record.measurements {
                let mut insert = transaction.prepare("INSERT INTO measurements VALUES (?, ?, ?)")?;
                values.iter().try_for_each(|value| insert.execute(params![id, name, value]).map(drop))?;
            }
            transaction.commit().map(|()| id)
        })
    }

    /// A stored path, unless it leads out of the results.
    pub fn folder(&self, evidence: &str) -> Option<PathBuf> {
        let is_plain = Path::new(evidence).components().all(|part| matches!(part, Component::Normal(_)));
        let (root, folder) = (self.root.canonicalize().ok()?, self.root.join(evidence).canonicalize().ok()?);
        (is_plain && folder != root && folder.starts_with(root) && folder.join(record::FILE).exists())
            .then_some(folder)
    }

    /// Deletes the oldest evidence that is past the limits. What began after `spared` stays whatever its size.
    pub fn prune(&self, retention: Retention, now: Time, spared: Time) -> Result<()> {
        let query = "SELECT id, evidence FROM results WHERE id IN (
                         SELECT id FROM (
                             SELECT id, start_time, sum(bytes) OVER (ORDER BY id DESC) AS total
                             FROM results WHERE evidence IS NOT NULL)
                         WHERE start_time < ?1 OR (total > ?2 AND start_time < ?3))
                     AND (outcome != 'unfinished' OR start_time < ?1)";
        let limits = params![now - retention.days * DAY_SECS, retention.gigabytes * 1e9, spared];
        let old: Vec<(i64, String)> = self.attempt(|connection| {
            connection.prepare(query)?.query_map(limits, |row| row.try_into())?.collect()
        })?;
        for (id, evidence) in old {
            if let Some(folder) = self.folder(&evidence) {
                std::fs::remove_dir_all(&folder).map_err(|cause| Error::file(&folder, cause))?;
                if evidence.contains('/') {
                    forget_if_empty(&folder.with_file_name(""));
                }
            }
            self.attempt(|connection| {
                connection.execute("UPDATE results SET evidence = NULL, bytes = 0 WHERE id = ?", [id])
            })?;
        }
        let forgotten = [now - ROW_DAYS * DAY_SECS];
        self.attempt(|connection| {
            connection
                .execute("DELETE FROM results WHERE start_time < ? AND evidence IS NULL", forgotten)
                .map(drop)
        })
    }
}

/// A run's folder goes with its last test, unless the user has put something in it.
fn forget_if_empty(run: &Path) {
    if run
        .read_dir()
        .is_ok_and(|mut entries| entries.all(|entry| entry.is_ok_and(|entry| !entry.path().is_dir())))
    {
        super::report::RUN_FILES.iter().for_each(|name| drop(std::fs::remove_file(run.join(name))));
        let _ = std::fs::remove_dir(run);
    }
}

fn size(folder: &Path) -> u64 {
    let size = |entry: std::fs::DirEntry| {
        entry.metadata().map_or(0, |about| if about.is_dir() { size(&entry.path()) } else { about.len() })
    };
    folder.read_dir().into_iter().flatten().flatten().map(size).sum()
}
