//! Permission rules and matchers that just miss the name of a declared MCP server.
//!
//! A server may be defined anywhere on a machine, so a name that resembles no declared one passes.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::check::SettingsCheck;
use crate::base::diagnostic::rules;
use crate::base::json::Node;
use crate::model::claude::{mcp, names};

rules! {
    /// A permission rule or a matcher has the wrong name for an MCP server's tools.
    ///
    /// A tool is named `mcp__SERVER__TOOL`, or `mcp__plugin_PLUGIN_SERVER__TOOL` if a plugin defines
    /// the server. Letter case matters, hyphens stay, and dots and spaces become `_`. Only a name
    /// that is close to a server of the same set-up is reported.
    MISNAMED: Warning = "mcp-server-misnamed";
}

/// Looking for typos takes time for each pair of names, so only this many servers are tried.
const MAX_COMPARED: usize = 100;

impl SettingsCheck<'_> {
    pub(super) fn server_names(&mut self, settings: &Node, servers: &[&str], plugin: Option<&str>) {
        if servers.is_empty() {
            return;
        }
        let declared: HashMap<_, _> = (servers.iter())
            .map(|name| (mcp::name_in_tools(None, name), mcp::name_in_tools(plugin, name)))
            .collect();
        let right: HashSet<_> = declared.values().map(String::as_str).collect();
        let compared = right.iter().copied().sorted().take(MAX_COMPARED).collect_vec();
        let uses = mcp::named_in(settings).collect_vec();
        let written: HashSet<_> = uses.iter().map(|&(_, server)| server).collect();
        for (node, server) in uses.into_iter().filter(|(_, server)| !right.contains(server)) {
            let meant = match declared.get(&mcp::name_in_tools(None, server)) {
                // A plugin that names both forms also supports a server that the user has added.
                Some(name) if plugin.is_some() && written.contains(name.as_str()) => None,
                Some(name) => Some(name.as_str()),
                None => names::meant(server, &compared)
                    .map(|meant| meant.name)
                    .filter(|name| !is_sibling(name, server)),
            };
            if let Some(meant) = meant {
                let message = format!("no tool's name starts with `mcp__{server}`");
                self.report(MISNAMED, &node.span, message, format!("did you mean `mcp__{meant}`?"));
            }
        }
    }
}

/// Whether two names differ only in a last letter or digit, as `shard1` and `shard2` do.
fn is_sibling(a: &str, b: &str) -> bool {
    let stem = |name: &str| name.char_indices().last().map(|(at, _)| name[..at].to_owned());
    stem(a) == stem(b)
}
