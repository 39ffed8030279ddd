//! How many tokens a module puts into every session.

use super::{Module, ModuleFile};
use crate::claude::component::Kind;

impl ModuleFile {
    /// The estimated tokens that this file adds to every session.
    pub(crate) fn always_loaded_tokens(&self) -> usize {
        match (&self.component, &self.source) {
            (Some(component), Some(source))
                if matches!(component.kind, Kind::Rule | Kind::Memory) =>
            {
                source.text[self.front_matter.body_start..].chars().count().div_ceil(4)
            }
            _ => 0,
        }
    }
}

impl Module {
    pub(crate) fn always_loaded_tokens(&self) -> usize {
        self.files.iter().map(ModuleFile::always_loaded_tokens).sum()
    }
}
