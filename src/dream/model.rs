//! The analyser that asks a model: one map call for each project finds candidates in its
//! evidence, and one reduce call weighs them all against the store.
//!
//! The model chooses the words. Which sessions support them is looked up, not taken on trust.

use anyhow::{Context, Result, anyhow, bail, ensure};
use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::api::{self, Api};
use super::cost::Usage;
use super::evidence::Cluster;
use super::mine::Mined;
use super::proposal::{Action, Idea};
use super::settings::{Price, Settings};
use super::{Dreaming, Progress};
use crate::fs;
use crate::learnings::search::{self, CHARS_PER_TOKEN, Query};
use crate::learnings::{Name, sanitize, store};
use crate::text::template;

const MAX_OUTPUT_TOKENS: usize = 4096;
const MAX_EVIDENCE_BYTES: usize = 200_000 * CHARS_PER_TOKEN;
const MAP_PRICE: Price = Price { input_per_million: 3.0, output_per_million: 15.0 };
const REDUCE_PRICE: Price = Price { input_per_million: 15.0, output_per_million: 75.0 };

/// Where replies come from.
pub(crate) enum Backend<'a> {
    Api(Api<'a>),
    /// A folder of saved replies: `map-PROJECT.json`, `map-default.json` and `reduce.json`.
    Saved(Utf8PathBuf),
}

pub(crate) struct Model<'a> {
    pub(crate) dreaming: &'a Dreaming,
    pub(crate) settings: &'a Settings,
    pub(crate) backend: Backend<'a>,
    pub(crate) progress: &'a dyn Progress,
}

/// What came of analysing some projects. Only those in `done` may have their watermark moved.
#[derive(Default)]
pub(crate) struct Analysis<'a> {
    pub(crate) ideas: Vec<Idea>,
    pub(crate) done: Vec<&'a Mined>,
    pub(crate) faults: Vec<anyhow::Error>,
}

impl<'a> Analysis<'a> {
    pub(crate) fn complete(ideas: Vec<Idea>, mined: &'a [Mined]) -> Self {
        Self { ideas, done: mined.iter().collect(), faults: Vec::new() }
    }

    pub(crate) fn failed(fault: anyhow::Error) -> Self {
        Self { faults: vec![fault], ..Self::default() }
    }
}

struct Request<'a> {
    /// `map-PROJECT` or `reduce`.
    name: String,
    model: &'a str,
    price: Price,
    body: String,
    /// The key of the list that the reply must hold.
    list: &'static str,
}

impl Request<'_> {
    /// Code and JSON take fewer bytes to the token than prose.
    fn worst_case(&self) -> Usage {
        Usage { input_tokens: self.body.len().div_ceil(3), output_tokens: MAX_OUTPUT_TOKENS }
    }
}

