//! The analyser that asks a model. One "map" request for each project finds possible learnings in
//! its evidence. A last "reduce" request compares them with the learnings in the store.
//!
//! The model chooses the words. Which sessions support them is looked up, not taken on trust.

use anyhow::{Context, Result, anyhow, ensure};
use camino::Utf8PathBuf;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Dreaming;
use super::api::{Api, ApiError};
use super::cost::TokenUsage;
use super::evidence::Cluster;
use super::mine::Mined;
use super::proposal::{ProposedAction, Suggestion};
use super::rejected::{self, Rejection};
use super::settings::{DreamSettings, Price};
use crate::base::fs;
use crate::base::text::template;
use crate::builtin::learnings::search::{self, CHARS_PER_TOKEN, Query};
use crate::builtin::learnings::{PlainName, sanitize, store};

const MAX_EVIDENCE_BYTES: usize = 200_000 * CHARS_PER_TOKEN;
/// About how long the answer to one map request is, without the thinking before it.
const CANDIDATES_TOKENS: usize = 4096;

/// Where replies come from.
pub(crate) enum Backend<'a> {
    Api(Api<'a>),
    /// A folder of saved replies: `map-PROJECT.json`, `map-default.json` and `reduce.json`.
    Saved(Utf8PathBuf),
}

pub(crate) struct Model<'a> {
    pub(crate) dreaming: &'a Dreaming,
    pub(crate) settings: &'a DreamSettings,
    pub(crate) backend: Backend<'a>,
}

/// What came of analysing some projects. Only those in `done` may have their watermark moved.
#[derive(Default)]
pub(crate) struct Analysed<'a> {
    pub(crate) suggestions: Vec<Suggestion>,
    pub(crate) done: Vec<&'a Mined>,
    pub(crate) faults: Vec<anyhow::Error>,
}

struct ModelRequest<'a> {
    /// `map-PROJECT` or `reduce`.
    name: String,
    model: &'a str,
    price: Price,
    max_tokens: usize,
    body: String,
    /// The key of the list that the reply must hold.
    list: &'static str,
}

/// A possible learning that a map request found, and its project.
type Candidate<'a> = (&'a Mined, Value);

impl ModelRequest<'_> {
    /// Code and JSON take fewer bytes to the token than prose.
    fn worst_case(&self) -> TokenUsage {
        TokenUsage { input_tokens: self.body.len().div_ceil(3), output_tokens: self.max_tokens }
    }
}

