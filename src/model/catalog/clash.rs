//! When two files cannot be installed together.
//!
//! They clash if they have one target, unless both are merged into it. Targets that differ only in
//! letter case are one file on macOS and Windows. A file also clashes with one that needs a folder
//! in its place.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8Path;
use itertools::Itertools;

/// The wish of `owner` to have a file at a target.
#[derive(Debug)]
pub(crate) struct Claim<'a, Owner> {
    pub(crate) owner: Owner,
    pub(crate) target: &'a Utf8Path,
    pub(crate) is_merged: bool,
}

/// A claim, and the earlier or outer one that is in its way.
#[derive(Debug)]
pub(crate) struct Clash<'a, Owner> {
    pub(crate) claim: &'a Claim<'a, Owner>,
    pub(crate) rival: &'a Claim<'a, Owner>,
}

/// Each claim that cannot be met. Two claims are compared only if `can_meet` holds for their owners.
pub(crate) fn find<'a, Owner>(
    claims: &'a [Claim<'a, Owner>],
    can_meet: impl Fn(&Owner, &Owner) -> bool,
) -> Vec<Clash<'a, Owner>> {
    let mut by_target: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for claim in claims {
        by_target.entry(claim.target.as_str().to_lowercase()).or_default().push(claim);
    }
    let mut clashes = Vec::new();
    for (target, here) in &by_target {
        let folders = target.rmatch_indices('/').map(|(end, _)| &target[..end]);
        let above = folders.filter_map(|folder| by_target.get(folder)).flatten().collect_vec();
        // Hundreds of modules may merge into the settings.
        let shares = |claim: &&Claim<'_, Owner>| claim.is_merged && claim.target == here[0].target;
        if above.is_empty() && here.iter().all(shares) {
            continue;
        }
        for (index, &claim) in here.iter().enumerate() {
            let rival = here[..index].iter().chain(above.iter().copied()).find(|rival| {
                let share = claim.is_merged && rival.is_merged && claim.target == rival.target;
                !share && can_meet(&claim.owner, &rival.owner)
            });
            clashes.extend(rival.map(|&rival| Clash { claim, rival }));
        }
    }
    clashes
}

impl<Owner> Clash<'_, Owner> {
    /// What is wrong with the claim, given the name of the rival's owner.
    pub(crate) fn describe(&self, other: impl fmt::Display) -> String {
        let (ours, theirs) = (self.claim.target, self.rival.target);
        if ours == theirs {
            format!("`{ours}` is also installed by `{other}`")
        } else if ours.iter().count() == theirs.iter().count() {
            format!(
                "`{ours}` differs only in letter case from `{theirs}`, which `{other}` installs"
            )
        } else {
            format!("`{ours}` needs the folder `{theirs}`, which `{other}` installs as a file")
        }
    }
}

impl<Owner: fmt::Display> fmt::Display for Clash<'_, Owner> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot install `{}`: {}", self.claim.owner, self.describe(&self.rival.owner))
    }
}
