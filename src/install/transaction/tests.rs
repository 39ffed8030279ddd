//! A real install, update and uninstall, each with a fault at every one of its writes in turn.

use std::cell::{Cell, LazyCell};
use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use itertools::Itertools;
use serde_json::json;

use super::*;
use crate::install::{
    ClaudeFolder, Collection, Request, ScopeSelection, Selection, SourceAddress, TargetChange,
    Terms, Verb, apply, apply_after, resolve, uninstall,
};

#[derive(Debug, Clone, Copy)]
enum Fault {
    /// One write fails.
    Error,
    /// The process ends there, and no clean-up runs.
    Kill,
}

thread_local! {
    /// The fault, and how many writes succeed before it.
    static PLANNED: Cell<Option<(Fault, usize)>> = const { Cell::new(None) };
}

pub(super) fn fault() -> io::Result<()> {
    match PLANNED.take() {
        Some((Fault::Error, 0)) => return Err(io::ErrorKind::StorageFull.into()),
        Some((Fault::Kill, 0)) => resume_unwind(Box::new("killed")),
        planned => PLANNED.set(planned.map(|(fault, left)| (fault, left - 1))),
    }
    Ok(())
}

/// Runs `work` with a fault after so many writes. False when it needed no more than those.
fn strikes(fault: Fault, after: usize, work: impl FnOnce() -> Result<()>) -> bool {
    PLANNED.set(Some((fault, after)));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    let has_struck = PLANNED.take().is_none();
    assert!(has_struck || matches!(outcome, Ok(Ok(()))), "{outcome:?}");
    has_struck
}

struct World {
    temp: tempfile::TempDir,
    place: ClaudeFolder,
}

type Command = fn(&World) -> Result<()>;

const COMMANDS: [Command; 4] = [
    |world| world.install(&["CLAUDE.md", "rules/old/a.md", "lib"]),
    |world| world.install(&["CLAUDE.md", "rules/b.md", "lib/now-a-folder"]),
    |world| world.install(&["CLAUDE.md", "lib"]),
    World::uninstall,
];

impl World {
    /// A user's folder, with settings in a dotfiles repository, after the first few commands.
    fn after(commands: &[Command]) -> Self {
        let temp = tempfile::tempdir().unwrap();
        let home = Utf8Path::from_path(temp.path()).unwrap();
        let dir = home.join(".claude");
        fs::write_new(&dir.join("CLAUDE.md"), b"mine", 0o600).unwrap();
        fs::write_new(&home.join("dotfiles/settings.json"), b"{\"a\":1}", 0o640).unwrap();
        std::os::unix::fs::symlink("../dotfiles/settings.json", dir.join("settings.json")).unwrap();
        fs::write_new(&home.join(".claude.json"), b"{\n  \"login\": 1\n}\n", 0o600).unwrap();
        let place = ClaudeFolder {
            servers_file: ServersFile::of_user(home.join(".claude.json")),
            ..ClaudeFolder::project(home)
        };
        let world = Self { temp, place };
        commands.iter().for_each(|command| command(&world).unwrap());
        world
    }

    fn home(&self) -> &Utf8Path {
        Utf8Path::from_path(self.temp.path()).unwrap()
    }

    fn install(&self, targets: &[&str]) -> Result<()> {
        self.install_into(&[&self.place], targets)
    }

    fn install_into(&self, places: &[&ClaudeFolder], targets: &[&str]) -> Result<()> {
        let module = self.home().join("source/modules/m");
        let mut files = json!({ "s": { "target": "settings.json", "merge": true } });
        fs::write_atomic(
            &module.join("s"),
            json!({ "list": targets }).to_string().as_bytes(),
            0o644,
        )?;
        files["m"] = json!({ "target": ".mcp.json", "merge": true });
        let servers = json!({ "mcpServers": { "db": { "command": "db", "args": targets } } });
        fs::write_atomic(&module.join("m"), servers.to_string().as_bytes(), 0o644)?;
        for (number, target) in targets.iter().enumerate() {
            files[number.to_string()] = json!({ "target": target });
            fs::write_atomic(&module.join(number.to_string()), targets.concat().as_bytes(), 0o644)?;
        }
        let manifest = json!({
            "name": "m", "displayName": "M", "description": "M.", "category": "core",
            "scope": ["project"], "files": files,
        });
        fs::write_atomic(&module.join("module.json"), manifest.to_string().as_bytes(), 0o644)?;
        let source =
            Collection::open(SourceAddress::Folder(fs::resolve(&self.home().join("source"))))?;
        let requests =
            [Request::new(&source, Selection::Add(vec!["m".to_owned()]), ScopeSelection::Project)];
        let terms = &mut Terms::default();
        let folders: Vec<_> = places.iter().map(|place| place.open(|| {})).try_collect()?;
        let proposals = folders.iter().map(|folder| {
            resolve(folder, &requests, terms, |_, _| Ok(()))?
                .propose(terms, new_lock(folder, targets)?)
        });
        let (proposals, before) = (proposals.collect::<Result<Vec<_>>>()?, self.tree());
        let first_wait = LazyCell::new(|| {
            let now = self.tree();
            assert!(before.iter().all(|(path, content)| now.get(path) == Some(content)));
        });
        apply_after(&proposals, &|| *first_wait)
    }

