//! The dreaming folder's `config.json`. Other keys in it are left to the tools that wrote them.

use std::collections::HashMap;

use anyhow::Result;
use serde::Deserialize;

use super::Dreaming;
use crate::learnings::event::nullable;
use crate::learnings::write::Dwell;
use crate::learnings::{Name, disk};

#[derive(Debug, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    /// The projects to mine. When empty, all that have transcripts.
    #[serde(deserialize_with = "nullable")]
    pub(crate) scopes: Vec<Name>,
    /// How far back the first run for a project reads.
    pub(super) lookback_days: u16,
    pub(super) map_model: String,
    pub(super) reduce_model: String,
    pub(super) daily_cost_cap_usd: f64,
    pub(super) cost_pricing: HashMap<String, Price>,
    pub(super) request_timeout_seconds: u32,
    pub(crate) optimistic_integration: Optimistic,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, Deserialize)]
pub(super) struct Price {
    pub(super) input_per_million: f64,
    pub(super) output_per_million: f64,
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub(crate) struct Optimistic {
    pub(crate) enabled: bool,
    pub(crate) dwell_hours: Dwell,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scopes: Vec::new(),
            lookback_days: 7,
            map_model: "claude-sonnet-5".into(),
            reduce_model: "claude-opus-4-8".into(),
            daily_cost_cap_usd: 10.0,
            cost_pricing: HashMap::new(),
            request_timeout_seconds: 300,
            optimistic_integration: Optimistic::default(),
        }
    }
}

impl Default for Optimistic {
    fn default() -> Self {
        Self { enabled: false, dwell_hours: Dwell::DAY }
    }
}

impl Dreaming {
    pub(crate) fn settings(&self) -> Result<Settings> {
        disk::read_json(&self.root.join("config.json"))
    }
}
