//! Folds a project's events into heads: each learning as it stands now.
//!
//! The result depends on which events exist, never on the files they came from, and takes one pass.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::PlainName;
use super::event::{Learning, LearningEvent, Op, lenient, stamp};
use crate::base::text::sha256;

/// Keys that describe an event and not the learning that it starts.
const EVENT_KEYS: [&str; 3] = ["op", "target_id", "expected_sha256"];

/// A project's events in the order of their times, each id once.
#[derive(Debug)]
pub(crate) struct Log {
    pub(crate) project: PlainName,
    pub(crate) events: Vec<LearningEvent>,
    /// Ids that the quarantine file lists.
    pub(crate) quarantined: HashSet<String>,
    /// `PATH:LINE` of each line that is no event.
    pub(crate) skipped: Vec<String>,
}

/// A learning and all that has happened to it.
#[derive(Debug)]
pub(crate) struct Head<'a> {
    pub(crate) project: &'a PlainName,
    pub(crate) event: &'a LearningEvent,
    pub(crate) learning: &'a Learning,
    pub(crate) state: LearningState,
}

/// What later events change. A legacy row stores these keys itself.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LearningState {
    #[serde(deserialize_with = "lenient")]
    pub(crate) uses: u32,
    #[serde(deserialize_with = "lenient")]
    pub(crate) contradictions: u32,
    #[serde(deserialize_with = "lenient")]
    pub(crate) deprecated: bool,
    #[serde(deserialize_with = "lenient")]
    pub(crate) supersedes: Option<String>,
    #[serde(deserialize_with = "lenient")]
    pub(crate) superseded_by: Option<String>,
    /// Two machines replaced one learning before their stores were merged.
    #[serde(skip_deserializing, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) conflict: bool,
    #[serde(skip)]
    pub(crate) last_verified: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) dwell_until: Option<Timestamp>,
}

pub(crate) type Heads<'a> = IndexMap<&'a str, Head<'a>>;

impl Log {
    pub(super) fn new(project: PlainName, mut events: Vec<LearningEvent>) -> Self {
        // Legacy rows keep the order of their one file. The line breaks ties between copies of an id.
        fn order(event: &LearningEvent) -> impl Ord {
            (event.op.map(|_| (event.timestamp, &event.id)), event.line.number, &event.line.text)
        }
        events.sort_by(|a, b| order(a).cmp(&order(b)));
        let mut ids = HashSet::with_capacity(events.len());
        events.retain(|event| ids.insert(event.id.clone()));
        Self { project, events, quarantined: HashSet::new(), skipped: Vec::new() }
    }

    pub(crate) fn event(&self, id: &str) -> Option<&LearningEvent> {
        self.events.iter().find(|event| event.id == id)
    }

    /// The ids of the events that were cancelled.
    pub(crate) fn withdrawn(&self) -> HashSet<&str> {
        let withdrawals = self.events.iter().filter(|event| event.op == Some(Op::Withdraw));
        withdrawals.filter_map(|event| event.target_id.as_deref()).collect()
    }

    /// The learnings by id, without those in quarantine.
    pub(crate) fn heads(&self, now: Timestamp) -> Heads<'_> {
        let withdrawn = self.withdrawn();
        let mut states = IndexMap::new();
        // Clocks differ, so an event may be older than the head that it is about.
        let mut early: HashMap<&str, Vec<&LearningEvent>> = HashMap::new();
        let mut ready = VecDeque::new();
        for event in self.events.iter().filter(|event| !withdrawn.contains(&*event.id)) {
            ready.push_back(event);
            while let Some(event) = ready.pop_front() {
                let started = match (event.op, event.target_id.as_deref()) {
                    (None | Some(Op::Add), _) => Some(LearningState::seed(event)),
                    (_, None) => None,
                    (_, Some(target)) if states.contains_key(target) => {
                        apply(event, target, &mut states, now)
                    }
                    (_, Some(target)) => {
                        early.entry(target).or_default().push(event);
                        None
                    }
                };
                if let Some(state) = started {
                    states.insert(event.id.as_str(), (event, state));
                    ready.extend(early.remove(event.id.as_str()).unwrap_or_default());
                }
            }
        }
        (states.into_iter())
            .filter(|(id, _)| !self.quarantined.contains(*id))
            .filter_map(|(id, (event, state))| {
                let learning = event.valid_learning()?;
                Some((id, Head { project: &self.project, event, learning, state }))
            })
            .collect()
    }
}

