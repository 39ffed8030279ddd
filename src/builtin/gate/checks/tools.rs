//! The table of commands that destroy infrastructure or data.

use itertools::Itertools;

use super::databases;
use crate::base::shell::{ShellCommand, Word, WordOrigin};
use crate::builtin::gate::command_pattern::{is_among, readings};
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::model::claude::permission::glob_matches;

/// Commands that do the same kind of damage, and the reason to give for them.
///
/// A command is written as its program, its subcommands in order, and options that it must have.
/// `a|b` is either word, `*` is a wildcard within a word, and `...` is any number of other words.
struct ToolGroup {
    /// `Routine` is for what can be made again, so that a broad allow rule waives the question.
    answer: GateAnswer,
    reason: &'static str,
    commands: &'static [&'static str],
}

static GROUPS: [ToolGroup; 13] = [
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "tears down live infrastructure. A plan or a preview shows what would go.",
        commands: &[
            "terraform|tofu|terragrunt destroy",
            "terraform|tofu|terragrunt apply -destroy|--destroy",
            "terraform|tofu|terragrunt state rm",
            "terraform|tofu workspace delete",
            "terragrunt run-all|run destroy",
            "pulumi destroy|down",
            "pulumi stack rm",
            "cdk|cdktf|vagrant destroy",
            "serverless|sls|sst remove",
            "sam|eksctl|minikube delete",
            "azd|railway down",
            "docker stack rm|remove|down",
            "kind delete cluster|clusters",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes stored objects for good. A dry run lists them.",
        commands: &[
            "aws s3 rm --recursive",
            "aws s3 rb",
            "aws s3 sync --delete",
            "gsutil rm -r|-R",
            "gsutil rb",
            "gsutil rsync -d",
            "gcloud storage rm -r|-R|--recursive",
            "gcloud storage rsync --delete-unmatched-destination-objects",
            "rclone purge|delete|sync",
            "s3cmd del|rm -r|--recursive",
            "mc rm|rb -r|--recursive|--force",
            "azcopy remove|rm",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes a cloud resource and the data in it. Check the account and the name first.",
        commands: &[
            "aws * delete-*|terminate-*|purge-*|batch-delete-*",
            "gcloud|az|doctl|hcloud|wrangler ... delete|delete-batch",
            "heroku destroy|apps:destroy|addons:destroy|pg:reset",
            "fly|flyctl ... destroy",
            "vercel remove|rm",
            "vercel project remove|rm",
            "netlify sites:delete",
            "firebase firestore:delete|database:remove",
            "supabase projects|branches delete",
            "aws kms schedule-key-deletion",
            "turso db|group destroy",
            "pscale database|branch delete",
            "neonctl|neon projects|branches|databases delete",
            "railway delete",
            "bq rm",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Routine,
        reason: "removes a label, an assignee or a reaction. `gh issue edit` does that too.",
        commands: &[
            "gh api ... DELETE ... */issues/*/labels/*|*/assignees|*/reactions/*",
            "gh api ... */issues/*/labels/*|*/assignees|*/reactions/* ... DELETE",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes something that other people depend on. Leave that to its owner.",
        commands: &[
            "gh|glab repo|release|issue|gist|project|secret delete",
            "gh repo sync --force",
            "gh api ... DELETE|delete",
            "gh api --method=DELETE|-XDELETE",
            "npm|pnpm unpublish",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Routine,
        reason: "stops what runs in a cluster. `--dry-run=server` shows what that is.",
        commands: &["kubectl|oc delete po|pod|pods|pod/*|job|jobs|job/*"],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes resources from a cluster. `--dry-run=server` shows which.",
        commands: &[
            "kubectl|oc delete",
            "kubectl|oc replace --force",
            "helm uninstall|delete|del|un",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes volumes and the data in them. Stopping the containers keeps the data.",
        commands: &[
            "docker|podman compose down|rm -v|--volumes",
            "docker-compose|podman-compose down|rm -v|--volumes",
            "docker|podman volume rm|remove|prune",
            "docker|podman system prune --volumes",
            "podman system reset",
            "supabase stop --no-backup",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Routine,
        reason: "removes by force what may be in use. Without `-f`, that is refused.",
        commands: &[
            "docker|podman rm|rmi -f|--force",
            "docker|podman container|image rm|remove -f|--force",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Routine,
        reason: "deletes all that is unused, for every project. Remove yours by name instead.",
        commands: &["docker|podman system|image|container|network|builder prune"],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: databases::REASON,
        commands: &[
            "prisma migrate reset",
            "prisma db push --force-reset|--accept-data-loss",
            "supabase db reset",
            "npm|pnpm|yarn|bun ... db:reset|db:drop",
            "rails|rake ... db:drop*|db:reset|db:purge*|db:migrate:reset|db:schema:load|db:truncate_all",
            "manage.py|django-admin|django flush|reset_db",
            "manage.py|django-admin|django migrate * zero",
            "artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe",
            "console doctrine:database:drop|doctrine:schema:drop",
            "mix ecto.drop|ecto.reset",
            "alembic downgrade base",
            "flyway clean",
            "liquibase drop-all|dropAll",
            "sequelize|sequelize-cli db:drop|db:migrate:undo:all",
            "typeorm schema:drop",
            "knex migrate:rollback --all",
            "drizzle-kit push --force",
            "diesel|sqlx database|db drop|reset",
            "dotnet ef database drop",
            "dropdb|dropuser",
            "mysqladmin drop",
            "pg_restore -c|--clean",
            "mongorestore --drop",
            "redis-cli|valkey-cli flushall|flushdb|FLUSHALL|FLUSHDB",
        ],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes a volume or a snapshot, and the data in it. That is for the user to do.",
        commands: &["zfs|zpool destroy", "lvremove|vgremove", "btrfs subvolume delete"],
    },
    ToolGroup {
        answer: GateAnswer::Loss,
        reason: "deletes all of the user's scheduled jobs. `crontab -l` lists them.",
        commands: &["crontab -r"],
    },
];

/// With one of these, a command only says what it would do.
const REHEARSALS: [&str; 8] = [
    "--help",
    "-help",
    "help",
    "--dry-run",
    "--dryrun",
    "--preview-only",
    "--dry-run=client",
    "--dry-run=server",
];

/// The question about `command`, if it is in the table.
pub(super) fn question(command: &ShellCommand) -> Option<Finding> {
    let is_rehearsal = command.args().iter().any(|arg| REHEARSALS.contains(&&*arg.text));
    if is_rehearsal {
        return None;
    }
    let group = readings(command).find_map(|(program, args)| look_up(program, args))?;
    let is_database = group.reason == databases::REASON;
    let answer = if is_database { databases::answer(command) } else { group.answer };
    Some(answer.because(group.reason))
}

/// Whether an allow rule's pattern, without its wildcard, is itself a command of the table.
pub(super) fn is_named_by(pattern: &str) -> bool {
    let words = pattern.trim_end_matches([':', '*']).split_whitespace();
    let words: Vec<_> = words.map(|word| Word::new(word, WordOrigin::Typed)).collect();
    // The program may stand behind a runner such as `npx`.
    (0..words.len()).any(|at| look_up(words[at].base_name(), &words[at + 1..]).is_some())
}

fn look_up(program: &str, args: &[Word]) -> Option<&'static ToolGroup> {
    let matches = |row: &&str| {
        let mut words = row.split(' ');
        words.next().is_some_and(|programs| programs.split('|').any(|name| name == program)) && {
            let (options, subcommands): (Vec<_>, Vec<_>) =
                words.partition(|word| word.starts_with('-'));
            options.iter().all(|option| option.split('|').any(|spelling| is_among(spelling, args)))
                && has_subcommands(&subcommands, args)
        }
    };
    GROUPS.iter().find(|group| group.commands.iter().any(matches))
}

/// Whether the operands start with `wanted`. The table does not know which options take a value, so
/// a word after an option may also be skipped.
fn has_subcommands(wanted: &[&str], args: &[Word]) -> bool {
    // How many of `wanted` the arguments so far may have matched.
    let mut progress = vec![0];
    let mut may_be_value = false;
    for Word { text, .. } in args {
        if !text.starts_with('-') {
            let advanced = |&done: &usize| {
                let is_open = wanted.get(done) == Some(&"...");
                let next = done + usize::from(is_open);
                let is_next = wanted
                    .get(next)
                    .is_some_and(|choices| choices.split('|').any(|glob| glob_matches(glob, text)));
                let stays = may_be_value || is_open || done == wanted.len();
                stays.then_some(done).into_iter().chain(is_next.then_some(next + 1))
            };
            progress = progress.iter().flat_map(advanced).unique().collect();
        }
        may_be_value = text.starts_with('-') && !text.contains('=');
    }
    progress.contains(&wanted.len())
}
