//! Finds `DROP`, `TRUNCATE`, a `DELETE` without `WHERE` and the like in what is handed to a
//! database client, as an argument or on its standard input.

use itertools::Itertools;

use crate::base::shell::{ShellCommand, Word};
use crate::base::text::is_listed;
use crate::builtin::gate::command_pattern::readings;
use crate::builtin::gate::finding::{Finding, GateAnswer};
use crate::builtin::gate::line::Case;

const CLIENTS: &str = "psql pgcli mysql mariadb mycli sqlite sqlite3 litecli duckdb clickhouse \
                       clickhouse-client sqlcmd sqlplus cqlsh cockroach snowsql snow bq usql trino \
                       wrangler supabase turso prisma heroku pscale";
const DROPPED: &str = "table database schema index view function trigger role user materialized";
const MONGO_CALLS: [&str; 3] = [".dropDatabase(", ".drop(", ".deleteMany({})"];

pub(super) const REASON: &str =
    "drops or empties a database. Take a dump first, or use a migration.";

pub(super) fn question(case: &Case<'_>) -> Option<Finding> {
    let command = case.command;
    let destroys_data = readings(command).any(|(program, args)| match program {
        "mongo" | "mongosh" => (args.iter().chain(fed_texts(case)))
            .any(|word| MONGO_CALLS.iter().any(|call| word.text.contains(call))),
        "redis-cli" | "valkey-cli" => empties_redis(case, args),
        // A statement typed straight into the shell, as the stock deny rules expect.
        "DROP" | "drop" | "TRUNCATE" => is_destructive(&command.to_string()),
        program if is_listed(CLIENTS, program) => {
            let mut texts = args.iter().chain(fed_texts(case));
            texts.any(|word| is_destructive(without_option(&word.text)))
        }
        _ => false,
    });
    destroys_data.then(|| answer(command).because(REASON))
}

/// Whether the client is fed `FLUSHALL`, or told to delete every key that another has listed. The
/// table of tools has `FLUSHALL` as an argument.
fn empties_redis(case: &Case<'_>, args: &[Word]) -> bool {
    let has = |args: &[Word], words| args.iter().any(|arg| is_listed(words, &arg.text));
    let lists_every_key = |(source, is_filtered): (&ShellCommand, bool)| {
        let args = source.args();
        !is_filtered && (has(args, "*") || has(args, "--scan") && !has(args, "--pattern"))
    };
    let lines = fed_texts(case).flat_map(|word| word.text.lines());
    let mut verbs = lines.filter_map(|line| line.split([' ', '\\']).find(|word| !word.is_empty()));
    verbs.any(|verb| is_listed("flushall flushdb", verb))
        || has(args, "del unlink")
            && args.last().and_then(|keys| case.source_of(keys)).is_some_and(lists_every_key)
}

/// The answer to a command that empties a database. One for tests is filled again by the next run.
pub(super) fn answer(command: &ShellCommand) -> GateAnswer {
    let selects_tests = |word: &Word| match word.text.split_once('=') {
        Some((name, "test" | "testing")) => name.ends_with("_ENV") || name == "--env",
        _ => word.text == ":memory:",
    };
    let drops_test_database = command.program() == "dropdb"
        && command.args().last().is_some_and(|name| name.text.ends_with("_test"));
    if drops_test_database || command.assignments.iter().chain(command.args()).any(selects_tests) {
        GateAnswer::Routine
    } else {
        GateAnswer::Loss
    }
}

/// The text that the line puts on a command's standard input. If a loop prints it or a filter such
/// as `envsubst` changes it, this is the text that enters the pipeline.
fn fed_texts<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Word> {
    let printed = case.upstream().iter().flat_map(|command| {
        let prints_args = matches!(command.program(), "echo" | "printf");
        command.args().iter().filter(move |_| prints_args).chain(command.input.as_deref())
    });
    case.command.input.as_deref().into_iter().chain(printed)
}

/// The value of `--command=VALUE` or `-cVALUE`. A comment also starts with dashes, and a space.
fn without_option(argument: &str) -> &str {
    match argument.strip_prefix("--") {
        Some(long) if long.starts_with(char::is_alphabetic) => {
            long.split_once('=').map_or(argument, |(_, value)| value)
        }
        None if argument.starts_with('-') => argument.get(2..).unwrap_or_default(),
        _ => argument,
    }
}

fn is_destructive(sql: &str) -> bool {
    let code = code(sql);
    let is_break = |c: char| c.is_whitespace() || c == ',';
    code.split(';').any(|statement| {
        let words = statement.split(is_break).filter(|word| !word.is_empty());
        let is_unconditional = !words.clone().any(|word| is_listed("where", word));
        words.tuple_windows().any(|(verb, object)| {
            is_listed("drop", verb) && is_listed(DROPPED, object)
                || is_listed("truncate", verb)
                    && !object.starts_with('(')
                    && !is_listed("on", object)
                || is_listed("delete", verb) && is_listed("from", object) && is_unconditional
        })
    })
}

/// The statements without their strings and comments.
fn code(mut sql: &str) -> String {
    const SKIPPED: [(&str, &str); 3] = [("'", "'"), ("--", "\n"), ("/*", "*/")];
    let mut code = String::new();
    while let Some(c) = sql.chars().next() {
        let skipped =
            SKIPPED.iter().find_map(|(open, close)| Some((sql.strip_prefix(open)?, close)));
        code.push(if skipped.is_some() { ' ' } else { c });
        sql = match skipped {
            Some((inside, close)) => inside.split_once(close).unwrap_or_default().1,
            None => &sql[c.len_utf8()..],
        };
    }
    code
}
