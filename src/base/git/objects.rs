//! Reads many objects with one git process.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use itertools::Itertools;

use super::Git;
use crate::base::fs;

const CAT_FILE: [&str; 2] = ["cat-file", "--batch"];

/// The objects of a repository. An object's name is its id, or has the form `HEAD:./README.md`.
#[derive(Debug)]
pub(crate) struct Objects {
    git: Git,
    /// Started by the first read, and kept for the later ones.
    reader: Mutex<Option<CatFile>>,
}

impl Git {
    pub(crate) fn objects(&self) -> Objects {
        Objects { git: self.clone(), reader: Mutex::default() }
    }

    /// The text of each object by its name. An object that git cannot supply is left out.
    pub(crate) fn texts<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> HashMap<String, String> {
        let objects = self.objects();
        let texts = names.unique().filter_map(|name| {
            let text = String::from_utf8_lossy(&objects.read(name).ok()?).into_owned();
            Some((name.to_owned(), fs::clean(text)))
        });
        texts.collect()
    }
}

impl Objects {
    /// An object of at most [`fs::MAX_FILE_BYTES`].
    pub(crate) fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let mut kept = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let mut reader = kept.take().map_or_else(|| CatFile::start(&self.git), Ok)?;
        // After a failure, part of git's answer may be unread, so that process is not kept.
        let bytes = reader.read(name)?;
        *kept = Some(reader);
        bytes.ok_or_else(|| io::Error::other("git does not have its content"))
    }
}

/// A running `git cat-file --batch`.
#[derive(Debug)]
struct CatFile(Child);

impl CatFile {
    fn start(git: &Git) -> io::Result<Self> {
        let (started, mut command) = (Instant::now(), git.command(&CAT_FILE));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        command.spawn().map(Self).inspect(|_| git.log_run(&CAT_FILE, started))
    }

    /// `None` if there is no such object.
    fn read(&mut self, name: &str) -> io::Result<Option<Vec<u8>>> {
        let Child { stdin: Some(question), stdout: Some(answer), .. } = &mut self.0 else {
            unreachable!("both are piped");
        };
        // Git would take it for two names, and every later answer would be to the wrong one.
        if name.contains('\n') {
            return Ok(None);
        }
        question.write_all(format!("{name}\n").as_bytes())?;
        // Git answers `NAME missing`, or else `ID TYPE SIZE`, the content, and a line break.
        let (mut answer, mut header) = (BufReader::new(answer), String::new());
        answer.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        let Some(size) = size else { return Ok(None) };
        fs::ensure_within_limit(size)?;
        let mut bytes = vec![0; size as usize + 1];
        answer.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // Closing its output and input ends git. Its exit status says nothing of use.
        self.0.stdout = None;
        let _ = self.0.wait();
    }
}
