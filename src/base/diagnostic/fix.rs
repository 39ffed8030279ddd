//! Applies the edits that findings carry. Every other byte stays as it was, the byte-order mark
//! and the line endings included.
//!
//! A rule offers a fix whenever it is certain what was meant. [`withhold_unsafe`] then takes away
//! those that have a [`Risk`], so that they are only shown.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;

use super::{Diagnostic, Fix};
use crate::base::fs;

/// Judging a fix reads its whole file again, so only this many of a file are judged one by one.
const MAX_TRIALS: usize = 100;

/// Why a fix is left to the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub(crate) enum Risk {
    #[strum(to_string = "it may grant a permission")]
    Grants,
    #[strum(to_string = "it may weaken a restriction")]
    Weakens,
}

/// Leaves only fixes that are safe together. Returns the index and the risk of each other finding.
/// `risk` is given a file's path, and its text before and after an edit.
pub(crate) fn withhold_unsafe(
    root: &Utf8Path,
    findings: &mut [Diagnostic],
    risk: impl Fn(&Utf8Path, &str, &str) -> Option<Risk> + Sync,
) -> Vec<(usize, Risk)> {
    let files = by_file(root, findings).into_par_iter().with_max_len(1);
    let withheld = files.flat_map_iter(|FileFixes { real, path, fixes }| {
        // If the file has changed meanwhile, applying its fixes reports that.
        let before = fs::read_text(&real).unwrap_or_default();
        unsafe_among(&fixes, |fixes| risk(path, &before, &edit(&before, fixes)?))
    });
    let withheld: Vec<_> = withheld.collect();
    for &(index, _) in &withheld {
        findings[index].fix = None;
    }
    withheld.into_iter().filter_map(|(index, risk)| Some((index, risk?))).collect()
}

/// The findings whose fixes cannot join those before them. One that is not judged has no risk.
fn unsafe_among(
    fixes: &[(usize, &Fix)],
    risk: impl Fn(&[&Fix]) -> Option<Risk>,
) -> Vec<(usize, Option<Risk>)> {
    if risk(&separate(fixes.iter().map(|&(_, fix)| fix))).is_none() {
        return Vec::new();
    }
    let (judged, rest) = fixes.split_at(fixes.len().min(MAX_TRIALS));
    let mut withheld = Vec::from_iter(rest.iter().map(|&(index, _)| (index, None)));
    let mut safe = Vec::new();
    for &(index, fix) in judged {
        match risk(&separate(safe.iter().copied().chain([fix]))) {
            Some(risk) => withheld.push((index, Some(risk))),
            None => safe.push(fix),
        }
    }
    withheld
}

pub(crate) struct FileFixes<'a> {
    pub(crate) real: Utf8PathBuf,
    /// One of the file's root-relative paths. Links may give it several.
    path: &'a Utf8Path,
    /// In the order of the text, each with the index of its finding.
    fixes: Vec<(usize, &'a Fix)>,
}

impl FileFixes<'_> {
    /// The fixes of one pass.
    fn separate(&self) -> Vec<&Fix> {
        separate(self.fixes.iter().map(|&(_, fix)| fix))
    }

    /// What the file holds once it is fixed, given the bytes that it holds now.
    pub(crate) fn edited(&self, bytes: &[u8]) -> Result<String> {
        let text = str::from_utf8(bytes).ok().and_then(|text| edit(text, &self.separate()));
        text.with_context(|| format!("{} changed meanwhile; run the fix again", self.path))
    }
}

/// The fixes of each file.
pub(crate) fn by_file<'a>(root: &Utf8Path, findings: &'a [Diagnostic]) -> Vec<FileFixes<'a>> {
    let mut files = BTreeMap::new();
    for (index, Diagnostic { path, fix, .. }) in findings.iter().enumerate() {
        if let Some(fix) = fix {
            let file = files.entry(fs::resolve(&root.join(path)));
            file.or_insert_with_key(|real| FileFixes {
                real: real.clone(),
                path,
                fixes: Vec::new(),
            })
            .fixes
            .push((index, fix));
        }
    }
    for file in files.values_mut() {
        file.fixes.sort_by_key(|(_, fix)| (fix.span.start, fix.span.end));
    }
    files.into_values().collect()
}

/// An edit that touches the one before it waits for the next pass.
fn separate<'a>(sorted: impl Iterator<Item = &'a Fix>) -> Vec<&'a Fix> {
    let mut fixes = Vec::from_iter(sorted);
    fixes.dedup_by(|next, kept| next.span.start <= kept.span.end);
    fixes
}

/// Edits the files, through any links, and says how many edits each one got. No file is replaced
/// until all are written, so a full disk changes nothing.
pub(crate) fn apply<'a>(
    root: &Utf8Path,
    findings: &'a [Diagnostic],
) -> Result<Vec<(&'a Utf8Path, usize)>> {
    let staged = by_file(root, findings).into_iter().map(|file| {
        let (bytes, metadata) = fs::read_with_metadata(&file.real)?;
        let staged =
            fs::stage(&file.real, file.edited(&bytes)?.as_bytes(), metadata.permissions().mode())?;
        Ok((staged, file.path, file.separate().len()))
    });
    let staged = staged.collect::<Result<Vec<_>>>()?;
    staged
        .into_iter()
        .map(|(file, path, edits)| Ok(file.commit().map(|()| (path, edits))?))
        .collect()
}

/// `raw` with sorted, separate fixes, whose spans count the bytes of its [`fs::clean`] text.
fn edit(raw: &str, fixes: &[&Fix]) -> Option<String> {
    let mark = raw.len() - raw.strip_prefix('\u{feff}').unwrap_or(raw).len();
    let line_ends = raw.match_indices("\r\n").enumerate();
    let shortened: Vec<_> = line_ends.map(|(before, (at, _))| at - mark - before).collect();
    let in_raw = |clean: usize| mark + clean + shortened.partition_point(|&at| at < clean);
    let mut edited = String::with_capacity(raw.len());
    let mut copied = 0;
    for fix in fixes {
        let (start, end) = (in_raw(fix.span.start), in_raw(fix.span.end));
        let line_end = if raw.get(start..end)?.contains("\r\n") { "\r\n" } else { "\n" };
        edited.extend([raw.get(copied..start)?, &fix.replacement.replace('\n', line_end)]);
        copied = end;
    }
    Some(edited + raw.get(copied..)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_mark_and_the_line_endings_stay() {
        let blank = Fix { span: 0..1, replacement: String::new() };
        let word = Fix { span: 4..7, replacement: "2".to_owned() };
        let edited = edit("\u{feff}\r\né\ntwo\r\nend", &[&blank, &word]);
        assert_eq!(edited.as_deref(), Some("\u{feff}é\n2\r\nend"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn only_the_span_changes(raw in "\u{feff}?[aé\r\n]{0,9}X[aé\r\n]{0,9}") {
            let at = fs::clean(raw.clone()).find('X').unwrap();
            let fix = Fix { span: at..at + 1, replacement: "YZ".to_owned() };
            prop_assert_eq!(edit(&raw, &[&fix]), Some(raw.replace('X', "YZ")));
        }
    }
}
