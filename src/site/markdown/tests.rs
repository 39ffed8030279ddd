//! What a text becomes as HTML.

use proptest::prelude::*;

use super::tags::{self, Markup};
use super::{Dialect, HostPage, Outline, to_html};

/// Links only to https addresses and to anchors, and carries only `.png` files.
struct Example;

impl HostPage for Example {
    fn link(&self, destination: &str) -> Option<String> {
        let is_known = ["https:", "http://www.", "mailto:", "#"]
            .iter()
            .any(|start| destination.starts_with(start));
        is_known.then(|| destination.to_owned())
    }

    fn image(&self, destination: &str) -> Option<String> {
        let destination = destination.split('#').next()?;
        (destination.ends_with(".png") && !destination.contains(':'))
            .then(|| format!("media/{destination}"))
    }

    fn figure(&self, _: &str) -> String {
        "<svg></svg>".to_owned()
    }
}

fn readme(text: &str) -> String {
    to_html(text, &Outline::of(text), &Example).replace('\n', "")
}

#[track_caller]
fn assert_readmes(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(readme(text), *expected, "{text}");
    }
}

#[test]
fn the_html_that_github_allows_is_rendered() {
    assert_readmes(&[
        ("a <kbd>b</kbd><br><sub>c</sub><!-- d -->", "<p>a <kbd>b</kbd><br><sub>c</sub></p>"),
        (
            "<details open><summary>S</summary>\n\n*a*\n\n```mermaid\nx\n```\n</details>",
            r#"<details open=""><summary>S</summary><p><em>a</em></p><svg></svg></details>"#,
        ),
        (
            "<P ALIGN=center><a href='https://x'><img src=a.png width=9 alt=A></a>",
            r#"<p align="center"><a href="https://x"><img src="media/a.png" width="9" alt="A"></a></p>"#,
        ),
        (
            "<table><tr><td colspan=2>a</table>",
            r#"<div class="scroll" tabindex="0"><table><tbody><tr><td colspan="2">a</td></tr></tbody></table></div>"#,
        ),
        (
            "<picture><source srcset='d.png 2x'><source srcset=https://x/r.png><img src=l.png></picture>",
            r#"<p><picture><source srcset="media/d.png"><img src="media/l.png" alt=""></picture></p>"#,
        ),
        ("<h1><img src=a.png alt=A> Tea</h1>", r#"<p><img src="media/a.png" alt="A"></p>"#),
        ("<a name=ui.main>\n\na", r#"<span id="ui-main"></span><p>a</p>"#),
    ]);
}

#[test]
fn nothing_unsafe_or_remote_survives() {
    assert_readmes(&[
        ("<script>\nif (a<b) x()\n</script>\n\n<style>p{}</style>", ""),
        ("<div onclick=x style=y class=card><iframe src=https://x></iframe>a", "<div>a</div>"),
        ("</div></main><b>a", "&lt;/main&gt;<b>a</b>"),
        (
            "[a](javascript:x) <javascript:y> <a href='javascript:z'>b</a>",
            "<p>a javascript:y b</p>",
        ),
        ("![](https://x/a.png)", r#"<p><a href="https://x/a.png">https://x/a.png</a></p>"#),
        (
            "[<img src=https://x/b.png alt=B>](https://y)",
            r#"<p><a href="https://y"><span class="absent-image">B</span></a></p>"#,
        ),
        (
            "<video src=https://x/v></video>",
            r#"<p><a href="https://x/v"><span class="absent-image">video</span></a></p>"#,
        ),
        ("<hr data-slot=0>\n\n```mermaid\n```", "<hr><svg></svg>"),
    ]);
}

#[test]
fn placeholders_that_look_like_tags_stay_text() {
    assert_readmes(&[
        (
            "Vec<T>, <name> or a <script> tag",
            "<p>Vec&lt;T&gt;, &lt;name&gt; or a &lt;script&gt; tag</p>",
        ),
        ("<!--\nhidden\n\nstill\n--><example>", r#"<p class="raw">&lt;example&gt;</p>"#),
        ("# Title\n{{ x }}", "<p>{{ x }}</p>"),
    ]);
}

#[test]
fn short_codes_and_bare_addresses_are_expanded_outside_code() {
    assert_readmes(&[
        (
            ":white_check_mark::+1: :no-such: 1:100:2 `:tea:`",
            "<p>✅👍 :no-such: 1:100:2 <code>:tea:</code></p>",
        ),
        (
            "See https://x.org/a_b_c, www.x.org/a. Not x.org.",
            r#"<p>See <a href="https://x.org/a_b_c">https://x.org/a_b_c</a>, <a href="http://www.x.org/a">www.x.org/a</a>. Not x.org.</p>"#,
        ),
        (
            "me@x.org, not a@1.2 or git@x.org:o/r",
            r#"<p><a href="mailto:me@x.org">me@x.org</a>, not a@1.2 or git@x.org:o/r</p>"#,
        ),
        ("<code>:tea: www.x.org</code>", "<p><code>:tea: www.x.org</code></p>"),
    ]);
}

#[test]
fn the_sanitiser_keeps_what_the_renderer_adds() {
    let text = "## A\n> [!TIP]\n> a[^n] ![b](https://x/b)\n\n| a |\n|-:|\n| b |\n\n<x>\n\n[^n]: c";
    assert_eq!(readme(&format!("<br>\n\n{text}")), format!("<br>{}", readme(text)));
}

#[test]
fn footnotes_go_to_the_end_in_the_order_of_their_use() {
    let html = readme("[^b]: B1\n\n[^a]: A\n\n[^B]: B2\n\nText[^a][^b][^a]");
    let places =
        ["Text", "id=\"note.1\"", ">A<", "id=\"note.2\"", "B1", "B2"].map(|part| html.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{html}");
    assert_eq!(html.matches(" id=").count(), 4, "{html}");
}

#[test]
fn a_prompt_is_shown_as_the_model_sees_it() {
    let text = "<example>\n<b>a</b>\n</example>\n\n<!-- b -->\n\n**c** __HOME__/d <br> <!-- e --> :tea:\n\n[//]: # (f)";
    assert_eq!(
        to_html(text, &Outline::read(text, Dialect::Prompt), &Example),
        "<p class=\"raw\">&lt;example&gt;\n&lt;b&gt;a&lt;/b&gt;\n&lt;/example&gt;</p>\n\
         <p class=\"raw\">&lt;!-- b --&gt;</p>\n\
         <p><strong>c</strong> __HOME__/d &lt;br&gt; &lt;!-- e --&gt; :tea:</p>\n\
         <p class=\"raw\">[//]: # (f)</p>\n"
    );
}

#[test]
fn a_prompt_keeps_the_characters_that_markdown_would_drop() {
    let shown = |text: &str| to_html(text, &Outline::read(text, Dialect::Prompt), &Example);
    for line in ["src/**/*.ts and lib/**/*.js", "**/test/**", r"\.env in C:\Users\_x"] {
        assert_eq!(shown(line), format!("<p>{line}</p>\n"));
    }
    for (text, expected) in [
        ("|a|b|\n|-|-|\n| c | d | never |\n", "<td>d | never</td>"),
        ("|a|b|\n|-|-|\n| c |\n", "<td>c</td><td></td>"),
        ("1. a\n</steps>", "a<br />\n&lt;/steps&gt;"),
        ("**/commit** **src/**", "<strong>/commit</strong> <strong>src/</strong>"),
    ] {
        assert!(shown(text).contains(expected), "{}", shown(text));
    }
}

#[test]
fn a_heading_in_a_summary_has_no_link_of_its_own() {
    let html = readme("<details><summary><h3>A</h3></summary></details>\n\n## B");
    assert_eq!(html.matches("class=\"anchor\"").count(), 1, "{html}");
}

#[test]
fn an_image_for_one_theme_keeps_its_mark() {
    assert!(readme("![](a.png#gh-dark-mode-only)").contains("media/a.png#gh-dark-mode-only"));
}

const FRAGMENTS: &str = r#"(<script>|<!--|-->|<a href=|<a name=|<img src=|<h1>|</h1>|<h2 id=a>|</a>|<table>|<svg>|<b |onclick=x|>|a\.png|```|\[|\]|\[\^a\]|\(|\)|!|__|: |# |> |- |\||-|"|é|\\|https://x|\t|\n| ){0,40}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn no_text_yields_a_script_a_remote_image_or_a_panic(text in FRAGMENTS) {
        for outline in [Outline::of(&text), Outline::read(&text, Dialect::Prompt)] {
            let html = to_html(&text, &outline, &Example);
            for (token, _) in tags::tokens(&html) {
                let Markup::Start { name, attributes } = token else { continue };
                prop_assert_ne!(name, "script");
                for (key, value) in tags::attributes(attributes) {
                    prop_assert!(key != "onclick" && (key != "src" || value.starts_with("media/")));
                }
            }
            outline.rewrite(&text, |_| None);
        }
    }

    #[test]
    fn a_text_that_cannot_point_links_only_to_the_web(
        text in r#"(\[a\]|\(|\)|https://x|b\.md|:|<a href=b>|<|>|!| |\n){0,12}"#,
    ) {
        for dialect in [Dialect::Readme, Dialect::Prompt] {
            let links = Outline::read(&text, dialect).links;
            let is_on_web = links.iter().all(|link| link.destination.starts_with("https://"));
            prop_assert!(is_on_web || Outline::may_point(&text, dialect));
        }
    }
}
