use itertools::Itertools;
use proptest::prelude::*;

use super::syntax::ParseError;
use super::*;

fn commands(line: &str) -> Vec<String> {
    let analysis = analyse_text(line).unwrap();
    assert_eq!(analysis.blind_spot, None, "{line}");
    analysis.commands.iter().map(ShellCommand::to_string).collect()
}

#[test]
fn each_command_word_and_redirection_has_its_span() {
    let text =
        "# é\nA=1 a 'b c' 2>>log && { d $(e f) <<-E | g `h \\$i`; }\n\t$(j)\n\tE\n[[ -n k ]]";
    let script = parse(text);
    let commands = script.commands().map(|(command, _)| command).collect_vec();
    assert_eq!(
        commands.iter().map(|command| &text[command.span.clone()]).collect_vec(),
        ["A=1 a 'b c' 2>>log", "d $(e f) <<-E", "e f", "j", "g `h \\$i`", "h \\$i", "[[ -n k ]]"]
    );
    let (word, redirect) = (&commands[0].words[1], &commands[0].redirects[0]);
    assert_eq!((&text[word.span.clone()], &text[word.segments[0].span.clone()]), ("'b c'", "b c"));
    assert_eq!((&text[redirect.span.clone()], redirect.descriptor), ("2>>log", 2));
}

#[test]
fn an_error_points_at_what_is_unexpected_or_left_open() {
    for (text, expected) in [
        ("a\nb )", ")"),
        ("a; b 'c\nd", "'c\nd"),
        ("a \"b $(c) d", "\"b $(c) d"),
        ("a\nif b; then c", "if b; then c"),
        ("a `b \\$c; fi`", "f"),
        ("a &&", ""),
    ] {
        let Some(ParseError::Syntax { span, .. }) = parse(text).error else { panic!("{text}") };
        assert_eq!(&text[span], expected, "{text}");
    }
}

