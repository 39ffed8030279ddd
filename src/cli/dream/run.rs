//! `ccgm dream run`

use anyhow::{Result, bail, ensure};
use camino::Utf8PathBuf;
use itertools::Itertools;
use jiff::civil::Date;

use crate::base::fs::{self, Optional};
use crate::base::http::Network;
use crate::base::text::{count, env_value};
use crate::builtin::dream::api::{Api, ApiKey};
use crate::builtin::dream::mine::Mined;
use crate::builtin::dream::model::{Analysed, Backend, Model};
use crate::builtin::dream::runs::MiningRun;
use crate::builtin::dream::{Dreaming, offline, queue};
use crate::builtin::learnings::PlainName;
use crate::cli::Env;
use crate::cli::console::{errln, out, outln, warn};

/// Read new transcripts and propose learnings
///
/// With ANTHROPIC_API_KEY in the environment or in the dreaming folder's .env, redacted excerpts
/// go to the Messages API. Without a key, nothing leaves this machine.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  ccgm dream run --dry-run --slugs acme-api")]
pub(super) struct Args {
    /// Print the requests that would be sent, or without a key the proposals, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Send nothing even with a key; with DIR, take the model's replies from files there
    #[arg(long, value_name = "DIR")]
    offline: Option<Option<Utf8PathBuf>>,
    /// Mine only these projects, separated by commas [default: `scopes`, else all]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    slugs: Vec<PlainName>,
    /// The folder of transcripts [default: ~/.claude/projects]
    #[arg(long, value_name = "DIR")]
    projects_root: Option<Utf8PathBuf>,
    /// File the proposals under this day [default: today, in UTC]
    #[arg(long, value_name = "DATE")]
    force_day: Option<Date>,
}

impl Args {
    pub(super) fn run(mut self, env: &Env, mut dreaming: Dreaming) -> Result<()> {
        if let Some(dir) = self.projects_root.take() {
            ensure!(dir.is_dir(), "`--projects-root {dir}` is not a folder");
            dreaming.store.transcripts = dir;
        }
        let mut run = MiningRun::default();
        if self.dry_run {
            return self.mine(env, &dreaming, &mut run);
        }
        let _lock = dreaming.lock_run()?;
        let spent = || dreaming.spent_today().unwrap_or_default();
        let spent_before = spent();
        let result = self.mine(env, &dreaming, &mut run);
        run.cost_usd = spent() - spent_before;
        dreaming.record_run(run, result.as_ref().err()).unwrap_or_else(warn);
        dreaming.tidy().unwrap_or_else(warn);
        result
    }

    /// Does the work of a run, and notes in `run` how far it got.
    fn mine(self, env: &Env, dreaming: &Dreaming, run: &mut MiningRun) -> Result<()> {
        let mut settings = dreaming.settings()?;
        if !self.slugs.is_empty() {
            settings.scopes = self.slugs;
        }
        let file = fs::read_text(&dreaming.root.join(".env")).optional()?.unwrap_or_default();
        let variable =
            |name: &str| env.var(name).or_else(|| env_value(&file, name).map(String::from));
        let key = variable("ANTHROPIC_API_KEY").as_deref().map(ApiKey::new);
        let (base_url, network) = (variable("ANTHROPIC_BASE_URL"), Network::read(variable));
        let api = |key| Api::new(base_url.as_deref(), key, &network, &settings);
        let backend = match self.offline {
            Some(dir) => dir.map(Backend::Saved),
            None => key.as_ref().map(api).transpose()?.map(Backend::Api),
        };
        let model = backend.map(|backend| Model { dreaming, settings: &settings, backend });

        let mined = dreaming.mine(&settings, key.as_ref())?;
        if self.dry_run {
            return preview(dreaming, model.as_ref(), &mined);
        }
        run.projects = mined.len();
        run.transcripts = mined.iter().map(|mined| mined.transcripts).sum();
        let analysed = match &model {
            Some(model) => model.analyse(&mined),
            None => offline::analyse(&mined),
        };
        let Analysed { suggestions, done, faults } = analysed
            .unwrap_or_else(|fault| Analysed { faults: vec![fault], ..Analysed::default() });
        let day = self.force_day.unwrap_or_else(|| dreaming.today());
        run.proposals = dreaming.propose(suggestions, day)?;
        done.into_iter().try_for_each(|mined| dreaming.advance(mined))?;
        match run.proposals.len() {
            0 if mined.is_empty() => {
                outln!("No new transcripts in {}.", dreaming.store.transcripts)
            }
            0 if faults.is_empty() => outln!("No new proposals."),
            0 => {}
            proposed => {
                let (proposed, path) = (count(proposed, "proposal"), dreaming.queue_path(day));
                outln!("Added {proposed} to {path}; review with `ccgm dream list`.");
            }
        }
        let optimistic = &settings.optimistic_integration;
        if optimistic.enabled {
            run.applied = dreaming.integrate(day, optimistic.dwell_hours, &env.agent()?)?;
            outln!("Applied {} automatically.", count(run.applied, "proposal"));
        }
        if !faults.is_empty() {
            bail!("{:#}", faults.iter().format("\n"));
        }
        Ok(())
    }
}

fn preview(dreaming: &Dreaming, model: Option<&Model>, mined: &[Mined]) -> Result<()> {
    let Some(model) = model else {
        let proposals = dreaming.admit(offline::analyse(mined)?.suggestions)?;
        out!("{}", queue::to_text(dreaming, &proposals.iter().collect_vec())?);
        errln!("Would send nothing, and add {}.", count(proposals.len(), "proposal"));
        return Ok(());
    };
    let bodies = model.preview(mined)?;
    bodies.iter().for_each(|body| outln!("{body}"));
    match bodies.len() {
        0 => errln!("Would send nothing: there is no new evidence."),
        _ => errln!("Would send these requests; the replies fill `map_candidates` in the last."),
    }
    Ok(())
}
