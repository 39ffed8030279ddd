//! Claude Code's own formats, as the client really reads them.

pub(crate) mod agent;
pub(crate) mod command;
pub(crate) mod component;
pub(crate) mod folder;
pub(crate) mod front_matter;
pub(crate) mod hook;
pub(crate) mod inline_command;
pub(crate) mod launcher;
pub(crate) mod losses;
pub(crate) mod matcher;
pub(crate) mod mcp;
pub(crate) mod memory;
pub(crate) mod names;
pub(crate) mod normalize;
pub(crate) mod permission;
pub(crate) mod plugin;
pub(crate) mod plugin_table;
pub(crate) mod public;
pub(crate) mod reply;
pub(crate) mod schema;
pub(crate) mod settings;
pub(crate) mod settings_table;
pub(crate) mod shape;
pub(crate) mod state_file;
pub(crate) mod transcript;
pub(crate) mod yaml;