    fn uninstall(&self) -> Result<()> {
        apply(&[uninstall::propose(&self.place.open(|| {})?, &[], &Terms::default())?])
    }

    fn recover(&self) -> Result<()> {
        self.place.inspect(|| {}).map(drop)
    }

    /// Every file, link and folder but the source.
    fn tree(&self) -> BTreeMap<Utf8PathBuf, Option<Content>> {
        let entries = walkdir::WalkDir::new(self.home()).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != "source");
        let paths = entries.map(|entry| Utf8PathBuf::try_from(entry.unwrap().into_path()).unwrap());
        let read =
            |path: &Utf8Path| (!path.is_dir()).then(|| Content::read(path).unwrap().unwrap());
        paths
            .map(|path| (path.strip_prefix(self.home()).unwrap().to_owned(), read(&path)))
            .collect()
    }
}

/// A change to the `ccgm.lock` beside the folder.
fn new_lock(folder: &ClaudeFolder, targets: &[&str]) -> Result<Vec<TargetChange>> {
    let target = Confined::known(project_file::LOCK);
    let old = folder.shared_content(&target)?;
    let new = Some(Content::file(targets.concat(), FileMode::PLAIN));
    Ok(vec![TargetChange { verb: Verb::Write, target, follow: true, old, new }])
}

#[test]
fn a_fault_at_any_write_leaves_the_folder_as_before_or_as_after() {
    for (done, command) in COMMANDS.iter().enumerate() {
        let [before, after] = [done, done + 1].map(|done| World::after(&COMMANDS[..done]).tree());
        for fault in [Fault::Error, Fault::Kill] {
            let mut outcomes = Vec::new();
            loop {
                let world = World::after(&COMMANDS[..done]);
                if !strikes(fault, outcomes.len(), || command(&world)) {
                    break;
                }
                // The recovery is killed too, a write later each time, until it gets through.
                (0..).find(|&writes| !strikes(Fault::Kill, writes, || world.recover()));
                let tree = world.tree();
                assert!(
                    tree == before || tree == after,
                    "{done}, {fault:?}, {outcomes:?}: {tree:#?}"
                );
                outcomes.push(tree == after);
            }
            assert!(outcomes.len() > 15 && outcomes.is_sorted(), "{outcomes:?}");
            assert!(!outcomes[0] && outcomes.contains(&true), "{outcomes:?}");
        }
    }
}

#[test]
fn two_folders_change_together_or_not_at_all() {
    for fault in [Fault::Error, Fault::Kill] {
        for writes in 0.. {
            let world = World::after(&[]);
            let second = ClaudeFolder::project(&world.home().join("shop"));
            let places = [&world.place, &second];
            let has_struck = strikes(fault, writes, || world.install_into(&places, &["lib"]));
            let has_changed = places.map(|place| {
                place.inspect(|| {}).unwrap();
                assert!(!place.needs_recovery());
                place.has_install()
            });
            assert_eq!(has_changed[0], has_changed[1], "{fault:?} after {writes} writes");
            if !has_struck {
                break;
            }
        }
    }
}

#[test]
fn a_lock_that_is_edited_while_the_user_is_asked_is_not_replaced() {
    let world = World::after(&COMMANDS[..1]);
    let (folder, terms) = (world.place.open(|| {}).unwrap(), &mut Terms::default());
    let desired = resolve(&folder, &[], terms, |_, _| Ok(())).unwrap();
    let proposal = desired.propose(terms, new_lock(&folder, &["new"]).unwrap()).unwrap();
    std::fs::write(world.home().join("ccgm.lock"), "typed meanwhile").unwrap();
    let before = world.tree();
    assert!(format!("{:#}", apply(&[proposal]).unwrap_err()).contains("ccgm.lock changed"));
    assert_eq!(world.tree(), before);
}

#[test]
fn a_failed_command_undoes_itself() {
    let world = World::after(&[]);
    let before = world.tree();
    assert!(strikes(Fault::Error, 20, || COMMANDS[0](&world)));
    assert_eq!(world.tree(), before);
}

#[test]
fn what_is_written_between_a_kill_and_the_recovery_is_set_aside_each_time() {
    let world = World::after(&[]);
    let path = world.place.dir.join("CLAUDE.md");
    for (edit, aside) in
        [("first", "CLAUDE.md.ccgm-rescued"), ("second", "CLAUDE.md.ccgm-rescued-2")]
    {
        for writes in 0.. {
            world.recover().unwrap();
            assert!(strikes(Fault::Kill, writes, || COMMANDS[0](&world)));
            if fs::read(&path).unwrap() != b"mine" {
                break;
            }
        }
        std::fs::write(&path, edit).unwrap();
        let folder = world.place.inspect(|| {}).unwrap();
        assert!(folder.recovered[1].ends_with(aside), "{:?}", folder.recovered);
        assert_eq!(fs::read(&path).unwrap(), b"mine");
        assert_eq!(fs::read_text(&folder.dir.join(aside)).unwrap(), edit);
    }
    assert_eq!(fs::read(&world.place.dir.join("CLAUDE.md.ccgm-rescued")).unwrap(), b"first");
}
