//! The state file, in which the client keeps the user's login, their MCP servers and what they have
//! approved.

use camino::{Utf8Path, Utf8PathBuf};

pub(crate) const NAME: &str = ".claude.json";
/// Its name in early versions, inside the Claude folder. The client still prefers this file.
const OLDER_NAME: &str = ".config.json";

/// The state file that the client uses. `config_dir` is `CLAUDE_CONFIG_DIR`, if that is set.
pub(crate) fn path(home: &Utf8Path, config_dir: Option<&Utf8Path>) -> Utf8PathBuf {
    let older = config_dir.map_or_else(|| home.join(".claude"), Into::into).join(OLDER_NAME);
    if older.exists() { older } else { config_dir.unwrap_or(home).join(NAME) }
}
