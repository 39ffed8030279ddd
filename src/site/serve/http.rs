//! Answers to browsers on this machine.
//!
//! Responses are written by hand to say `Connection: close`: tiny_http drops that header, and its
//! thread pool stalls on the connections that a browser keeps alive.

use std::io::{self, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::Result;
use percent_encoding::percent_decode_str;
use tiny_http::{Method, Request, Server};

use super::event::{Reporter, ServerEvent};
use super::stage::{Built, Stage};
use crate::base::text::{template, url_path};
use crate::site::markdown::escape;

const EVENTS: &str = "__ccgm/events";
const SCRIPT: &str = "__ccgm/reload.js";
const HTML: &str = "text/html; charset=utf-8";
/// How often a silent event stream repeats itself, which is how a closed tab is noticed.
const HEARTBEAT: Duration = Duration::from_secs(15);
/// How long the server waits for a request before it gives itself a [`nudge`].
const MIN_PATIENCE: Duration = Duration::from_millis(10);
const MAX_PATIENCE: Duration = Duration::from_millis(400);

/// None of the headers holds anything that the request brought.
struct HttpResponse {
    status: &'static str,
    header: (&'static str, String),
    body: Vec<u8>,
}

impl HttpResponse {
    fn new(status: &'static str, media_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, header: ("Content-Type", media_type.to_owned()), body: body.into() }
    }

    fn head(&self) -> String {
        let Self { status, header: (name, value), .. } = self;
        format!(
            "HTTP/1.1 {status}\r\n{name}: {value}\r\nCache-Control: no-cache\r\n\
             X-Content-Type-Options: nosniff\r\nConnection: close\r\n"
        )
    }
}

pub(super) fn answer_all(server: &Server, stage: &Stage, report: Reporter<'_>) {
    let mut patience = MIN_PATIENCE;
    std::thread::scope(|scope| {
        while let Ok(request) = server.recv_timeout(patience) {
            if let Some(request) = request {
                // A browser that has gone needs no answer.
                scope.spawn(|| drop(answer(request, stage, report)));
                patience = MIN_PATIENCE;
            } else {
                nudge(server);
                patience = MAX_PATIENCE.min(patience * 2);
            }
        }
    });
}

/// In a burst, tiny_http queues several connections for one idle thread, and those behind an event
/// stream would wait for ever. An empty connection starts a thread that then takes the next of them.
fn nudge(server: &Server) {
    drop(server.server_addr().to_ip().map(TcpStream::connect));
}

fn answer(request: Request, stage: &Stage, report: Reporter<'_>) -> io::Result<()> {
    let path = request.url().split('?').next().unwrap_or_default().trim_start_matches('/');
    let path = percent_decode_str(path).decode_utf8_lossy().into_owned();
    let response = match (request.method(), path.as_str()) {
        _ if !is_local(&request) => {
            HttpResponse::new("403 Forbidden", "text/plain", "ccgm serves localhost only\n")
        }
        (Method::Get, EVENTS) => return stream(stage, request.into_writer()),
        (Method::Get | Method::Head, SCRIPT) => HttpResponse::new(
            "200 OK",
            "text/javascript; charset=utf-8",
            template!("serve/reload.js").source,
        ),
        (Method::Get | Method::Head, path) => page(path, stage, report),
        _ => HttpResponse {
            status: "405 Method Not Allowed",
            header: ("Allow", "GET, HEAD".to_owned()),
            body: Vec::new(),
        },
    };
    let body = if *request.method() == Method::Head { &[] } else { response.body.as_slice() };
    let head = format!("{}Content-Length: {}\r\n\r\n", response.head(), response.body.len());
    let mut writer = request.into_writer();
    // In one piece, or the last part waits for the browser to acknowledge the first.
    writer.write_all(&[head.as_bytes(), body].concat())?;
    writer.flush()
}

/// A page elsewhere can point its own host name at this machine, but cannot forge `Host`.
fn is_local(request: &Request) -> bool {
    let host = request.headers().iter().find(|header| header.field.equiv("Host"));
    let name = host.map(|host| host.value.as_str()).map(|host| match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    });
    name.is_some_and(|name| {
        ["localhost", "127.0.0.1", "[::1]"].iter().any(|local| name.eq_ignore_ascii_case(local))
    })
}

fn stream(stage: &Stage, mut writer: impl Write) -> io::Result<()> {
    write!(
        writer,
        "{}\r\nretry: 500\n\n",
        HttpResponse::new("200 OK", "text/event-stream", "").head()
    )?;
    let mut news = String::new();
    loop {
        news = stage.news_after(&news, HEARTBEAT);
        write!(writer, "data: {news}\n\n")?;
        writer.flush()?;
    }
}

/// A file of the site. Every HTML page gets the reload script, so that it recovers by itself.
fn page(path: &str, stage: &Stage, report: Reporter<'_>) -> HttpResponse {
    let failure = |why: &str| {
        let page = format!("<!doctype html><title>ccgm</title><pre>{}</pre>", escape(why));
        HttpResponse::new("500 Internal Server Error", HTML, page)
    };
    let (built, build_id) = stage.current();
    let mut response = match built.map(|built| find(&built, path)) {
        Some(Ok(response)) => response,
        Some(Err(error)) => {
            match error.downcast_ref().map(|finding| stage.add(finding)) {
                Some(Some(findings)) => {
                    report(ServerEvent::Checked { changed: &[], findings: &findings })
                }
                Some(None) => {}
                None => report(ServerEvent::Failed(&error)),
            }
            failure(&format!("{error:#}"))
        }
        None => failure("There is no site to show yet."),
    };
    if response.header.1 == HTML {
        let script =
            format!("<script src=\"/{SCRIPT}\" data-build=\"{build_id}\" defer></script>\n");
        response.body.extend(script.bytes());
    }
    response
}

fn find(built: &Built, path: &str) -> Result<HttpResponse> {
    let (publication, site) = (built.borrow_owner(), built.borrow_dependent());
    let content = |path: &str| {
        let file = site.render_one(path)?.map(|file| file.load(|source| publication.read(source)));
        anyhow::Ok(file.transpose()?.map(|file| file.bytes))
    };
    let file = if path.is_empty() || path.ends_with('/') {
        format!("{path}index.html")
    } else {
        path.to_owned()
    };
    Ok(if let Some(body) = content(&file)? {
        let media_type = media_type(&file).unwrap_or("application/octet-stream");
        let charset = if media_type.starts_with("text/") { "; charset=utf-8" } else { "" };
        HttpResponse::new("200 OK", &format!("{media_type}{charset}"), body)
    } else if site.has(&format!("{path}/index.html")) {
        HttpResponse {
            status: "302 Found",
            header: ("Location", format!("/{}/", url_path(path))),
            body: Vec::new(),
        }
    } else {
        HttpResponse::new("404 Not Found", HTML, content("404.html")?.unwrap_or_default())
    })
}

/// Looks a file's extension up in the list that `build.rs` writes.
fn media_type(file: &str) -> Option<&'static str> {
    let (_, extension) = file.rsplit_once('.')?;
    let list = include_str!(concat!(env!("OUT_DIR"), "/media-types.txt"));
    let mut rows = list.lines().filter_map(|line| line.split_once(' '));
    rows.find(|(known, _)| known.eq_ignore_ascii_case(extension)).map(|(_, media_type)| media_type)
}
