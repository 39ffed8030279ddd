//! The MCP servers of a session.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Cause, FileSpan, LayerFile, Origin, Session, Setting, Status};
use crate::base::json::{Member, Node};
use crate::model::claude::component::Kind;
use crate::model::claude::mcp::{self, Variable};

#[derive(Debug, Clone)]
pub(crate) struct Server<'a> {
    /// Its name in the file. One in an agent's front matter runs only while that agent does.
    pub(crate) at: FileSpan<'a>,
    pub(crate) status: Status<'a>,
    /// As the client spells it, such as `plugin:review:github`.
    pub(crate) name: String,
    pub(crate) member: &'a Member,
    /// Whether an interactive session asks before it starts this server.
    pub(crate) needs_approval: bool,
}

impl<'a> Server<'a> {
    fn new(file: LayerFile<'a>, member: &'a Member, status: Status<'a>) -> Self {
        let name = match file.module.plugin_name() {
            Some(plugin) => format!("plugin:{plugin}:{}", member.key),
            None => member.key.clone(),
        };
        let status = status.or(|| {
            let faults = mcp::check(member).faults;
            Some(Status::Dropped(Cause::of_fault(file, faults.first()?)))
        });
        Self { at: file.at(&member.key_span), status, name, member, needs_approval: false }
    }
}

