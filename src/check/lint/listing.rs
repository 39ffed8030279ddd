//! Skills and commands that Claude is told of by name only.

use itertools::Itertools;

use crate::base::diagnostic::{Diagnostic, rules};
use crate::base::text::count;
use crate::model::session::{Prompt, Session};

rules! {
    /// The listing of skills is over its budget, so Claude Code drops descriptions from it.
    ///
    /// Claude chooses a skill by its description, and rarely picks one that it knows only by name.
    /// The budget is 30,000 characters with the default model and 8,000 with most older ones, and
    /// Claude Code's own skills take about 6,400 of them. The least used skills lose first.
    ///
    /// `ccgm check` reports a set-up that overflows the budget by itself. `ccgm doctor` counts all
    /// the skills of the machine, for its model. Shorten the descriptions, set
    /// `disable-model-invocation` on what only people call, or raise `skillListingBudgetFraction`.
    OVER_BUDGET: Warning = "skill-listing-over-budget";
}

/// One finding that names every description that is dropped, at the first of them.
pub(super) fn check(prompts: &[Prompt<'_>], session: &Session<'_>) -> Option<Diagnostic> {
    let dropped = prompts.iter().filter(|prompt| prompt.is_over_budget).collect_vec();
    let first = dropped.first()?;
    let message = format!(
        "the skill listing is over its budget of {} characters, so Claude is not sent {}: {}",
        session.listing_budget(),
        count(dropped.len(), "description"),
        dropped.iter().map(|prompt| &prompt.name).join(", "),
    );
    let help = "shorten descriptions, or set `disable-model-invocation` on what only people call";
    Some(first.file.whole().finding(OVER_BUDGET, message, help))
}
