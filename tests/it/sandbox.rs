//! A throw-away HOME and project folder, and commands that can see nothing else.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use snapbox::cmd::{Command, OutputAssert};

pub(crate) const CCGM: &str = env!("CARGO_BIN_EXE_ccgm");

pub(crate) struct Sandbox {
    _temp: tempfile::TempDir,
    pub(crate) home: PathBuf,
    /// The folder that commands run in. Its name has a space and an accent on purpose.
    pub(crate) project: PathBuf,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = temp.path().canonicalize().unwrap();
        let (home, project) = (base.join("home"), base.join("my café"));
        fs::create_dir(&home).unwrap();
        fs::create_dir(&project).unwrap();
        Self { _temp: temp, home, project }
    }

    /// A sandbox whose project is a copy of `from`.
    pub(crate) fn copy_of(from: impl AsRef<Path>) -> Self {
        let sandbox = Self::new();
        sandbox.command("cp").arg("-R").arg(from.as_ref().join(".")).arg(".").assert().success();
        sandbox.command("chmod").args(["-R", "u+w", "."]).assert().success();
        sandbox
    }

    /// A copy of `examples/workspace`, without what a build writes there.
    pub(crate) fn example_workspace() -> Self {
        let sandbox = Self::copy_of(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/workspace"));
        sandbox.command("rm").args(["-rf", "INDEX.md", "dist"]).assert().success();
        sandbox
    }

    /// `~/x` is below HOME; any other path is below the project.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        path.strip_prefix("~/").map_or_else(|| self.project.join(path), |rest| self.home.join(rest))
    }

    pub(crate) fn file(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub(crate) fn script(&self, path: &str, content: &str) -> &Self {
        self.file(path, content);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub(crate) fn symlink(&self, path: &str, target: impl AsRef<Path>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, path).unwrap();
        self
    }

    /// Writes a module whose `files` install to the paths they have in it; `settings.json` is
    /// merged. `extra` adds to the manifest's keys or replaces them.
    pub(crate) fn module(
        &self,
        name: &str,
        files: &[(&str, &str)],
        extra: serde_json::Value,
    ) -> &Self {
        let mut manifest = serde_json::json!({
            "name": name,
            "displayName": name,
            "description": format!("The {name} module."),
            "category": "core",
            "scope": ["global", "project"],
            "files": {},
        });
        for &(path, content) in files {
            self.file(&format!("modules/{name}/{path}"), content);
            manifest["files"][path] =
                serde_json::json!({ "target": path, "merge": path == "settings.json" });
        }
        for (key, value) in extra.as_object().unwrap() {
            manifest[key] = value.clone();
        }
        self.file(&format!("modules/{name}/module.json"), format!("{manifest:#}\n"))
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub(crate) fn json(&self, path: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    /// A program that runs in the project with a cleared environment and `ccgm` on its PATH.
    pub(crate) fn process(&self, program: impl AsRef<std::ffi::OsStr>) -> std::process::Command {
        let bin = Path::new(CCGM).parent().unwrap().display();
        let mut command = std::process::Command::new(program);
        command.env_clear().current_dir(&self.project).env("HOME", &self.home);
        command
            .env("PATH", format!("{bin}:/usr/local/bin:/usr/bin:/bin"))
            .env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "test")
                .env(format!("GIT_{role}_EMAIL"), "test@example.org");
        }
        command
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        Command::from_std(self.process(program))
    }

    /// `ccgm` with arguments split as a shell would, ready for more `.env()` or `.stdin()`.
    pub(crate) fn ccgm(&self, args: &str) -> Command {
        self.command(CCGM).args(shlex::split(args).unwrap())
    }

    pub(crate) fn run(&self, args: &str) -> OutputAssert {
        self.ccgm(args).assert()
    }

    /// Runs git, which must succeed, and returns what it printed.
    pub(crate) fn git(&self, args: &str) -> String {
        self.command("git")
            .args(shlex::split(args).unwrap())
            .assert()
            .success()
            .stdout()
            .trim_end()
            .to_owned()
    }

    /// Commits everything in the project, making it a repository on `main` if need be.
    pub(crate) fn commit(&self) -> &Self {
        self.git("init -q -b main");
        self.git("add -A");
        self.git("commit -q --allow-empty -m work");
        self
    }
}

/// A finished command's output as text.
pub(crate) trait Output {
    fn stdout(&self) -> String;
    fn stderr(&self) -> String;

    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout())
            .unwrap_or_else(|error| panic!("{error}: {}", self.stderr()))
    }
}

impl Output for OutputAssert {
    fn stdout(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stdout).into_owned()
    }

    fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.get_output().stderr).into_owned()
    }
}

/// A data set below `CCGM_TEST_DATA`. Tests that need one are `#[ignore]`d and named `real_data_*`.
pub(crate) fn real_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("CCGM_TEST_DATA").expect("CCGM_TEST_DATA names the data folder"))
        .join(name)
}
