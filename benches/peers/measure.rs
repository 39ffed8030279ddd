//! Runs a command, its peer and its floor by turns, so that all meet the same machine, and takes their medians.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use wait4::Wait4;

pub(crate) const BASELINE: &str = "the baseline";
const MIN_RUNS: usize = 5;
const MIN_TIME: Duration = Duration::from_secs(4);

pub(crate) struct Bench {
    pub(crate) home: PathBuf,
    /// Another ccgm, which takes the place of every peer.
    baseline: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Job {
    folder: PathBuf,
    program: String,
    args: Vec<String>,
    variables: Vec<(&'static str, &'static str)>,
    stdin: String,
    /// Removed before each run, outside the timing.
    output: Option<PathBuf>,
    may_fail: bool,
    floor: Floor,
}

/// The least that any program would have to do for a job.
#[derive(Clone)]
pub(crate) enum Floor {
    /// Starting and exiting.
    Start,
    /// Reading the files of this folder.
    Read(PathBuf),
    /// Writing the files of the job's output.
    Write,
}

#[derive(Clone, Copy)]
pub(crate) struct Sample {
    pub(crate) time: Duration,
    /// The peak resident bytes.
    pub(crate) memory: Option<u64>,
}

impl Job {
    pub(crate) fn new(folder: &Path, program: &str, args: &str) -> Self {
        let (folder, program, args) =
            (folder.to_owned(), program.to_owned(), shlex::split(args).unwrap_or_default());
        let (variables, stdin) = Default::default();
        Self {
            folder,
            program,
            args,
            variables,
            stdin,
            output: None,
            may_fail: false,
            floor: Floor::Start,
        }
    }

    pub(crate) fn ccgm(folder: &Path, args: &str) -> Self {
        Self::new(folder, crate::CCGM, args)
    }

    pub(crate) fn with_variable(mut self, name: &'static str, value: &'static str) -> Self {
        self.variables.push((name, value));
        self
    }

    pub(crate) fn reading(self, stdin: &serde_json::Value) -> Self {
        Self { stdin: stdin.to_string(), ..self }
    }

    pub(crate) fn clearing(self, output: PathBuf) -> Self {
        Self { output: Some(output), ..self }
    }

    pub(crate) fn with_floor(self, floor: Floor) -> Self {
        Self { floor, ..self }
    }

    /// For a job that has to read every file of its folder.
    pub(crate) fn over_all_files(self) -> Self {
        Self { floor: Floor::Read(self.folder.clone()), ..self }
    }

    /// The floor's name, and a command that does only that.
    fn floor(&self, scratch: &Path) -> (&'static str, Self) {
        match (&self.floor, &self.output) {
            (Floor::Read(folder), _) => {
                let search = "grep --no-index --exclude-standard -qF no-file-holds-this";
                ("read", Self::new(folder, "git", search).may_fail())
            }
            (Floor::Write, Some(output)) => {
                let copy = scratch.with_file_name("floor");
                let mut job = Self::new(output, "cp", "-r .").clearing(copy.clone());
                job.args.push(copy.to_string_lossy().into());
                ("write", job)
            }
            _ => ("start", Self::new(&self.folder, "true", "")),
        }
    }

    /// For a linter, whose findings are no reason to stop.
    pub(crate) fn may_fail(self) -> Self {
        Self { may_fail: true, ..self }
    }
}

impl Bench {
    pub(crate) fn new(temp: &Path, baseline: Option<String>) -> Result<Self> {
        let home = temp.join("home");
        std::fs::create_dir(&home)?;
        Ok(Self { home, baseline })
    }

    /// The same job for the baseline, if there is one.
    pub(crate) fn for_baseline(&self, job: &Job) -> Option<Job> {
        Some(Job { program: self.baseline.clone()?, ..job.clone() })
    }