impl Model<'_> {
    /// The bodies of the requests, in order. The last one lacks the replies to the others.
    pub(crate) fn preview(&self, mined: &[Mined]) -> Result<Vec<String>> {
        let planned = self.plan(mined)?;
        let reduce =
            (!planned.is_empty()).then(|| self.reduce_request(&planned, &[])).transpose()?;
        let maps = planned.iter().map(|mined| self.map_request(mined));
        Ok(maps.chain(reduce).map(|request| request.body).collect())
    }

    pub(crate) fn analyse<'a>(&self, mined: &'a [Mined]) -> Result<Analysis<'a>> {
        let mut analysis = Analysis::default();
        analysis.done.extend(mined.iter().filter(|mined| mined.evidence.fresh().is_empty()));
        let (mut mapped, mut candidates) = (Vec::new(), Vec::new());
        for mined in self.plan(mined)? {
            match self.ask(&self.map_request(mined), |candidate| Ok(candidate.clone())) {
                Ok(found) if found.is_empty() => analysis.done.push(mined),
                Ok(found) => {
                    candidates.push(json!({ "project": mined.project, "candidates": found }));
                    mapped.push(mined);
                }
                Err(fault) => {
                    // Only a complaint about this one request leaves hope for the next.
                    let error = fault.downcast_ref::<api::Error>();
                    let is_general = error.is_some_and(|error| {
                        !matches!(error, api::Error::Status { status: 400 | 413, .. })
                    });
                    analysis.faults.push(fault);
                    if is_general {
                        return Ok(analysis);
                    }
                }
            }
        }
        if !mapped.is_empty() {
            match self.ask(&self.reduce_request(&mapped, &candidates)?, parse_idea) {
                Ok(ideas) => {
                    analysis
                        .ideas
                        .extend(ideas.into_iter().filter_map(|it| self.ground(it, &mapped)));
                    analysis.done.extend(mapped);
                }
                Err(fault) => analysis.faults.push(fault),
            }
        }
        Ok(analysis)
    }

    /// The projects with new evidence whose calls fit, at their worst, in what is left of the cap.
    fn plan<'a>(&self, mined: &'a [Mined]) -> Result<Vec<&'a Mined>> {
        let left = self.dollars_left()?;
        let (mut planned, mut maps, mut waiting) = (Vec::new(), 0.0, Vec::new());
        for mined in mined.iter().filter(|mined| !mined.evidence.fresh().is_empty()) {
            planned.push(mined);
            let (map, reduce) = (self.map_request(mined), self.reduce_request(&planned, &[])?);
            let mut reduce_usage = reduce.worst_case();
            reduce_usage.input_tokens += planned.len() * MAX_OUTPUT_TOKENS;
            let with_this = maps + map.worst_case().dollars(map.price);
            if with_this + reduce_usage.dollars(reduce.price) <= left {
                maps = with_this;
            } else {
                waiting.extend(planned.pop().map(|mined| &mined.project));
            }
        }
        if !waiting.is_empty() {
            let message = format!("{} must wait: {}", waiting.iter().join(", "), cap_reached(left));
            ensure!(!planned.is_empty(), message);
            self.progress.warn(&message);
        }
        Ok(planned)
    }

    fn dollars_left(&self) -> Result<f64> {
        Ok(match self.backend {
            Backend::Api(_) => self.settings.daily_cost_cap_usd - self.dreaming.spent_today()?,
            Backend::Saved(_) => f64::INFINITY,
        })
    }

    /// The items of the reply's list. A malformed reply is asked for once more.
    fn ask<T>(&self, request: &Request, parse: fn(&Value) -> Result<T>) -> Result<Vec<T>> {
        let name = &request.name;
        let items = |reply: &Value| {
            let (items, faults): (Vec<_>, Vec<_>) =
                list_in(reply, request.list)?.iter().map(parse).partition_result();
            faults.iter().for_each(|fault| self.progress.warn(&format!("{name}: {fault:#}")));
            ensure!(
                faults.is_empty() || !items.is_empty(),
                "none of the {} is valid",
                request.list
            );
            Ok(items)
        };
        let ask = || {
            items(&self.call(request)?).or_else(|fault: anyhow::Error| {
                self.progress.warn(&format!("{name}: {fault:#}; asking again"));
                items(&self.call(request)?)
            })
        };
        ask().with_context(|| format!("{name} failed, and its transcripts stay new"))
    }

    /// One reply that was not cut short. What is not JSON is null.
    fn call(&self, request: &Request) -> Result<Value> {
        let Request { name, model, price, .. } = request;
        let parse = |reply: &str| serde_json::from_str::<Value>(reply).unwrap_or_default();
        let reply = match &self.backend {
            Backend::Saved(dir) => {
                let own = dir.join(format!("{name}.json"));
                let is_shared = name != "reduce" && !own.exists();
                parse(&fs::read_text(&if is_shared { dir.join("map-default.json") } else { own })?)
            }
            Backend::Api(api) => {
                let (left, worst) = (self.dollars_left()?, request.worst_case());
                ensure!(worst.dollars(*price) <= left, cap_reached(left));
                self.progress.step(&format!("Asking {model} for {name}"));
                let reply = api.send(&request.body, self.progress).map(|reply| parse(&reply));
                let usage = match &reply {
                    Ok(reply) => Some(Usage::deserialize(&reply["usage"]).unwrap_or(worst)),
                    Err(error) => matches!(error, api::Error::Timeout).then_some(worst),
                };
                usage.map(|usage| self.dreaming.record_cost(model, usage, *price)).transpose()?;
                reply?
            }
        };
        match reply["stop_reason"].as_str() {
            None | Some("end_turn") => Ok(reply),
            Some(reason) => bail!("the reply was cut short by {reason:?}"),
        }
    }

    fn map_request(&self, mined: &Mined) -> Request<'_> {
        let fresh = mined.evidence.fresh();
        let described = |samples| fresh.iter().map(move |(_, cluster)| describe(cluster, samples));
        let bytes = |cluster: &Value| cluster.to_string().len();
        let fits = described(3).map(|cluster| bytes(&cluster)).sum::<usize>() <= MAX_EVIDENCE_BYTES;
        let mut used = 0;
        let clusters = described(if fits { 3 } else { 1 }).take_while(|cluster| {
            used += bytes(cluster);
            used <= MAX_EVIDENCE_BYTES
        });
        let input = json!({ "project": mined.project, "clusters": clusters.collect_vec() });
        let model = &self.settings.map_model;
        Request {
            name: format!("map-{}", mined.project),
            model,
            price: self.settings.cost_pricing.get(model).copied().unwrap_or(MAP_PRICE),
            body: body(model, template!("text/dream/map.txt").source, &input),
            list: "candidates",
        }
    }

    fn reduce_request(&self, mined: &[&Mined], candidates: &[Value]) -> Result<Request<'_>> {
        let store = &self.dreaming.store;
        let limits =
            store::Settings { max_results: 200, token_budget: 10_000, ..store.settings()? };
        let query = Query { include_stale: true, include_dwelling: true, ..Query::default() };
        let mut projection = json!({});
        for project in mined.iter().map(|mined| &mined.project).chain([&Name::global()]) {
            let logs = [store.read(project)?];
            let hits = search::search(&logs, &query, &limits, self.dreaming.now);
            let heads = hits.iter().map(|search::Hit { head, .. }| {
                let content = sanitize::clean(&head.learning.content);
                json!({ "id": head.event.id, "type": head.learning.kind, "content": content })
            });
            projection[project.as_str()] = heads.collect();
        }
        let input = json!({ "map_candidates": candidates, "store_projection": projection });
        let model = &self.settings.reduce_model;
        Ok(Request {
            name: "reduce".into(),
            model,
            price: self.settings.cost_pricing.get(model).copied().unwrap_or(REDUCE_PRICE),
            body: body(model, template!("text/dream/reduce.txt").source, &input),
            list: "proposals",
        })
    }

    /// The idea with its quotes replaced by what was mined, unless it cites nothing that was.
    fn ground(&self, mut idea: Idea, mined: &[&Mined]) -> Option<Idea> {
        let sources =
            mined.iter().filter(|it| idea.project.is_global() || it.project == idea.project);
        let clusters = sources.flat_map(|mined| mined.evidence.fresh()).collect_vec();
        let quotes = std::mem::take(&mut idea.evidence);
        idea.rest_on(quotes.iter().filter_map(|quote| {
            let seen =
                clusters.iter().filter_map(|(_, it)| it.sessions.get_key_value(&quote.session_id));
            seen.min_by_key(|(_, seen)| !seen.excerpt().contains(&quote.excerpt))
        }));
        if idea.evidence.is_empty() {
            let Idea { action, project, .. } = &idea;
            self.progress
                .warn(&format!("dropped a proposal to {action}: it cites no session of {project}"));
            return None;
        }
        Some(Idea { cluster: None, ..idea })
    }
}