/// Changes the target, unless the event still waits, and returns the state of a successor.
fn apply(
    event: &LearningEvent,
    target_id: &str,
    states: &mut IndexMap<&str, (&LearningEvent, LearningState)>,
    now: Timestamp,
) -> Option<LearningState> {
    let (_, target) = states.get_mut(target_id)?;
    let mut successor = (event.op == Some(Op::Supersede)).then(|| LearningState {
        supersedes: Some(target_id.to_owned()),
        dwell_until: target.dwell_until.max(event.dwell_until),
        ..LearningState::seed(event)
    });
    match event.op? {
        _ if event.waits(now) => {}
        Op::Verify => {
            target.uses = target.uses.saturating_add(1);
            let renewal = event.timestamp.filter(|_| !event.auto);
            target.last_verified = target.last_verified.max(renewal);
        }
        Op::Contradict => target.contradictions = target.contradictions.saturating_add(1),
        Op::Deprecate => target.deprecated = true,
        Op::Supersede => {
            if let Some(rival) = target.superseded_by.replace(event.id.clone()) {
                target.conflict = true;
                let rival = states.get_mut(rival.as_str()).map(|(_, state)| state);
                rival.into_iter().chain(&mut successor).for_each(|state| state.conflict = true);
            }
        }
        Op::Add | Op::Withdraw => {}
    }
    successor
}

impl LearningState {
    fn seed(event: &LearningEvent) -> Self {
        let stored = match event.op {
            None => serde_json::from_str(&event.line.text).unwrap_or_default(),
            Some(_) => Self::default(),
        };
        let last_verified = event.last_verified.or(event.timestamp);
        Self { last_verified, dwell_until: event.dwell_until, ..stored }
    }
}

