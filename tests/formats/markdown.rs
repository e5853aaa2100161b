//! Read back through cmark-gfm, GitHub's own parser.

use regex_lite::Regex;
use yardstick::report::format::{BlockFormat, render_blocks};
use yardstick::report::terminal::printable;
use yardstick::report::{Block, Grid, Line, Tone};
use yardstick::verdict::compare::{ComparisonRule, compare_files};

use crate::common::{Sandbox, lacks};
use crate::scripted::{self, AWKWARD, plain};
use crate::{consume, report};

fn as_html(markdown: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("in.md", markdown);
    let options = "--unsafe -e table -e autolink -e strikethrough -e tasklist -e footnotes in.md";
    consume(&sandbox, "cmark-gfm", &options.split(' ').collect::<Vec<_>>())
}

fn without(pattern: &str, html: &str) -> String {
    Regex::new(pattern).unwrap().replace_all(html, "").into_owned()
}

#[test]
fn text_reads_as_itself_in_every_kind_of_block() {
    if lacks("cmark-gfm") {
        return;
    }
    for text in AWKWARD.into_iter().chain(["+ a", "2) b", "> c", "```", "[^d]: e", "    f", "g\\"])
    {
        let line = Line::Cells(vec![text.into(), Tone::Bad.cell(text)]);
        let blocks = [
            Block::Heading(text.into()),
            Block::Facts(vec![(text.into(), text.into())]),
            Block::Grid(Grid { headings: vec![text.into(); 2], prose: vec![], lines: vec![line] }),
            Block::Notes(vec![text.into(), Tone::Bad.cell(text)]),
        ];
        let html = as_html(&render_blocks(BlockFormat::Markdown, &blocks));
        let words = without(
            r#"</?(h3|ul|li|p|strong|code|table|thead|tbody|tr|th|td)( align="\w+")?>|\n"#,
            &html,
        );
        let shown = maud::html! { (printable(text).trim()) }.into_string();
        assert_eq!(words, format!("{}: {}", shown.repeat(2), shown.repeat(7)), "{html}");
        assert_eq!(html.matches("<li>").count(), 1, "{html}");
        // GitHub links these after parsing, everywhere but in code.
        assert!(!without("<code>.*?</code>", &html).contains(['@', '#', '$']), "{html}");
    }
}

#[test]
fn a_listing_cannot_close_its_own_fence() {
    if lacks("cmark-gfm") {
        return;
    }
    let markdown = render_blocks(BlockFormat::Markdown, &[Block::Preformatted("```\n# a".into())]);
    assert_eq!(as_html(&markdown), "<pre><code>```\n# a\n</code></pre>\n");
}

#[test]
fn a_line_that_continues_another_repeats_its_name() {
    let lines =
        [["sum", "gcc"], ["", "rust"]].map(|cells| Line::Cells(cells.map(Into::into).to_vec()));
    let grid = Grid {
        headings: vec!["kernel".into(), "build".into()],
        prose: vec![],
        lines: lines.to_vec(),
    };
    let markdown = render_blocks(BlockFormat::Markdown, &[Block::Grid(grid)]);
    assert!(markdown.contains("| sum | gcc |\n| sum | rust |\n"), "{markdown}");
}

#[test]
fn the_table_reads_without_colour() {
    let markdown = report(&plain(), "markdown");
    for line in [
        "| half | 1.04 µs | 520 ns | 0.50x | ±0.1% | = |",
        "| fourfold | 1.04 µs | 4.16 µs | **4.00x** | ±0.1% | = |",
        "| same | 1.04 µs | 1.04 µs | (1.00x) | ±0.1% | = |",
        "**! wrong, new: its answer differs**",
    ] {
        assert!(markdown.contains(line), "no {line} in\n{markdown}");
    }
}

#[test]
fn a_long_report_fits_a_comment_and_keeps_its_regression() {
    let run = |slow: u64| {
        let rows = (0..700).map(|n| scripted::row(&format!("{}{n}", "kernel_".repeat(8)), None));
        let time = |row, build, _| if (row, build) == (650, 1) { slow } else { 100 };
        scripted::results(vec![scripted::suite("long", &["a", "b"], rows.collect(), 9, time)])
    };
    let compared =
        compare_files(&run(100), run(200), "old.json", &ComparisonRule::default()).unwrap();
    let markdown = report(&compared, "markdown");
    assert!(markdown.len() < 65_536);
    assert!(markdown.starts_with("### long against old.json"), "{markdown}");
    for part in [
        r"kernel\_650 | **\+100.0% slower** |",
        "The comparison fails",
        "Left out for length",
        "geomean (all)",
    ] {
        assert!(markdown.contains(part), "no {part} in\n{markdown}");
    }
}
