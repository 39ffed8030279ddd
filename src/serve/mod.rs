//! The preview server: the pipeline again after each change, and answers from memory.
//!
//! A change reloads only the modules that it touched, and a page is rendered when a browser asks
//! for it, so the time from a save to the fresh page hardly grows with the site.

mod http;
mod stage;
mod watch;

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use camino::{Utf8Path, Utf8PathBuf};

use crate::diagnostic::Diagnostic;
use crate::output::index;
use crate::pipeline::{Addresses, BaseUrl, Project};
use crate::render::site::Site;
use stage::{Built, Stage};
use watch::Watcher;

const DEFAULT_PORT: u16 = 4747;
const SPARE_PORTS: u16 = 100;

/// What the terminal should hear of.
#[derive(Debug)]
pub(crate) enum Event<'a> {
    /// The first site is up.
    Listening(SocketAddr),
    Checked {
        changed: &'a [Utf8PathBuf],
        findings: &'a [Diagnostic],
    },
    /// Something failed that does not end the server.
    Failed(&'a anyhow::Error),
}

type Report<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// Serves until the process ends. Without a `port` it takes the first free one from the default on.
pub(crate) fn run(root: &Utf8Path, port: Option<u16>, report: Report<'_>) -> Result<()> {
    let listener = listen(port)?;
    let address = listener.local_addr()?;
    let server =
        tiny_http::Server::from_listener(listener, None).map_err(|error| anyhow!(error))?;
    // Watching starts first, so that no change falls between loading and watching.
    let mut watcher = Watcher::new(root)?;
    let addresses = || Addresses { base_url: Some(BaseUrl::default()), repo_url: None };
    let mut project = Arc::new(Project::load_with(root, addresses()));
    watcher.follow_commits(&project.repo);
    let stage = Stage::default();
    publish(&project, &[], &stage, report);
    report(Event::Listening(address));
    std::thread::scope(|scope| {
        scope.spawn(|| http::answer_all(&server, &stage, report));
        loop {
            let mut changed = watcher.next_change(|error| report(Event::Failed(&error)));
            // Our own write comes back as a change too, and then finds the file current.
            changed.retain(|path| path != index::FILE);
            if changed.is_empty() {
                reindex(&project, report);
            } else {
                project = Arc::new(project.reload(&changed, addresses()));
                watcher.follow_commits(&project.repo);
                publish(&project, &changed, &stage, report);
            }
        }
    })
}

fn reindex(project: &Project, report: Report<'_>) {
    if let Err(error) = index::text(project).and_then(|text| index::write(&project.root, &text)) {
        report(Event::Failed(&error));
    }
}

fn listen(port: Option<u16>) -> Result<TcpListener> {
    let ports = port.map_or(DEFAULT_PORT..=DEFAULT_PORT + SPARE_PORTS, |port| port..=port);
    let first = *ports.start();
    let addresses = Vec::from_iter(ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))));
    TcpListener::bind(addresses.as_slice())
        .with_context(|| format!("cannot listen on port {first}; name another with `--port`"))
}

/// Checks a project and puts its site, or its errors, on the stage.
fn publish(project: &Arc<Project>, changed: &[Utf8PathBuf], stage: &Stage, report: Report<'_>) {
    let (mut findings, ()) = rayon::join(|| project.check(), || reindex(project, report));
    let built = Built::try_new(Arc::clone(project), |project| {
        let site = Site::new(project, &findings)?;
        // A template can fail on any page, and its author should not have to find that page.
        if site.theme.is_customised() && !stage.has_theme(&site.theme) {
            findings.extend(site.render_all(|_| Ok(()))?);
        }
        anyhow::Ok(site)
    });
    let built = built.map_err(|error| match error.downcast() {
        Ok(finding) => findings.push(finding),
        Err(error) => report(Event::Failed(&error)),
    });
    stage.show(built.ok(), &findings);
    report(Event::Checked { changed, findings: &findings });
}
