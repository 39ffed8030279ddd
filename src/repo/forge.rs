//! Where a repository is shown on the web, and the address of a file in one of its commits.

use std::ops::RangeInclusive;

use camino::Utf8Path;

use crate::text::url_path;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Forge {
    /// The repository's page, without credentials or a final slash.
    pub(crate) url: String,
    style: Style,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Style {
    GitHub,
    GitLab,
    Gitea,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a repository's address, such as https://github.com/OWNER/NAME")]
pub(crate) struct NoForge;

/// Takes a remote in https, ssh or scp form.
impl std::str::FromStr for Forge {
    type Err = NoForge;

    fn from_str(remote: &str) -> Result<Self, NoForge> {
        let remote = remote.trim();
        let (scheme, (authority, path)) = match remote.split_once("://") {
            Some((scheme, rest)) => (scheme, rest.split_once('/').ok_or(NoForge)?),
            None => ("ssh", remote.split_once(':').ok_or(NoForge)?),
        };
        let host = authority.rsplit('@').next().unwrap_or_default();
        let (scheme, host) = match scheme {
            "http" | "https" => (scheme, host),
            // The port is that of SSH, not of the web pages, and so is the host `ssh.github.com`.
            "ssh" | "git" | "git+ssh" => {
                ("https", host.trim_start_matches("ssh.").split(':').next().unwrap_or_default())
            }
            _ => return Err(NoForge),
        };
        let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let is_plain = |text: &str, extra: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || extra.contains(c))
        };
        if !is_plain(host, ".-_:") || !is_plain(path, "./-_~%+") {
            return Err(NoForge);
        }
        let host = host.to_lowercase();
        let style = if host.contains("gitlab") {
            Style::GitLab
        } else if ["gitea", "forgejo", "codeberg"].iter().any(|name| host.contains(name)) {
            Style::Gitea
        } else {
            // GitLab and Gitea redirect addresses of this form to their own.
            Style::GitHub
        };
        Ok(Self { url: format!("{scheme}://{host}/{path}"), style })
    }
}

impl Forge {
    pub(super) fn file(&self, commit: &str, path: &Utf8Path) -> String {
        self.address("blob", commit, path)
    }

    pub(super) fn folder(&self, commit: &str, path: &Utf8Path) -> String {
        self.address("tree", commit, path).trim_end_matches('/').to_owned()
    }

    /// The fragment that marks these lines.
    pub(super) fn lines(&self, lines: &RangeInclusive<usize>) -> String {
        match (lines.start(), lines.end(), self.style) {
            (first, last, _) if first == last => format!("L{first}"),
            (first, last, Style::GitLab) => format!("L{first}-{last}"),
            (first, last, _) => format!("L{first}-L{last}"),
        }
    }

    fn address(&self, view: &str, commit: &str, path: &Utf8Path) -> String {
        let (url, path) = (&self.url, url_path(path.as_str()));
        match self.style {
            Style::GitHub => format!("{url}/{view}/{commit}/{path}"),
            Style::GitLab => format!("{url}/-/{view}/{commit}/{path}"),
            Style::Gitea => format!("{url}/src/commit/{commit}/{path}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_remote_gives_a_web_address_without_credentials() {
        for (remote, expected) in [
            ("https://me:s3cr@t@github.com/o/r.git", Some("https://github.com/o/r/blob/C/a%20b")),
            ("ssh://git@ssh.github.com:443/o/r", Some("https://github.com/o/r/blob/C/a%20b")),
            ("git@github.com:o/r.git", Some("https://github.com/o/r/blob/C/a%20b")),
            ("ssh://git@gitlab.com:22/g/s/r/", Some("https://gitlab.com/g/s/r/-/blob/C/a%20b")),
            (
                "https://codeberg.org/o/r?token=x",
                Some("https://codeberg.org/o/r/src/commit/C/a%20b"),
            ),
            ("http://git.lan:3000/o/r", Some("http://git.lan:3000/o/r/blob/C/a%20b")),
            ("/srv/git/r.git", None),
            ("file:///srv/git/r.git", None),
            ("javascript:alert(1)", None),
        ] {
            let url = remote.parse().ok().map(|forge: Forge| forge.file("C", "a b".into()));
            assert_eq!(url.as_deref(), expected, "{remote}");
        }
    }
}
