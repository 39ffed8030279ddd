//! What the fuzz targets call. It exists only under `cargo fuzz`, and is no part of the library.

use crate::base::diagnostic::format;
use crate::base::shell;
use crate::builtin::gate::{Caller, verdict};
use crate::model::claude::command;
use crate::model::config::Workspace;
use crate::model::records::Records;
use crate::site::render::records_index;

/// Reads `text` as each type of record, then checks, reports and indexes them.
pub fn record(text: &str) {
    let records = Records::of_every_kind(text);
    format::human(&records.check(&Workspace::default()));
    records_index::render(&records).expect("any records have an index");
}

/// Reads `text` as a hook's command, and judges it with every check of the gate, in folders that
/// do not exist. Nothing is run.
pub fn command_line(text: &str) {
    for span in shell::parse(text).spans() {
        assert!(text.get(span.clone()).is_some(), "{span:?} is not a slice of the line");
    }
    command::scripts(&command::split(text));
    command::quote_folders(text);

    let home = camino::Utf8PathBuf::from("/nonexistent");
    let (cwd, claude_dir) = (home.join("work"), home.join(".claude"));
    let caller = Caller { cwd, home, claude_dir, id: None, mode: None, variable: &|_| None };
    verdict::judge(text, &caller).response.reply();
}
