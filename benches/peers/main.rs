//! Times whole ccgm processes, each beside its peer, and prints ratios and peak memory.
//!
//! `cargo bench -- [--collection DIR] [--marketplace DIR]... [WORD]` runs the groups whose name holds WORD, on a generated
//! collection or a copy of DIR. `hugo`, `agnix` and `apm` are taken from PATH; a row says so when its peer
//! is missing. Everything runs in a temporary HOME with a cleared environment.

mod collection;
mod in_place;
mod measure;
mod serve;
mod stores;
mod team;
mod why;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;
use measure::{Bench, Floor, Job, Sample};
use serde_json::json;

const CCGM: &str = env!("CARGO_BIN_EXE_ccgm");

#[derive(Parser)]
struct Args {
    /// A collection with a preset `full` [default: a generated one]
    #[arg(long, value_name = "DIR")]
    collection: Option<PathBuf>,
    /// A plugin marketplace to check and build in place; can be repeated
    #[arg(long, value_name = "DIR")]
    marketplace: Vec<PathBuf>,
    /// Compare every row with this other ccgm binary, in place of its peer
    #[arg(long, value_name = "ABSOLUTE_PATH")]
    baseline: Option<String>,
    /// Run only the groups whose name holds this: site, check, install, doctor, diff, team, layouts,
    /// hooks, why, records, learnings
    #[arg(default_value = "")]
    only: String,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let temp = tempfile::tempdir()?;
    let bench = Bench::new(temp.path(), args.baseline)?;
    let wants = |group: &str| group.contains(&args.only);
    let seed = match args.collection {
        Some(folder) => folder,
        None => collection::generate(&temp.path().join("seed"))?,
    };
    println!(
        "| Work | ccgm | Floor | Peer | Its time | Ratio | Peak memory, ccgm / peer |\n|-|-|-|-|-|-|-|"
    );
    for copies in [1, 10] {
        let root = temp.path().join(format!("collection-{copies}"));
        let size = format!("{} modules", collection::multiply(&seed, &root, copies)?);
        bench.commit(&root)?;
        if wants("site") {
            site(&bench, &root, &size)?;
        }
        if wants("check") {
            let (ours, peer) = (
                Job::ccgm(&root, "check").over_all_files(),
                Job::new(&root, "agnix", "--target claude-code ."),
            );
            bench.compare(&format!("`check`, {size}"), &ours, "agnix", &peer.may_fail())?;
        }
        if wants("install") {
            let ours = Job::ccgm(&root, "install --preset full --yes")
                .clearing(bench.home.join(".claude"))
                .with_floor(Floor::Write);
            let peer =
                Job::new(&root, "cp", "-r modules ../copy").clearing(temp.path().join("copy"));
            bench.compare(&format!("`install --preset full`, {size}"), &ours, "`cp -r`", &peer)?;
        }
        if wants("doctor") && copies == 1 {
            let home = Job::ccgm(&root, "install --preset full --yes");
            bench.run(&home.clearing(bench.home.join(".claude")))?;
            let (ours, peer) = (
                Job::ccgm(&bench.home, "doctor").may_fail().over_all_files(),
                Job::ccgm(&root, "check"),
            );
            bench.compare("`doctor` on the preset `full`", &ours, "`ccgm check`", &peer)?;
            hook_health(&bench, &temp.path().join("failing hook"))?;
        }
        if wants("diff") {
            let (ours, peer) =
                (Job::ccgm(&root, "diff").over_all_files(), Job::ccgm(&root, "check"));
            bench.compare(&format!("`diff`, {size}"), &ours, "`ccgm check`", &peer)?;
        }
    }
    if wants("team") {
        team::locked_install(&bench, &temp.path().join("team"))?;
    }
    if wants("layouts") {
        in_place::large_project(&bench, temp.path())?;
        for (number, marketplace) in args.marketplace.iter().enumerate() {
            let root = temp.path().join(format!("marketplace-{number}"));
            in_place::marketplace(&bench, marketplace, &root)?;
        }
    }
    if wants("hooks") {
        hooks(&bench, &temp.path().join("small workspace"))?;
    }
    if wants("why") {
        why::many_rules(&bench, &temp.path().join("why"))?;
    }
    if wants("records") {
        records(&bench, &temp.path().join("workspace"))?;
    }
    if wants("learnings") {
        let [small, large] = [10_000, 100_000].map(|events| {
            stores::learnings(&bench.home, events)?;
            anyhow::Ok(Job::ccgm(
                &bench.home,
                &format!("learnings search migration --project p{events}"),
            ))
        });
        bench.compare(
            "`learnings search`, 100,000 events",
            &large?,
            "itself on 10,000",
            &small?,
        )?;
    }
    Ok(())
}

