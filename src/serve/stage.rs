//! What browsers see: the last good site, and the errors that keep a newer one back.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde_json::json;

use crate::diagnostic::Diagnostic;
use crate::pipeline::Project;
use crate::render::site::Site;
use crate::render::theme::Theme;

/// More errors than these would bury the page.
const MAX_SHOWN: usize = 20;

self_cell::self_cell!(
    /// A site together with the project that it borrows from.
    pub(super) struct Built {
        owner: Arc<Project>,
        #[covariant]
        dependent: Site,
    }
);

#[derive(Default)]
pub(super) struct Stage {
    scene: Mutex<Scene>,
    changed: Condvar,
}

#[derive(Default)]
struct Scene {
    built: Option<Arc<Built>>,
    /// Whether `built` had no errors. Until one has none, the sound part of each is shown.
    is_whole: bool,
    /// Counts the sites that were shown.
    number: u64,
    /// The message for the reload script, in JSON.
    news: String,
}

impl Scene {
    /// Differs between two runs of the server, so that a tab which outlives one reloads.
    fn build_id(&self) -> String {
        format!("{}.{}", std::process::id(), self.number)
    }
}

impl Stage {
    pub(super) fn show(&self, built: Option<Built>, findings: &[Diagnostic]) {
        let errors = Vec::from_iter(findings.iter().filter(|finding| finding.is_error()));
        let mut scene = self.scene();
        let mut replaced = None;
        if let Some(built) = built.filter(|_| errors.is_empty() || !scene.is_whole) {
            replaced = scene.built.replace(Arc::new(built));
            scene.is_whole = errors.is_empty();
            scene.number += 1;
        }
        let shown = errors.iter().take(MAX_SHOWN).map(|error| {
            json!({
                "place": format!("{}:{}:{}", error.path, error.line, error.column),
                "rule": error.rule.id,
                "message": error.message,
                "source": error.snippet.as_ref().map(|snippet| &snippet.text),
                "help": error.help,
            })
        });
        let news = json!({ "build": scene.build_id(), "count": errors.len(), "errors": Vec::from_iter(shown) });
        scene.news = news.to_string();
        drop(scene);
        self.changed.notify_all();
        // Freeing a large site takes a while, which no request should wait for.
        drop(replaced);
    }

    /// The site on show, and the id by which a page knows that it has become old.
    pub(super) fn current(&self) -> (Option<Arc<Built>>, String) {
        let scene = self.scene();
        (scene.built.clone(), scene.build_id())
    }

    pub(super) fn has_theme(&self, theme: &Theme) -> bool {
        self.current().0.is_some_and(|built| built.borrow_dependent().theme.has_same_sources(theme))
    }

    /// The news, as soon as it differs from what was `heard`, or else when `patience` runs out.
    pub(super) fn news_after(&self, heard: &str, patience: Duration) -> String {
        let waited =
            self.changed.wait_timeout_while(self.scene(), patience, |scene| scene.news == heard);
        waited.unwrap_or_else(PoisonError::into_inner).0.news.clone()
    }

    fn scene(&self) -> MutexGuard<'_, Scene> {
        self.scene.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
