//! The Anthropic Messages API: one request, repeated while the server is busy or out of reach.

use std::io::ErrorKind;
use std::time::Duration;

use anyhow::Context;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::Value;
use ureq::SendBody;
use ureq::http::HeaderMap;

use super::Progress;
use super::settings::DreamSettings;
use crate::base::http::{HttpClient, Network};
use crate::builtin::learnings::sanitize;

const DEFAULT_BASE_URL: &str = "https://api.anthropic.com";
/// The wait before each retry, where the server names none.
const BACKOFF_SECONDS: [u64; 3] = [2, 4, 8];
/// A server that asks for more patience is tried again the next night.
const MAX_WAIT: Duration = Duration::from_secs(300);

/// The API key. It has no `Debug` or `Display`, and leaves the process only in a header.
pub(crate) struct ApiKey(String);

impl ApiKey {
    pub(crate) fn new(key: &str) -> Self {
        Self(key.trim().to_owned())
    }

    /// `text` without the key. A stand-in of a few letters is no secret, and is part of many words.
    pub(super) fn hide(&self, text: &str) -> String {
        if self.0.len() < 8 { text.into() } else { text.replace(&self.0, "[REDACTED:api-key]") }
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum ApiError {
    /// The server may have done the work, and may charge for it.
    #[error("no complete reply came within `request_timeout_seconds`")]
    Timeout,
    /// The same holds here.
    #[error("the connection broke before the reply was complete: {0}")]
    Dropped(String),
    /// The request did not get to the server.
    #[error("cannot reach the API{route}: {cause}; check ANTHROPIC_BASE_URL and the network")]
    Unreachable { route: String, cause: String, may_pass: bool },
    #[error("the API answered {status}: {message}")]
    Status { status: u16, message: String },
}

impl ApiError {
    pub(super) fn may_be_charged(&self) -> bool {
        matches!(self, Self::Timeout | Self::Dropped(_))
    }
}

pub(crate) struct Api<'a> {
    endpoint: HttpClient,
    timeout: Duration,
    key: &'a ApiKey,
}

impl<'a> Api<'a> {
    pub(crate) fn new(
        base_url: Option<&str>,
        key: &'a ApiKey,
        network: &Network,
        settings: &DreamSettings,
    ) -> anyhow::Result<Self> {
        let base_url = base_url.unwrap_or(DEFAULT_BASE_URL).trim().trim_end_matches('/');
        let url = format!("{base_url}/v1/messages").parse();
        let url = url.context("ANTHROPIC_BASE_URL is not an address such as https://HOST")?;
        let timeout = Duration::from_secs(settings.request_timeout_seconds.into());
        Ok(Self { endpoint: network.endpoint(&url, timeout)?, timeout, key })
    }

    /// The body of the reply. Only an attempt that has cost nothing is repeated here.
    pub(super) fn send(&self, body: &str, progress: &dyn Progress) -> Result<String, ApiError> {
        let mut backoff = BACKOFF_SECONDS.into_iter().map(Duration::from_secs);
        loop {
            let (error, wait) = match self.post(body) {
                Ok((200, _, reply)) => return Ok(reply),
                Ok((status, wait, reply)) => {
                    let error: Value = serde_json::from_str(&reply).unwrap_or_default();
                    let message = error["error"]["message"].as_str().unwrap_or(&reply);
                    (ApiError::Status { status, message: sanitize::line(message, 300) }, wait)
                }
                Err(error) => (error, None),
            };
            let what = match &error {
                ApiError::Status { status: status @ (408 | 429 | 500..), .. } => {
                    format!("The API answered {status}")
                }
                ApiError::Unreachable { may_pass: true, .. } => {
                    "The API is out of reach".to_owned()
                }
                _ => return Err(error),
            };
            let wait = backoff.next().map(|default| wait.unwrap_or(default));
            let Some(wait) = wait.filter(|&wait| wait <= MAX_WAIT) else { return Err(error) };
            progress.step(&format!("{what}; trying again in {} s", wait.as_secs_f64()));
            std::thread::sleep(wait);
        }
    }

    /// The status, the wait that the server asks for, and the body.
    fn post(&self, body: &str) -> Result<(u16, Option<Duration>, String), ApiError> {
        let mut unsent = body.as_bytes();
        let response = (self.endpoint.post().config().timeout_global(Some(self.timeout)).build())
            .header("x-api-key", &self.key.0)
            .header("anthropic-version", "2023-06-01")
            .header("content-length", body.len())
            .content_type("application/json")
            .send(SendBody::from_reader(&mut unsent));
        let answer = response.and_then(|mut response| {
            let reply = self.key.hide(&response.body_mut().read_to_string()?);
            Ok((response.status().as_u16(), retry_after(response.headers()), reply))
        });
        answer.map_err(|error| {
            let cause = self.key.hide(&error.to_string());
            match error {
                _ if !unsent.is_empty() => ApiError::Unreachable {
                    route: self.endpoint.route(),
                    cause,
                    may_pass: may_pass(&error),
                },
                ureq::Error::Timeout(_) => ApiError::Timeout,
                _ => ApiError::Dropped(cause),
            }
        })
    }
}

/// Whether a failure to connect may be over soon, as when a laptop has just woken up.
fn may_pass(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout};
    match error {
        // An untrusted certificate is reported as invalid data.
        Io(error) => error.kind() != ErrorKind::InvalidData,
        other => {
            matches!(other, ConnectProxyFailed(_) | ConnectionFailed | HostNotFound | Timeout(_))
        }
    }
}

/// `retry-after` is seconds, or a time by the server's own clock.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    if let Ok(seconds) = header("retry-after")?.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let time = |name| DateTimeParser::new().parse_timestamp(header(name)?).ok();
    Some(time("retry-after")?.duration_since(time("date")?).try_into().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        for (value, expected) in [
            ("7", Some(7)),
            ("Sat, 01 Aug 2026 09:00:30 GMT", Some(30)),
            ("Sat, 01 Aug 2026 08:00:00 GMT", Some(0)),
            ("-1", None),
            ("soon", None),
        ] {
            let mut headers = HeaderMap::new();
            headers.insert("date", "Sat, 01 Aug 2026 09:00:00 GMT".parse().unwrap());
            headers.insert("retry-after", value.parse().unwrap());
            assert_eq!(retry_after(&headers), expected.map(Duration::from_secs), "{value}");
        }
    }
}
