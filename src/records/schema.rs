//! The fields of each type of record.

use strum::{EnumString, VariantNames};

use super::{Kind, Prefix};

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum SignalStatus {
    New,
    Clustered,
    Promoted,
    Dismissed,
}

/// In the order of the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum IdeaStatus {
    Validating,
    Go,
    Shaped,
    Parked,
    BuildingElsewhere,
    Killed,
}

/// In the order of the index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum ExperimentStatus {
    Running,
    Planned,
    Done,
}

/// What a field may hold.
#[derive(Debug, Clone, Copy)]
pub(super) enum Form {
    Text,
    List,
    Date,
    Integer { min: u64, max: u64 },
    OneOf(&'static [&'static str]),
    Id(Prefix),
    Ids(Prefix),
}

#[derive(Debug)]
pub(super) struct Schema {
    pub(super) required: &'static [(&'static str, Form)],
    pub(super) optional: &'static [(&'static str, Form)],
}

impl Schema {
    pub(super) fn of(kind: Kind) -> &'static Self {
        match kind {
            Kind::Signal => &SIGNAL,
            Kind::Idea => &IDEA,
            Kind::Experiment => &EXPERIMENT,
            Kind::Interview => &INTERVIEW,
        }
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&'static str, Form)> {
        self.required.iter().chain(self.optional).copied()
    }
}

/// The parts of an idea's `score_total`.
pub(super) const SCORES: [&str; 5] =
    ["score_pain", "score_reach", "score_willingness", "score_speed", "score_fit"];

/// The fields that hold the ids of other records.
pub(super) const REFERENCES: [&str; 6] =
    ["related", "ideas", "signals", "next", "idea", "promoted_to"];

const ONE_TO_FIVE: Form = Form::Integer { min: 1, max: 5 };

const SOURCES: &[&str] = &[
    "local-interview",
    "online-interview",
    "reddit",
    "hn",
    "indiehackers",
    "g2",
    "capterra",
    "trustpilot",
    "upwork",
    "freelance",
    "job-post",
    "regulation",
    "marketplace",
    "github",
    "forum",
    "linkedin",
    "other",
];

const METHODS: &[&str] =
    &["outreach", "interviews", "landing-page", "pre-sale", "concierge", "fake-door", "other"];

const SIGNAL: Schema = Schema {
    required: &[
        ("id", Form::Id(Prefix::Sig)),
        ("type", Form::OneOf(&["signal"])),
        ("title", Form::Text),
        ("source", Form::OneOf(SOURCES)),
        ("ref", Form::Text),
        ("captured", Form::Date),
        ("segment", Form::Text),
        ("pain", Form::Text),
        ("frequency", Form::OneOf(&["daily", "weekly", "monthly", "event-driven", "unknown"])),
        ("workaround", Form::Text),
        ("pays_today", Form::Text),
        ("evidence", ONE_TO_FIVE),
        ("status", Form::OneOf(SignalStatus::VARIANTS)),
    ],
    optional: &[
        ("trigger", Form::Text),
        ("cluster", Form::Text),
        ("related", Form::Ids(Prefix::Sig)),
        ("ideas", Form::Ids(Prefix::Idea)),
    ],
};

const IDEA: Schema = Schema {
    required: &[
        ("id", Form::Id(Prefix::Idea)),
        ("type", Form::OneOf(&["idea"])),
        ("title", Form::Text),
        ("status", Form::OneOf(IdeaStatus::VARIANTS)),
        ("shape", Form::OneOf(&["service", "product", "hybrid"])),
        ("signals", Form::Ids(Prefix::Sig)),
        ("segment", Form::Text),
        ("offer", Form::Text),
        ("price_hypothesis", Form::Text),
        ("first_customer_days", Form::Integer { min: 1, max: u64::MAX }),
        ("score_pain", ONE_TO_FIVE),
        ("score_reach", ONE_TO_FIVE),
        ("score_willingness", ONE_TO_FIVE),
        ("score_speed", ONE_TO_FIVE),
        ("score_fit", ONE_TO_FIVE),
        ("score_total", Form::Integer { min: 5, max: 25 }),
        ("created", Form::Date),
        ("updated", Form::Date),
    ],
    optional: &[
        ("product_path", Form::Text),
        ("kill_criteria", Form::List),
        ("next", Form::Id(Prefix::Exp)),
        ("archive_ref", Form::Text),
    ],
};

const EXPERIMENT: Schema = Schema {
    required: &[
        ("id", Form::Id(Prefix::Exp)),
        ("type", Form::OneOf(&["experiment"])),
        ("idea", Form::Id(Prefix::Idea)),
        ("method", Form::OneOf(METHODS)),
        ("hypothesis", Form::Text),
        ("success_metric", Form::Text),
        ("budget_eur", Form::Integer { min: 0, max: u64::MAX }),
        ("deadline", Form::Date),
        ("status", Form::OneOf(ExperimentStatus::VARIANTS)),
        ("created", Form::Date),
        ("updated", Form::Date),
    ],
    optional: &[("result", Form::Text), ("decision", Form::OneOf(&["continue", "pivot", "kill"]))],
};

const INTERVIEW: Schema = Schema {
    required: &[
        ("type", Form::OneOf(&["interview"])),
        ("date", Form::Date),
        ("channel", Form::OneOf(&["in-person", "call", "chat", "email"])),
        ("segment", Form::Text),
        ("consent", Form::OneOf(&["yes", "no"])),
    ],
    optional: &[("promoted_to", Form::Ids(Prefix::Sig))],
};