fn cap_reached(left: f64) -> String {
    format!("it could cost more than the {:.2} USD left of `daily_cost_cap_usd`", left.max(0.0))
}

fn body(model: &str, system: &str, input: &Value) -> String {
    let messages = [json!({ "role": "user", "content": input.to_string() })];
    json!({ "model": model, "max_tokens": MAX_OUTPUT_TOKENS, "system": system, "messages": messages })
        .to_string()
}

fn describe(cluster: &Cluster, samples: usize) -> Value {
    let samples = cluster.samples().into_iter().take(samples);
    let samples = samples.map(|(id, seen)| json!({ "session_id": id, "excerpt": seen.excerpt() }));
    json!({
        "kind": cluster.failure.kind,
        "tool": cluster.failure.tool,
        "count": cluster.sessions.values().map(|seen| seen.count).sum::<usize>(),
        "sessions": cluster.sessions.len(),
        "samples": samples.collect_vec(),
    })
}

/// The list under `key` of the JSON object in a reply's text, which models like to put in a fence.
fn list_in(reply: &Value, key: &str) -> Result<Vec<Value>> {
    let blocks = reply["content"].as_array().into_iter().flatten();
    let text: String = blocks.filter_map(|block| block["text"].as_str()).collect();
    let object = text.find('{').zip(text.rfind('}')).and_then(|(from, to)| text.get(from..=to));
    let object: Value = serde_json::from_str(object.unwrap_or_default()).unwrap_or_default();
    object[key].as_array().cloned().ok_or_else(|| anyhow!("the reply holds no JSON list of {key}"))
}

fn parse_idea(item: &Value) -> Result<Idea> {
    let idea = Idea::deserialize(item).context("a proposal is invalid")?;
    let has_words = idea.content.as_deref().is_some_and(|text| !sanitize::clean(text).is_empty());
    ensure!(has_words || !idea.action.has_content(), "a proposal lacks its content");
    ensure!(
        idea.learning_kind.is_some() || idea.action != Action::Add,
        "a proposal lacks its type"
    );
    Ok(idea)
}