impl Head<'_> {
    pub(crate) fn sha256(&self) -> String {
        sha256(&self.learning.content)
    }

    pub(crate) fn is_dwelling(&self, now: Timestamp) -> bool {
        self.state.dwell_until > Some(now)
    }

    /// Neither replaced nor retired.
    pub(crate) fn is_live(&self) -> bool {
        !self.state.deprecated && self.state.superseded_by.is_none()
    }

    /// Days since it was last verified, when its date is valid.
    pub(crate) fn age_days(&self, now: Timestamp) -> Option<f64> {
        Some((now.duration_since(self.state.last_verified?).as_secs_f64() / 86_400.0).max(0.0))
    }

    /// Confidence after use, contradiction and decay.
    pub(crate) fn effective(&self, now: Timestamp, half_life_days: f64) -> f64 {
        if self.state.deprecated {
            return 0.0;
        }
        let boost = (0.25 * f64::from(self.state.uses)).min(2.0);
        let penalty = 1.5 * f64::from(self.state.contradictions);
        let base = (f64::from(self.learning.confidence.get()) + boost - penalty).clamp(0.0, 10.0);
        let age = self.age_days(now).filter(|_| half_life_days > 0.0);
        base * age.map_or(1.0, |age| 0.5_f64.powf(age / half_life_days))
    }

    /// The stored line brought up to date, with the keys that ccgm does not know.
    pub(crate) fn to_json(&self, now: Timestamp) -> Map<String, Value> {
        let mut row = self.event.fields();
        row.retain(|key, _| !EVENT_KEYS.contains(&key.as_str()));
        let derived = json!({
            "project": self.project,
            "content_sha256": self.sha256(),
            "last_verified": self.state.last_verified.map(stamp),
            "age_days": self.age_days(now).map(|days| days as u64),
        });
        for part in [json!(self.learning), json!(self.state), derived] {
            row.extend(part.as_object().cloned().unwrap_or_default());
        }
        row.extend(self.state.dwell_until.map(|end| ("dwell_until".into(), stamp(end).into())));
        row.sort_keys();
        row
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::event::StoredLine;
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    /// An id, an op, a target, a time and the end of a dwell window, in seconds.
    type Row<S> = (S, S, S, i64, i64);

    fn log(rows: &[Row<&str>]) -> Log {
        let events = rows.iter().enumerate().map(|(number, (id, op, target, time, dwell))| {
            let text = json!({
                "id": id, "op": op, "target_id": target, "type": "tool", "content": id,
                "timestamp": at(*time), "dwell_until": (*dwell > 0).then(|| at(*dwell)),
            });
            LearningEvent::parse(StoredLine { file: None, number, text: text.to_string() }).unwrap()
        });
        Log::new(PlainName::global(), events.collect())
    }

    #[test]
    fn an_event_older_than_its_target_still_counts() {
        let log = log(&[
            ("v", "verify", "b", 1, 0),
            ("b", "supersede", "a", 2, 0),
            ("a", "add", "", 3, 0),
            ("orphan", "supersede", "gone", 4, 0),
        ]);
        let heads = log.heads(at(9));
        assert_eq!(heads.keys().collect::<Vec<_>>(), [&"a", &"b"]);
        assert_eq!((heads["b"].state.uses, heads["b"].state.last_verified), (1, Some(at(2))));
    }

    #[test]
    fn two_replacements_of_one_learning_conflict() {
        let log = log(&[
            ("a", "add", "", 1, 0),
            ("b", "supersede", "a", 2, 0),
            ("c", "supersede", "a", 3, 0),
            ("d", "supersede", "c", 4, 0),
        ]);
        let conflicts: Vec<_> = log.heads(at(9)).values().map(|head| head.state.conflict).collect();
        assert_eq!(conflicts, [true, true, true, false]);
    }

    #[test]
    fn an_eviction_waits_out_its_window_and_a_withdrawn_one_never_acts() {
        for op in ["deprecate", "supersede", "contradict"] {
            let rows = [("a", "add", "", 1, 0), ("e", op, "a", 2, 5), ("w", "withdraw", "e", 3, 0)];
            let is_untouched = |rows, now| {
                let log = log(rows);
                let heads = log.heads(at(now));
                let head = &heads["a"];
                head.is_live() && !head.is_dwelling(at(now)) && head.state.contradictions == 0
            };
            assert!(is_untouched(&rows[..2], 4), "{op}");
            assert!(!is_untouched(&rows[..2], 5), "{op}");
            assert!(is_untouched(&rows, 9), "{op}");
        }
    }

    #[test]
    fn confidence_moves_with_use_and_halves_with_age() {
        let log = log(&[
            ("a", "add", "", 0, 0),
            ("u", "verify", "a", 0, 0),
            ("c", "contradict", "a", 0, 0),
        ]);
        let now = at(90 * 86_400);
        assert_eq!(log.heads(now)["a"].effective(now, 90.0), (5.0 + 0.25 - 1.5) / 2.0);
    }

    proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn heads_do_not_depend_on_the_order_of_shards(
            (shards, shuffled) in prop::collection::vec(
                prop::collection::vec(
                    ("[a-l]", "add|supersede|verify|contradict|deprecate|withdraw", "[a-l]", 0..4_i64, 0..8_i64),
                    0..8,
                ),
                1..5,
            ).prop_flat_map(|shards| (Just(shards.clone()), Just(shards).prop_shuffle()))
        ) {
            let project = |shards: &[Vec<Row<String>>]| {
                let events = shards.iter().flat_map(|shard| {
                    let rows = shard.iter().map(|row| (&*row.0, &*row.1, &*row.2, row.3, row.4));
                    log(&rows.collect::<Vec<_>>()).events
                });
                let log = Log::new(PlainName::global(), events.collect());
                log.heads(at(5)).values().map(|head| head.to_json(at(5))).collect::<Vec<_>>()
            };
            prop_assert_eq!(project(&shards), project(&shuffled));
        }
    }
}