impl<'a> Session<'a> {
    /// The strongest first, and then those of agents.
    pub(crate) fn servers(&self) -> Vec<Server<'a>> {
        let mut servers = self.declared_servers();
        let (mut by_name, mut by_address) = (HashMap::new(), HashMap::new());
        for server in servers.iter_mut().filter(|server| server.status.is_active()) {
            let (name, origin) = (&server.name, server.at.file.origin);
            let hidden =
                |reason, by: &FileSpan<'a>| Status::Hidden(Cause::new(reason, Some(by.clone())));
            if origin == Origin::Project
                && let Some(cause) = self.listing("disabledMcpjsonServers", name)
            {
                server.status = Status::Disabled(cause);
                continue;
            }
            if let Some(winner) = by_name.get(name) {
                server.status = hidden("another server has the same name", winner);
                continue;
            }
            by_name.insert(name.clone(), server.at.clone());
            if let Some(cause) = self.server_switch(name) {
                server.status = Status::Disabled(cause);
                continue;
            }
            // The client leaves out a plugin's server if it starts the same one under another name.
            let address = self.address(server);
            match by_address.get(&address) {
                Some(winner) if origin == Origin::Plugin => {
                    server.status =
                        hidden("another server has the same command or address", winner);
                }
                _ => {
                    by_address.insert(address, server.at.clone());
                    server.needs_approval = origin == Origin::Project && !self.is_approved(name);
                }
            }
        }
        servers.extend(self.servers_of_agents());
        servers
    }

    /// Each variable that a server needs and that is not set, with the value that names it.
    pub(crate) fn unset_variables(&self, server: &Server<'a>) -> Vec<(&'a Node, &'a str)> {
        let entry = &server.member.value;
        let args = entry.items_of("args");
        let has_shell = args.iter().any(|arg| matches!(arg.as_str(), Some("-c" | "-lc")));
        let values = mcp::expanded_values(entry).filter(|(key, _)| !has_shell || *key != "args");
        let variables = values.flat_map(|(_, node)| {
            let starts = node.as_str().unwrap_or_default().split("${").skip(1);
            starts.filter_map(move |rest| Some((node, Variable::parse(rest.split_once('}')?.0)?)))
        });
        // The client fills these in before it applies a project's `env`.
        let is_set = |name: &str| {
            let keys = ["env", name];
            let mut origins = self.settings.all(&keys).map(|setting| setting.file.origin);
            origins.any(|origin| matches!(origin, Origin::User | Origin::Managed))
                || self.machine.is_some_and(|machine| (machine.variable)(name).is_some())
        };
        // `check` reports the names that belong to plugins or to an editor, such as `userHome`.
        let unset = variables.filter(|(_, variable)| {
            let is_judged = !variable.needs_plugin() && !variable.name.contains(char::is_lowercase);
            is_judged && variable.default.is_none() && !is_set(variable.name)
        });
        unset.map(|(node, variable)| (node, variable.name)).unique_by(|&(_, name)| name).collect()
    }

    /// The files of servers that the client ignores as a whole, each with the cause.
    pub(crate) fn ignored_server_files(&self) -> impl Iterator<Item = (LayerFile<'a>, Cause<'a>)> {
        self.files().filter(|file| file.is_part_of(mcp::FILE)).filter_map(|file| {
            let cause = match file.json {
                Some(json) => Cause::of_fault(file, &mcp::servers(json, false).err()?),
                None => Cause::new("it is not a valid JSON object", Some(file.whole())),
            };
            Some((file, cause))
        })
    }

    /// If there is a `managed-mcp.json`, only it counts.
    fn declared_servers(&self) -> Vec<Server<'a>> {
        let files = self.files().filter(|file| file.is_part_of(mcp::FILE));
        let (plugins, others): (Vec<_>, Vec<_>) =
            files.partition(|file| file.origin == Origin::Plugin);
        // The layers run from the outermost folder inwards, and the innermost one wins.
        let files = others.into_iter().sorted_by_key(|file| file.origin).rev().collect_vec();
        let policy =
            files.iter().find(|file| file.origin == Origin::Managed && file.json.is_some());
        let policy =
            policy.map(|file| Cause::new("a policy lists the servers", Some(file.whole())));
        let servers = files.into_iter().chain(plugins).flat_map(|file| {
            let excluded = policy.clone().filter(|_| file.origin != Origin::Managed);
            let status = excluded.map_or(Status::Active, Status::Disabled);
            let declared = file.get(&[mcp::KEY]).map(Node::members).unwrap_or_default();
            declared.iter().map(move |member| Server::new(file, member, status.clone()))
        });
        servers.collect()
    }

    /// An agent's `mcpServers` is a list of names, which refer to other servers, and of definitions.
    fn servers_of_agents(&self) -> Vec<Server<'a>> {
        let mut servers = Vec::new();
        for agent in self.prompts_where(|file| file.get(&[mcp::KEY]).is_some()) {
            let (file, kind) = (agent.file, agent.kind);
            let status = agent.status.or(|| {
                let cause = Cause::new("a plugin's agent cannot have servers", Some(file.whole()));
                (file.origin == Origin::Plugin).then_some(Status::Dropped(cause))
            });
            let list = file.get(&[mcp::KEY]).filter(|_| kind == Kind::Agent);
            let definitions = list.into_iter().flat_map(|list| list.items().iter().chain([list]));
            let defined = definitions.flat_map(Node::members);
            servers.extend(defined.map(|member| Server::new(file, member, status.clone())));
        }
        servers
    }

    /// The command with its arguments, or the URL.
    fn address(&self, server: &Server<'a>) -> Vec<String> {
        let values = mcp::expanded_values(&server.member.value);
        let values = values.filter(|(key, _)| matches!(*key, "command" | "args" | "url"));
        let texts = values.filter_map(|(_, node)| node.as_str());
        texts
            .map(|text| self.expand(text, server.at.file.owner()).unwrap_or_else(|| text.into()))
            .collect()
    }

    /// Applies the entries of `allowedMcpServers` and `deniedMcpServers` that name a server. One
    /// that describes a command or a URL is taken to allow it.
    fn server_switch(&self, name: &str) -> Option<Cause<'a>> {
        let names = |entry: &Setting<'_>| {
            entry.node.get("serverName").map(|listed| listed.as_str() == Some(name))
        };
        let allowed = self.settings.get(&["allowedMcpServers"]);
        let is_allowed =
            || self.settings.list(&["allowedMcpServers"]).any(|entry| names(&entry) != Some(false));
        let denied =
            self.settings.list(&["deniedMcpServers"]).find(|entry| names(entry) == Some(true));
        if let Some(entry) = denied {
            Some(Cause::new("`deniedMcpServers` lists it", Some(entry.at())))
        } else if let Some(list) = allowed.filter(|_| !is_allowed()) {
            Some(Cause::new("`allowedMcpServers` does not list it", Some(list.at())))
        } else if self.state.is_some_and(|state| state.lists("disabledMcpServers", name)) {
            Some(Cause::new("you have switched it off for this project", None))
        } else {
            self.why_nothing_loads()
        }
    }

    fn is_approved(&self, name: &str) -> bool {
        let key = "enableAllProjectMcpServers";
        self.settings.switch(key).is_some()
            || self.state.is_some_and(|state| state.is_set(key))
            || self.listing("enabledMcpjsonServers", name).is_some()
    }

    /// Where a list of the settings, or of the client's own state, holds a name.
    fn listing(&self, key: &str, name: &str) -> Option<Cause<'a>> {
        let holds = |list: &Node| {
            list.items().iter().chain([list]).any(|listed| listed.as_str() == Some(name))
        };
        let setting = self.settings.all(&[key]).find(|list| holds(list.node));
        let is_listed = setting.is_some() || self.state.is_some_and(|state| state.lists(key, name));
        is_listed.then(|| Cause::new(format!("`{key}` lists it"), setting.map(Setting::at)))
    }
}
