//! The dreaming folder's `config.json`.

use std::collections::HashMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Dreaming;
use crate::base::jsonl;
use crate::builtin::learnings::PlainName;
use crate::builtin::learnings::event::nullable;
use crate::builtin::learnings::write::Dwell;

/// US dollars for a million tokens of input and of output, and the models that cost that.
const PRICES: [(f64, f64, &[&str]); 6] = [
    (1.0, 5.0, &["haiku-4-5"]),
    (2.0, 10.0, &["sonnet-5", "sonnet-5-5"]),
    (3.0, 15.0, &["sonnet-4", "sonnet-4-5", "sonnet-4-6"]),
    (4.0, 20.0, &["opus-5-5"]),
    (5.0, 25.0, &["opus-4-5", "opus-4-6", "opus-4-7", "opus-4-8", "opus-5"]),
    (10.0, 50.0, &["fable-5-1"]),
];
/// Any other model is priced like the most expensive ones, so that the daily cap still holds.
const OTHER_PRICE: Price = Price { input_per_million: 15.0, output_per_million: 75.0 };

#[derive(Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct DreamSettings {
    /// The projects to mine. When empty, all that have transcripts.
    #[serde(deserialize_with = "nullable")]
    pub(crate) scopes: Vec<PlainName>,
    /// How far back the first run for a project reads.
    pub(super) lookback_days: u16,
    pub(super) map_model: String,
    pub(super) reduce_model: String,
    pub(super) daily_cost_cap_usd: f64,
    /// Prices by model, which take the place of [`PRICES`].
    cost_pricing: HashMap<String, Price>,
    /// The `max_tokens` of a request. A model's thinking counts toward it, as its answer does.
    pub(super) max_output_tokens: u32,
    pub(super) request_timeout_seconds: u32,
    pub(crate) optimistic_integration: Optimistic,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Price {
    pub(super) input_per_million: f64,
    pub(super) output_per_million: f64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Optimistic {
    pub(crate) enabled: bool,
    pub(crate) dwell_hours: Dwell,
}

impl Default for DreamSettings {
    fn default() -> Self {
        Self {
            scopes: Vec::new(),
            lookback_days: 7,
            map_model: "claude-sonnet-5".into(),
            reduce_model: "claude-opus-4-8".into(),
            daily_cost_cap_usd: 10.0,
            cost_pricing: HashMap::new(),
            max_output_tokens: 16_000,
            request_timeout_seconds: 600,
            optimistic_integration: Optimistic::default(),
        }
    }
}

impl DreamSettings {
    pub(super) fn price(&self, model: &str) -> Price {
        let name = model.trim_start_matches("claude-");
        let dated = name.rsplit_once('-').filter(|(_, date)| date.len() == "YYYYMMDD".len());
        let name = dated.map_or(name, |(name, _)| name);
        let listed = PRICES.into_iter().find(|(.., models)| models.contains(&name));
        let listed = listed.map(|(input_per_million, output_per_million, _)| Price {
            input_per_million,
            output_per_million,
        });
        self.cost_pricing.get(model).copied().or(listed).unwrap_or(OTHER_PRICE)
    }
}

impl Default for Optimistic {
    fn default() -> Self {
        Self { enabled: false, dwell_hours: Dwell::DAY }
    }
}

impl Dreaming {
    pub(crate) fn settings(&self) -> Result<DreamSettings> {
        jsonl::read_settings(&self.root.join("config.json"), |message| self.progress.warn(message))
    }
}