impl Model<'_> {
    /// The bodies of the requests, in order. The last one lacks the replies to the others.
    pub(crate) fn preview(&self, mined: &[Mined]) -> Result<Vec<String>> {
        let planned = self.plan(mined)?;
        let reduce =
            (!planned.is_empty()).then(|| self.reduce_request(&planned, &[])).transpose()?;
        let maps = planned.iter().map(|mined| self.map_request(mined, &clusters(mined)));
        Ok(maps.chain(reduce).map(|request| request.body).collect())
    }

    pub(crate) fn analyse<'a>(&self, mined: &'a [Mined]) -> Result<Analysed<'a>> {
        let mut analysis = Analysed::default();
        analysis.done.extend(mined.iter().filter(|mined| mined.evidence.fresh().is_empty()));
        let (mut mapped, mut candidates) = (Vec::new(), Vec::new());
        for mined in self.plan(mined)? {
            let request = |part: &[Value]| Ok(self.map_request(mined, part));
            match self.ask_in_parts(&clusters(mined), request, |candidate| Ok(candidate.clone())) {
                Ok(found) if found.is_empty() => analysis.done.push(mined),
                Ok(found) => {
                    candidates.extend(found.into_iter().map(|candidate| (mined, candidate)));
                    mapped.push(mined);
                }
                Err(fault) => {
                    // Only a complaint about this one request leaves hope for the next.
                    let is_general = fault.downcast_ref().is_some_and(rejected::is_general);
                    analysis.faults.push(fault);
                    if is_general {
                        return Ok(analysis);
                    }
                }
            }
        }
        if !mapped.is_empty() {
            let request = |part: &[Candidate<'a>]| {
                let projects =
                    part.iter().map(|&(mined, _)| mined).dedup_by(|a, b| a.project == b.project);
                self.reduce_request(&projects.collect_vec(), part)
            };
            match self.ask_in_parts(&candidates, request, parse_suggestion) {
                Ok(suggestions) => {
                    let grounded = suggestions.into_iter().map(|new| self.ground(new, &mapped));
                    analysis.suggestions.extend(grounded.flatten());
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
            let (map, reduce) =
                (self.map_request(mined, &clusters(mined)), self.reduce_request(&planned, &[])?);
            let mut reduce_usage = reduce.worst_case();
            reduce_usage.input_tokens += planned.len() * CANDIDATES_TOKENS;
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
            self.dreaming.progress.warn(&message);
        }
        Ok(planned)
    }

    fn dollars_left(&self) -> Result<f64> {
        Ok(match self.backend {
            Backend::Api(_) => self.settings.daily_cost_cap_usd - self.dreaming.spent_today()?,
            Backend::Saved(_) => f64::INFINITY,
        })
    }

    /// Asks about all of `input` at once, and about each half of what proves too much.
    ///
    /// An item that is too much by itself is left out. If two are before anything has worked, the
    /// size is not the cause, and more requests would only cost money.
    fn ask_in_parts<'r, I, T>(
        &self,
        input: &[I],
        request: impl Fn(&[I]) -> Result<ModelRequest<'r>>,
        parse: fn(&Value) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut parts, mut replies, mut left_out) = (vec![input], Vec::new(), Vec::new());
        while let Some(part) = parts.pop() {
            let request = request(part)?;
            let name = &request.name;
            let fault = match self.ask(&request, parse) {
                Ok(items) => {
                    replies.push(items);
                    continue;
                }
                Err(fault) => fault,
            };
            let can_split =
                fault.downcast_ref::<Rejection>().is_some_and(|rejection| rejection.can_split);
            let is_hopeless = replies.is_empty() && (parts.is_empty() || !left_out.is_empty());
            if can_split && part.len() > 1 {
                self.dreaming.progress.step(&format!("Splitting {name} in two, because {fault:#}"));
                let (first, second) = part.split_at(part.len() / 2);
                parts.extend([second, first]);
            } else if can_split && !is_hopeless {
                left_out.push(format!("{name}: left out one item, because {fault:#}"));
            } else {
                return Err(fault.context(format!("{name} failed, and its transcripts stay new")));
            }
        }
        left_out.iter().for_each(|message| self.dreaming.progress.warn(message));
        Ok(replies.into_iter().flatten().collect())
    }

    /// The items of the reply's list. A malformed reply is asked for once more.
    fn ask<T>(&self, request: &ModelRequest, parse: fn(&Value) -> Result<T>) -> Result<Vec<T>> {
        let name = &request.name;
        let items = |reply: &Value| {
            let (items, faults): (Vec<_>, Vec<_>) =
                list_in(reply, request.list)?.iter().map(parse).partition_result();
            faults
                .iter()
                .for_each(|fault| self.dreaming.progress.warn(&format!("{name}: {fault:#}")));
            ensure!(
                faults.is_empty() || !items.is_empty(),
                "none of the {} is valid",
                request.list
            );
            Ok(items)
        };
        items(&self.call(request)?).or_else(|fault: anyhow::Error| {
            self.dreaming.progress.warn(&format!("{name}: {fault:#}; asking again"));
            items(&self.call(request)?)
        })
    }

    /// One reply that was not cut short. What is not JSON is null.
    fn call(&self, request: &ModelRequest) -> Result<Value> {
        match &self.backend {
            Backend::Saved(dir) => {
                let own = dir.join(format!("{}.json", request.name));
                let is_shared = request.name != "reduce" && !own.exists();
                let file = if is_shared { dir.join("map-default.json") } else { own };
                finished(&fs::read_text(&file)?)
            }
            Backend::Api(api) => {
                self.dreaming.ensure_not_rejected(&request.body)?;
                let mut reply = self.send(api, request);
                if let Err(fault) = &reply
                    && let Some(ApiError::Dropped(_)) = fault.downcast_ref()
                {
                    self.dreaming
                        .progress
                        .warn(&format!("{}: {fault}; asking again", request.name));
                    reply = self.send(api, request);
                }
                let reply = reply.and_then(|reply| finished(&reply));
                if let Some(rejection) =
                    reply.as_ref().err().and_then(|fault| fault.downcast_ref::<Rejection>())
                {
                    self.dreaming.record_rejection(&request.body, rejection)?;
                }
                reply
            }
        }
    }

    /// Sends a request if it fits in the daily cap, and records what it cost.
    fn send(&self, api: &Api<'_>, request: &ModelRequest) -> Result<String> {
        let ModelRequest { name, model, price, .. } = request;
        let (left, worst) = (self.dollars_left()?, request.worst_case());
        ensure!(worst.dollars(*price) <= left, cap_reached(left));
        self.dreaming.progress.step(&format!("Asking {model} for {name}"));
        let reply = api.send(&request.body, self.dreaming.progress);
        let usage = match &reply {
            Ok(reply) => {
                let reply: Value = serde_json::from_str(reply).unwrap_or_default();
                Some(TokenUsage::deserialize(&reply["usage"]).unwrap_or(worst))
            }
            Err(error) => error.may_be_charged().then_some(worst),
        };
        usage.map(|usage| self.dreaming.record_cost(model, usage, *price)).transpose()?;
        reply.map_err(|error| match Rejection::of_error(&error) {
            Some(rejection) => rejection.into(),
            None => error.into(),
        })
    }

    fn map_request(&self, mined: &Mined, clusters: &[Value]) -> ModelRequest<'_> {
        let input = json!({ "project": mined.project, "clusters": clusters });
        let (name, model) = (format!("map-{}", mined.project), &self.settings.map_model);
        self.request(name, model, template!("text/dream/map.txt").source, &input, "candidates")
    }

    fn reduce_request(
        &self,
        mined: &[&Mined],
        candidates: &[Candidate<'_>],
    ) -> Result<ModelRequest<'_>> {
        let store = &self.dreaming.store;
        let limits = store::StoreSettings {
            max_results: 200,
            token_budget: 10_000,
            ..store.settings(|_| {})?
        };
        let query = Query { include_stale: true, include_dwelling: true, ..Query::default() };
        let mut projection = json!({});
        for project in mined.iter().map(|mined| &mined.project).chain([&PlainName::global()]) {
            let logs = [store.read(project)?];
            let hits = search::search(&logs, &query, &limits, self.dreaming.now);
            let heads = hits.iter().map(|search::Hit { head, .. }| {
                let content = sanitize::clean(&head.learning.content);
                json!({ "id": head.event.id, "type": head.learning.kind, "content": content })
            });
            projection[project.as_str()] = heads.collect();
        }
        let by_project = candidates.chunk_by(|a, b| a.0.project == b.0.project).map(|group| {
            let found = group.iter().map(|(_, candidate)| candidate).collect_vec();
            json!({ "project": group[0].0.project, "candidates": found })
        });
        let input =
            json!({ "map_candidates": by_project.collect_vec(), "store_projection": projection });
        let (model, system) = (&self.settings.reduce_model, template!("text/dream/reduce.txt"));
        Ok(self.request("reduce".into(), model, system.source, &input, "proposals"))
    }

    fn request<'r>(
        &self,
        name: String,
        model: &'r str,
        system: &str,
        input: &Value,
        list: &'static str,
    ) -> ModelRequest<'r> {
        let max_tokens = self.settings.max_output_tokens as usize;
        let messages = [json!({ "role": "user", "content": input.to_string() })];
        let body = json!({ "model": model, "max_tokens": max_tokens, "system": system, "messages": messages });
        let price = self.settings.price(model);
        ModelRequest { name, model, price, max_tokens, body: body.to_string(), list }
    }

    /// The suggestion with its quotes replaced by what was mined, unless it cites nothing that was.
    fn ground(&self, mut suggestion: Suggestion, mined: &[&Mined]) -> Option<Suggestion> {
        let sources = mined
            .iter()
            .filter(|mined| suggestion.project.is_global() || mined.project == suggestion.project);
        let clusters = sources.flat_map(|mined| mined.evidence.fresh()).collect_vec();
        let quotes = std::mem::take(&mut suggestion.evidence);
        suggestion.rest_on(quotes.iter().filter_map(|quote| {
            let seen = clusters
                .iter()
                .filter_map(|(_, cluster)| cluster.sessions.get_key_value(&quote.session_id));
            seen.min_by_key(|(_, seen)| !seen.excerpt().contains(&quote.excerpt))
        }));
        if suggestion.evidence.is_empty() {
            let Suggestion { action, project, .. } = &suggestion;
            self.dreaming
                .progress
                .warn(&format!("dropped a proposal to {action}: it cites no session of {project}"));
            return None;
        }
        Some(Suggestion { cluster: None, ..suggestion })
    }
}