fn site(bench: &Bench, root: &Path, size: &str) -> Result<()> {
    let hugo = root.with_extension("hugo");
    collection::hugo_site(&root.join("modules"), &hugo)?;
    let ours = Job::ccgm(root, "build").clearing(root.join("dist")).with_floor(Floor::Write);
    let peer = Job::new(&hugo, "hugo", "--quiet").clearing(hugo.join("public"));
    let cold = bench.compare(&format!("Cold `build`, {size}"), &ours, "Hugo", &peer)?;
    std::fs::remove_dir_all(root.join("dist"))?;
    let save = |job: &Job| {
        anyhow::Ok(Sample { time: serve::save_to_page(bench, job, root)?, memory: None })
    };
    let serve = Job::ccgm(root, "serve --port 0");
    let (peer_name, peer) = match bench.for_baseline(&serve) {
        Some(baseline) => (measure::BASELINE, save(&baseline)?),
        None => ("the cold build", cold),
    };
    let work = format!("`serve`, save to fresh page, {size}");
    measure::print_row(&work, save(&serve)?, "", peer_name, Some(peer));
    Ok(())
}

/// Two projects have the same failing hook, and only one has transcripts that show it.
fn hook_health(bench: &Bench, folder: &Path) -> Result<()> {
    let hooks = json!({ "PreToolUse": [{ "hooks": [{ "type": "command", "command": "false" }] }] });
    let [used, new] = ["used", "new"].map(|name| folder.join(name));
    for project in [&used, &new] {
        write(&project.join(".claude/settings.json"), json!({ "hooks": hooks }).to_string())?;
    }
    stores::transcripts(&bench.home, &used)?;
    let [ours, peer] = [&used, &new].map(|project| Job::ccgm(project, "doctor").may_fail());
    bench.compare("`doctor`, 1 GiB of transcripts", &ours, "`doctor` with none", &peer)?;
    Ok(std::fs::remove_dir_all(bench.home.join(".claude/projects"))?)
}

fn hooks(bench: &Bench, root: &Path) -> Result<()> {
    let signal = stores::workspace(root, 20)?;
    bench.commit(root)?;
    bench.run(
        &Job::ccgm(&bench.home, "install --preset standard --yes")
            .clearing(bench.home.join(".claude")),
    )?;
    let python = Job::new(root, "/usr/bin/python3", "-c 'import json'");
    let event = |name: &str, tool: &str, input: serde_json::Value| json!({ "hook_event_name": name, "cwd": root, "tool_name": tool, "tool_input": input });
    for (hook, tool, input) in [
        ("bash-dispatch", "Bash", json!({ "command": "git status" })),
        (
            "pre-write",
            "Write",
            json!({ "file_path": signal, "content": std::fs::read_to_string(&signal)? }),
        ),
    ] {
        let ours =
            Job::ccgm(root, &format!("hook {hook}")).reading(&event("PreToolUse", tool, input));
        bench.compare(&format!("`hook {hook}`"), &ours, "`python3 -c 'import json'`", &python)?;
    }
    let unrelated = root.join("src/app/main.rs");
    write(&unrelated, "fn main() {}\n")?;
    let ours = Job::ccgm(root, "hook check-on-edit").reading(&event(
        "PostToolUse",
        "Write",
        json!({ "file_path": unrelated }),
    ));
    let gate = Job::ccgm(root, "hook bash-dispatch").reading(&event(
        "PreToolUse",
        "Bash",
        json!({ "command": "git status" }),
    ));
    bench.compare("`hook check-on-edit`, an unrelated file", &ours, "the gate", &gate)?;
    Ok(())
}

fn records(bench: &Bench, root: &Path) -> Result<()> {
    let signal = stores::workspace(root, 5_000)?;
    let event = json!({ "hook_event_name": "PostToolUse", "cwd": root, "tool_name": "Write", "tool_input": { "file_path": signal } });
    let cat = Job::new(root, "find", "signals ideas experiments -name *.md -exec cat {} +");
    for command in ["hook post-write", "build --index-only"] {
        let ours = Job::ccgm(root, command)
            .reading(&event)
            .clearing(root.join("INDEX.md"))
            .over_all_files();
        bench.compare(&format!("`{command}`, 5,000 records"), &ours, "`find -exec cat`", &cat)?;
    }
    Ok(())
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(std::fs::write(path, content)?)
}
