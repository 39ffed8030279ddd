//! What a change to a set-up does, as opposed to which lines it touches.
//!
//! Each side is reduced to an inventory: the permission rules, hooks, servers, settings and files
//! of its session, in no order. [`compare`] lists the differences between two lists of plans.
//!
//! A [`DiffReport`] starts from the paths that differ between two [versions](versions::Versions) of a
//! tree. It compares each [subject](side::DiffSubject), together with the changed files that lie in it
//! or that its commands [reach](reach::Reachable). Then it gives every path an
//! [account](account::Account), so that what ccgm does not understand is never called unchanged.

mod account;
mod changes;
mod file;
mod format;
mod inventory;
mod lock;
mod manifests;
mod permissions;
mod plans;
mod reach;
mod report;
mod settings;
mod side;
mod subject;
mod updates;
mod versions;

use crate::model::catalog::plan::ResolvedPlan;
pub(crate) use changes::{Changes, ReviewLength};
use inventory::Inventory;
pub(crate) use report::DiffReport;
pub(crate) use updates::unreviewed_updates;

/// What changes when the `new` plans replace the `old` ones. Each list stands for one Claude
/// folder, and an empty list for a folder in which nothing is installed.
pub(crate) fn compare(
    old: &[ResolvedPlan<'_>],
    new: &[ResolvedPlan<'_>],
    length: ReviewLength,
) -> Changes {
    let (old, new) = rayon::join(|| Inventory::of(old), || Inventory::of(new));
    Changes::between(&old, &new, length)
}