fn cap_reached(left: f64) -> String {
    format!("it could cost more than the {:.2} USD left of `daily_cost_cap_usd`", left.max(0.0))
}

/// A reply as JSON, unless the model stopped before it had finished.
fn finished(reply: &str) -> Result<Value> {
    let reply: Value = serde_json::from_str(reply).unwrap_or_default();
    match reply["stop_reason"].as_str().and_then(Rejection::of_stop_reason) {
        Some(rejection) => Err(rejection.into()),
        None => Ok(reply),
    }
}

/// A project's new failures as the model sees them, cut down to [`MAX_EVIDENCE_BYTES`].
fn clusters(mined: &Mined) -> Vec<Value> {
    let fresh = mined.evidence.fresh();
    let described = |samples| fresh.iter().map(move |(_, cluster)| describe(cluster, samples));
    let bytes = |cluster: &Value| cluster.to_string().len();
    let fits = described(3).map(|cluster| bytes(&cluster)).sum::<usize>() <= MAX_EVIDENCE_BYTES;
    let mut used = 0;
    let clusters = described(if fits { 3 } else { 1 }).take_while(|cluster| {
        used += bytes(cluster);
        used <= MAX_EVIDENCE_BYTES
    });
    clusters.collect()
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

fn parse_suggestion(item: &Value) -> Result<Suggestion> {
    let suggestion = Suggestion::deserialize(item).context("a proposal is invalid")?;
    let has_words =
        suggestion.content.as_deref().is_some_and(|text| !sanitize::clean(text).is_empty());
    ensure!(has_words || !suggestion.action.has_content(), "a proposal lacks its content");
    ensure!(
        suggestion.learning_kind.is_some() || suggestion.action != ProposedAction::Add,
        "a proposal lacks its type"
    );
    Ok(suggestion)
}