    pub(crate) fn command(&self, job: &Job) -> Command {
        let mut command = Command::new(&job.program);
        command.args(&job.args).current_dir(&job.folder).env_clear().env("HOME", &self.home);
        command
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("CCGM_USERNAME", "bench");
        command.envs(job.variables.iter().copied());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// Makes a folder a repository with one commit and a forge, so that links are pinned.
    pub(crate) fn commit(&self, root: &Path) -> Result<()> {
        let commit =
            "-c user.name=bench -c user.email=bench@example.org -c gc.auto=0 commit -qm all";
        let steps = ["init -q", "add -A", commit, "remote add origin https://example.org/o/r"];
        steps.iter().try_for_each(|args| self.run(&Job::new(root, "git", args)).map(drop))
    }

    /// `None` when the program is not installed.
    pub(crate) fn run(&self, job: &Job) -> Result<Option<Sample>> {
        if let Some(output) = job.output.as_ref().filter(|output| output.exists()) {
            if output.is_dir() {
                std::fs::remove_dir_all(output)
            } else {
                std::fs::remove_file(output)
            }?;
        }
        let start = Instant::now();
        let mut child = match self.command(job).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            spawned => spawned?,
        };
        // A command that reads nothing may have ended already.
        let _ = child.stdin.take().map(|mut stdin| stdin.write_all(job.stdin.as_bytes()));
        let usage = child.wait4()?;
        let time = start.elapsed();
        ensure!(
            usage.status.success() || job.may_fail,
            "`{} {}` failed",
            job.program,
            job.args.join(" ")
        );
        Ok(Some(Sample { time, memory: Some(usage.rusage.maxrss) }))
    }

    /// Prints a row, and returns ccgm's median.
    pub(crate) fn compare(
        &self,
        work: &str,
        ours: &Job,
        peer_name: &str,
        peer: &Job,
    ) -> Result<Sample> {
        let (floor_name, floor) = ours.floor(&self.home);
        let baseline = self.for_baseline(ours);
        let (mut our_runs, mut floor_runs, mut peer_runs) = (Vec::new(), Vec::new(), Vec::new());
        let start = Instant::now();
        while our_runs.len() < MIN_RUNS || start.elapsed() < MIN_TIME {
            our_runs.push(self.run(ours)?);
            floor_runs.push(self.run(&floor)?);
            peer_runs.push(match &baseline {
                // An earlier ccgm may not have this command.
                Some(baseline) => self.run(baseline).unwrap_or_default(),
                None => self.run(peer)?,
            });
        }
        let ours = median(our_runs).ok_or_else(|| anyhow::anyhow!("ccgm is not built"))?;
        let floor = median(floor_runs).map(|floor| format!("{floor_name} {}", time(floor)));
        let peer_name = if baseline.is_some() { BASELINE } else { peer_name };
        print_row(work, ours, &floor.unwrap_or_default(), peer_name, median(peer_runs));
        Ok(ours)
    }
}

fn median(runs: Vec<Option<Sample>>) -> Option<Sample> {
    let mut runs: Vec<Sample> = runs.into_iter().collect::<Option<_>>()?;
    runs.sort_by_key(|run| run.time);
    Some(Sample {
        time: runs[runs.len() / 2].time,
        memory: runs.iter().map(|run| run.memory).max()?,
    })
}

fn time(sample: Sample) -> String {
    let ms = sample.time.as_secs_f64() * 1000.0;
    format!("{ms:.*} ms", usize::from(ms < 100.0))
}

pub(crate) fn print_row(
    work: &str,
    ours: Sample,
    floor: &str,
    peer_name: &str,
    peer: Option<Sample>,
) {
    let Some(peer) = peer else {
        return println!("| {work} | {} | {floor} | {peer_name} | did not run | | |", time(ours));
    };
    let memory = ours
        .memory
        .zip(peer.memory)
        .map(|(ours, peer)| format!("{} / {} MiB", ours >> 20, peer >> 20));
    let ratio = ours.time.div_duration_f64(peer.time);
    println!(
        "| {work} | {} | {floor} | {peer_name} | {} | {ratio:.2} | {} |",
        time(ours),
        time(peer),
        memory.unwrap_or_default()
    );
}
