//! The questions that `ccgm install` asks on a terminal.

use anyhow::Result;
use dialoguer::console::Term;
use dialoguer::{Confirm, Input, MultiSelect, Select};
use itertools::Itertools;

use crate::base::text::{count, one_line};
use crate::cli::console::errln;
use crate::install::{
    AnswerInputs, Choice, ClaudeFolder, FolderAnswers, LockedFolder, Offer, Request,
    ScopeSelection, Selection, Unlisted,
};
use crate::model::catalog::{Maturity, Plan, Preset};

/// Longer lines would wrap on a narrow terminal, which garbles a list.
pub(in crate::cli) const WIDTH: usize = 72;

/// Shows the cursor again however the command ends, since Ctrl-C in a list leaves it hidden.
struct CursorGuard;

impl CursorGuard {
    fn new() -> Self {
        // This fails for every question but the first, which has set the same handler.
        let _ = ctrlc::set_handler(|| {
            drop(Self);
            std::process::exit(130);
        });
        Self
    }
}

impl Drop for CursorGuard {
    fn drop(&mut self) {
        let _ = Term::stderr().show_cursor();
    }
}

pub(super) fn go_ahead(default: bool) -> Result<bool> {
    let _cursor = CursorGuard::new();
    Ok(Confirm::new()
        .with_prompt("Go ahead?")
        .default(default)
        .wait_for_newline(true)
        .interact()?)
}

/// Which of the `places`, the global one first, to install into.
pub(super) fn scopes(places: &[ClaudeFolder], default: ScopeSelection) -> Result<ScopeSelection> {
    let [global, project] = places else { return Ok(ScopeSelection::Global) };
    let _cursor = CursorGuard::new();
    let choices = [
        (ScopeSelection::Global, format!("global: {}", global.dir)),
        (ScopeSelection::Project, format!("project: {}", project.dir)),
        (ScopeSelection::Both, "both".to_owned()),
    ];
    let at = choices.iter().position(|(scopes, _)| *scopes == default).unwrap_or(0);
    let labels = choices.iter().map(|(_, label)| label);
    Ok(choices[Select::new().with_prompt("Scope").items(labels).default(at).interact()?].0)
}

/// A preset, and then any changes to its modules.
pub(super) fn selection(request: &Request<'_>, inputs: &AnswerInputs) -> Result<Selection> {
    let _cursor = CursorGuard::new();
    let catalog = &request.collection.catalog;
    let installed = request.peers.iter().map(|folder| folder.modules(inputs));
    let installed: Vec<String> = installed.flatten_ok().try_collect()?;
    let update = (!installed.is_empty()).then(|| "update what is installed".to_owned());
    let presets = catalog.presets.iter().map(|preset| {
        let size = count(catalog.plan(preset.names()).modules.len(), "module");
        let description = preset.description.iter().map(|text| format!(": {text}")).join("");
        one_line(&format!("{} ({size}){description}", preset.name), WIDTH)
    });
    let first = usize::from(update.is_some());
    let items = update.into_iter().chain(presets).chain(["choose modules".to_owned()]);
    let standard =
        catalog.presets.iter().position(|preset| first == 0 && preset.name == "standard");
    let picked = Select::new()
        .with_prompt("Install")
        .items(items)
        .default(standard.unwrap_or(0))
        .interact()?;
    let Some(index) = picked.checked_sub(first) else { return Ok(Selection::Update) };

    let preset = catalog.presets.get(index);
    let start = match preset {
        Some(preset) => preset.names().collect_vec(),
        None => installed.iter().map(String::as_str).collect(),
    };
    let offered = catalog.modules().filter(|module| {
        let name = module.name.as_str();
        let is_current = module.manifest.status != Maturity::Deprecated
            || installed.iter().any(|known| known == name);
        is_current && module.manifest.scope.iter().any(|&scope| request.scopes.includes(scope))
    });
    let offered = offered.collect_vec();
    let items = offered.iter().map(|module| {
        let line = one_line(&format!("{}: {}", module.name, module.manifest.description), WIDTH);
        (line, start.contains(&module.name.as_str()))
    });
    let prompt = "Modules (space ticks, enter goes on)";
    let ticked =
        MultiSelect::new().with_prompt(prompt).items_checked(items).report(false).interact()?;
    let mut added = ticked.into_iter().map(|index| offered[index].name.to_string()).collect_vec();
    let is_whole =
        |preset: &&Preset| preset.names().all(|name| added.iter().any(|ticked| ticked == name));
    let preset = preset.filter(is_whole);
    added.retain(|name| !preset.is_some_and(|preset| preset.names().contains(name.as_str())));
    let preset = preset.map(|preset| preset.name.clone());
    Ok(Selection::Exactly(Choice { preset, added }, Unlisted::Goes))
}

/// Any number of the things that a source offers.
pub(in crate::cli) fn offers<'a>(offers: &[Offer<'a>]) -> Result<Vec<Offer<'a>>> {
    let _cursor = CursorGuard::new();
    let items = offers.iter().map(|offer| one_line(&offer.to_string(), WIDTH));
    let prompt = "Add (space ticks, enter goes on)";
    let ticked = MultiSelect::new().with_prompt(prompt).items(items).report(false).interact()?;
    Ok(ticked.into_iter().map(|index| offers[index]).collect())
}

/// Asks each prompt that has no answer yet.
pub(super) fn prompts(
    plan: &Plan<'_>,
    folder: &LockedFolder,
    inputs: &mut AnswerInputs,
) -> Result<()> {
    let _cursor = CursorGuard::new();
    let answers = FolderAnswers::read(folder, inputs)?;
    let open = plan.prompts().filter(|(module, prompt)| answers.is_open(module, prompt));
    for (module, prompt) in open.collect_vec() {
        // The prompt itself is redrawn, so it must not wrap.
        errln!("{}", one_line(&prompt.prompt, usize::MAX));
        let question = format!("{}.{}", module.name, prompt.key);
        let default = prompt.default.clone().unwrap_or_default();
        let answer = if prompt.options.is_empty() {
            let input = Input::<String>::new().with_prompt(question).allow_empty(true);
            input.show_default(!default.is_empty()).default(default).interact_text()?
        } else {
            let at = prompt.options.iter().position(|option| *option == default).unwrap_or(0);
            let picked = Select::new()
                .with_prompt(question)
                .items(&prompt.options)
                .default(at)
                .interact()?;
            prompt.options[picked].clone()
        };
        inputs.answer(module, prompt, &answer);
    }
    Ok(())
}
