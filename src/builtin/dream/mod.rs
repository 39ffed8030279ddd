//! Nightly mining: what went wrong in past sessions becomes proposals for the learnings store.
//!
//! [`mine`] reads new transcripts into [`evidence`]. An analyser, [`offline`] or a [`model`], turns
//! that into [`proposal`]s, which wait in the [`queue`] for a person's [`review`] or, where that is
//! switched on, for [`optimistic`] integration.

pub(crate) mod api;
mod cost;
mod evidence;
pub(crate) mod mine;
pub(crate) mod model;
pub(crate) mod offline;
pub(crate) mod optimistic;
pub(crate) mod proposal;
pub(crate) mod queue;
mod rejected;
mod remedy;
pub(crate) mod review;
pub(crate) mod runs;
pub(crate) mod schedule;
pub(crate) mod settings;
mod tidy;
mod transcript;

use std::fs::File;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::base::fs::{self, At};
use crate::builtin::learnings::Store;

/// The dreaming folder, the store that it feeds, and the moment at which a command looks at them.
pub(crate) struct Dreaming {
    pub(crate) root: Utf8PathBuf,
    pub(crate) store: Store,
    pub(crate) now: Timestamp,
    pub(crate) progress: &'static dyn Progress,
}

/// What long work tells the user while it runs.
pub(crate) trait Progress {
    fn step(&self, message: &str);
    fn warn(&self, message: &str);
}

/// The `version` of a file in `state/`. The default is the one that ccgm reads and writes.
#[derive(Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
struct StateVersion(u32);

impl Default for StateVersion {
    fn default() -> Self {
        Self(1)
    }
}

impl StateVersion {
    fn ensure_known(&self, path: &Utf8Path) -> Result<()> {
        ensure!(*self == Self::default(), "{path} is from a newer ccgm; upgrade it");
        Ok(())
    }
}

impl Dreaming {
    /// Files are named by the day in UTC.
    pub(crate) fn today(&self) -> Date {
        self.now.to_zoned_datetime(TimeZone::UTC).date()
    }

    /// Keeps two runs from paying for the same transcripts.
    pub(crate) fn lock_run(&self) -> fs::Result<File> {
        self.lock(".run.lock")
    }

    fn lock(&self, name: &str) -> fs::Result<File> {
        let path = self.state(name);
        fs::create_dir_all(&self.state(""))?;
        let file = File::options().read(true).append(true).create(true).open(&path);
        file.and_then(|file| file.lock().map(|()| file)).at("lock", &path)
    }

    fn state(&self, name: &str) -> Utf8PathBuf {
        self.root.join("state").join(name)
    }

    fn days_ago(&self, days: u16) -> Timestamp {
        self.now - jiff::SignedDuration::from_hours(24 * i64::from(days))
    }
}