#[test]
fn a_regular_expression_is_one_word() {
    let found = commands("[[ $x =~ (^|[ ;|&#])a|#$(b) && -n y ]] && c");
    assert_eq!(found, ["b", r#"[[ $x =~ "(^|[ ;|&#])a|#$(b)" -n y ]]"#, "c"]);
}

#[test]
fn output_is_diverted_by_whatever_stands_around_a_command() {
    let script = parse("a 2>&1; b >&2; c | d; { e; } >f; g $(h); (i; j) | k");
    let reaching = script.commands().filter(|(_, around)| !around.is_output_diverted);
    assert_eq!(reaching.map(|(command, _)| command.words[0].text()).join(" "), "a d g k");
}

#[test]
fn quotes_are_known_at_each_byte() {
    for (text, expected) in [
        ("# it's\na X", Quoting::Bare),
        ("a \"it's X\"", Quoting::Double),
        ("a '\"X'", Quoting::Single),
        ("a \"$(b X)\"", Quoting::Bare),
        ("a <<E\n'X\nE", Quoting::Double),
    ] {
        assert_eq!(parse(text).quoting_at(text.find('X').unwrap()), expected, "{text}");
    }
}

#[test]
fn words_get_the_values_that_the_line_fixes() {
    for (line, last) in [
        (r#"a 'b c' "d"e\ f '' $'g\x68'"#, r#"a "b c" "de f" "" gh"#),
        ("a ~/x '~' $HOME $PWD $OTHER", "a /home/me/x ~ /home/me /work $OTHER"),
        (r#"x='1 2'; a $x "$x" ${x%2}"#, r#"a 1 2 "1 2" ${x%2}"#),
        ("(x=1); x=2 b; a $x", "a $x"),
        ("x=1; read x; a $x", "a $x"),
        ("a p{1,2} '{3,4}' {}", "a p1 p2 {3,4} {}"),
        ("X=1 env Y=2 a >f 2>&1 <g", "X=1 Y=2 a"),
        ("a $(echo 1) `printf %s 2`", "a 1 2"),
        ("echo 1 2 | xargs -I% a % z", "a 1 2 z"),
    ] {
        assert_eq!(commands(line).last().unwrap(), last, "{line}");
    }
}

#[test]
fn a_change_of_folder_lasts_as_long_as_its_shell() {
    for (line, dir) in [
        ("cd a/../b; x", Some("/work/b")),
        ("cd; x", Some("/home/me")),
        ("{ cd a; }; eval cd b; x", Some("/work/a/b")),
        ("pushd a; pushd b; popd; x", Some("/work/a")),
        ("(cd a); cd b & echo $(cd c); x", Some("/work")),
        ("cd $where; cd a; x", None),
        ("cd missing && x", Some("/work/missing")),
        ("cd missing || exit; x", Some("/work/missing")),
        ("mkdir missing; cd missing; x", Some("/work/missing")),
        ("y && cd a && { z; x; }", Some("/work/a")),
        ("cd missing; x", Some("/work")),
        ("y && cd a; x", Some("/work")),
        ("if y; then cd a; fi; cd b; x", Some("/work/a/b")),
    ] {
        let last = analyse_text(line).unwrap().commands.pop().unwrap();
        assert_eq!(last.dir.as_deref().map(Utf8Path::as_str), dir, "{line}");
    }
}

#[test]
fn options_are_read_as_getopt_reads_them() {
    let command = analyse_text("x -am one a --forc --file=f -- -z").unwrap().commands.remove(0);
    let options = Options::parse(command.args(), "-m --file");
    assert!(options.has("-a") && options.has("--force") && !options.has("-z -o -f"));
    assert_eq!(options.values("-m --file").join(" "), "one f");
    assert_eq!(options.operands.iter().join(" "), "a -z");
    let cluster = [Word::new(format!("-{}", "xy".repeat(1000)), WordOrigin::Typed)];
    assert_eq!(format!("{:?}", Options::parse(&cluster, "")).matches("name:").count(), 2);
}

#[test]
fn every_way_to_grow_meets_a_limit() {
    let doubling = (1..40).map(|n| format!("f{n}() {{ f{0}; f{0}; }};", n - 1)).join("");
    assert!(analyse_text(&doubling).unwrap().commands.len() < 1_000);
    for (line, limit) in [
        ("x".repeat(MAX_BYTES + 1), Limit::Length),
        ("x;".repeat(MAX_COMMANDS + 1), Limit::Commands),
        (format!("x=x;{}", "x=$x$x;".repeat(40)), Limit::Expansion),
        ("x='eval $x'; eval $x".into(), Limit::Nesting),
    ] {
        assert_eq!(analyse_text(&line).err(), Some(limit), "{}", &line[..20]);
    }
    let openers =
        ["(", "$(", "\"$(", "${x:-", "{ ", "if ", "<(", "f() ", "@(", "x=(", "sudo ", "eval "];
    for opener in openers {
        assert_eq!(analyse_text(&opener.repeat(5_000)).err(), Some(Limit::Nesting), "{opener}");
    }
}

/// Text that is dense in the shell's syntax, whether or not it parses.
fn shell_soup() -> impl Strategy<Value = String> {
    let pieces = "( ) (( )) $( $(( ${ } { ` ' \" $' \\ \n ; ;; & | < > << <<- <<< <( # = ~ , * $ $@ é E x \
                  if then fi for in do done case esac [[ ]] function eval sh -c xargs find -exec \
                  printf %s cd env ssh docker exec trap";
    let piece = prop::sample::select(pieces.split(' ').collect_vec());
    let spaced = (piece, any::<bool>())
        .prop_map(|(piece, gap)| format!("{piece}{}", if gap { " " } else { "" }));
    prop::collection::vec(spaced, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn every_span_is_a_slice_of_the_script(soup in shell_soup()) {
        for span in parse(&soup).spans() {
            prop_assert!(soup.get(span.clone()).is_some(), "{span:?}");
        }
    }

    #[test]
    fn nothing_on_a_later_line_hides_a_command(soup in shell_soup()) {
        let analysis = analyse_text(&format!("first one\n{soup}")).unwrap();
        prop_assert_eq!(analysis.commands[0].to_string(), "first one");
    }

    #[test]
    fn quoted_text_is_one_word_and_no_command(soup in shell_soup()) {
        let line = format!("x {} \"$(cat <<'END'\n{soup}.\nEND\n)\"", shlex::try_quote(&soup).unwrap());
        let found = analyse_text(&line).unwrap().commands;
        prop_assert_eq!(found.iter().map(ShellCommand::program).collect_vec(), ["cat", "x"]);
        let texts = found[1].args().iter().map(|word| word.text.clone()).collect_vec();
        prop_assert_eq!(texts, [soup.clone(), format!("{soup}.")]);
    }
}
