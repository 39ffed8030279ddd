//! One of several clones of a repository, each with an agent and ports of its own.
//!
//! A clone says which it is in `.env.clone`, or else by its folder's name: `shop-3`, or
//! `shop-w1-c2` for clone 2 of workspace 1.

use camino::Utf8Path;

use crate::base::{fs, text};

const CLONES_PER_WORKSPACE: u16 = 4;

pub(super) struct CloneIdentity<'a> {
    /// The text of `.env.clone`.
    pub(super) env: Option<String>,
    folder: &'a str,
}

impl<'a> CloneIdentity<'a> {
    pub(super) fn of(root: &'a Utf8Path) -> Self {
        let env = fs::read_text(&root.join(".env.clone")).ok();
        Self { env, folder: root.file_name().unwrap_or_default() }
    }

    pub(super) fn port_offset(&self) -> u16 {
        let number = |key| self.value(key)?.parse().ok();
        (number("PORT_OFFSET").or_else(|| number("CLONE_NUMBER"))).unwrap_or(match self.numbers() {
            (Some(workspace), clone) => {
                workspace.saturating_mul(CLONES_PER_WORKSPACE).saturating_add(clone)
            }
            (None, clone) => clone,
        })
    }

    pub(super) fn agent(&self) -> String {
        match (self.value("AGENT_ID"), self.numbers()) {
            (Some(id), _) => id.into(),
            (None, (Some(workspace), clone)) => format!("agent-w{workspace}-c{clone}"),
            (None, (None, clone)) => format!("agent-{clone}"),
        }
    }

    fn value(&self, key: &str) -> Option<&str> {
        text::env_value(self.env.as_deref()?, key)
    }

    /// The workspace and the clone that the folder's name ends in.
    fn numbers(&self) -> (Option<u16>, u16) {
        fn split(text: &str) -> (&str, Option<u16>) {
            let start = text.trim_end_matches(|c: char| c.is_ascii_digit());
            (start, text[start.len()..].parse().ok())
        }
        let (start, clone) = split(self.folder);
        let workspace =
            start.strip_suffix("-c").map(split).filter(|(start, _)| start.ends_with('w'));
        (workspace.and_then(|(_, number)| number), clone.unwrap_or(0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_beats_the_folders_name() {
        for (folder, env, offset, agent) in [
            ("shop", None, 0, "agent-0"),
            ("shop-3", None, 3, "agent-3"),
            ("shop-w1-c2", None, 6, "agent-w1-c2"),
            ("shop-c2", None, 2, "agent-2"),
            ("shop-3", Some("CLONE_NUMBER=1\n"), 1, "agent-3"),
            (
                "shop-3",
                Some("CLONE_NUMBER=1\nexport PORT_OFFSET = \"9\"\nAGENT_ID=ada \n"),
                9,
                "ada",
            ),
        ] {
            let identity = CloneIdentity { env: env.map(Into::into), folder };
            assert_eq!((identity.port_offset(), &*identity.agent()), (offset, agent), "{folder}");
        }
    }
}
