//! Renders blocks as GitHub Markdown, short enough for a comment.

use std::collections::BTreeSet;

use crate::report::terminal::printable;
use crate::report::units::counted;
use crate::report::{self, Block, Grid, GridCell, Line, Tone};
use crate::results::Results;

/// GitHub refuses a comment of over 65,536 characters. The rest is for the poster's own words.
const MAX_BYTES: usize = 64_000;
const LONGEST_TEXT: usize = 1000;
const CUT: &str = "_The rest is left out for length; the `table` and `html` formats have it._\n";

/// Any comparison comes first, since it matters most to the reader of a pull request.
pub(crate) fn of_results(results: &Results) -> String {
    render(&[report::comparison::blocks(results), report::measurements(results)].concat())
}

pub fn render(blocks: &[Block]) -> String {
    let drawn = |most_lines| blocks.iter().map(move |block| draw(block, most_lines) + "\n");
    for most_lines in [usize::MAX, 400, 200, 100, 50, 25, 12] {
        let text: String = drawn(most_lines).collect();
        if text.len() <= MAX_BYTES {
            return text;
        }
    }
    let mut text = String::new();
    for block in drawn(6) {
        if text.len() + block.len() > MAX_BYTES {
            return text + CUT;
        }
        text += &block;
    }
    text
}

fn draw(block: &Block, most_lines: usize) -> String {
    match block {
        Block::Heading(heading) => format!("### {}\n", escaped(heading)),
        Block::Facts(facts) => {
            let shown = &facts[..facts.len().min(most_lines)];
            let item = |(label, text): &(String, String)| {
                format!("- {} {}\n", strong(&escaped(&format!("{label}:"))), escaped(text))
            };
            shown.iter().map(item).collect::<String>() + &left_out(facts.len() - shown.len())
        }
        Block::Grid(grid) => table(grid, most_lines),
        Block::Notes(notes) => {
            let shown = most_pressing(notes, most_lines, |note| urgency(note.tone));
            let paragraphs: Vec<String> = shown.iter().map(|note| toned(note) + "\n").collect();
            paragraphs.join("\n") + &left_out(notes.len() - shown.len())
        }
        Block::Preformatted(text) => {
            let shown: Vec<String> = text.lines().take(most_lines).map(printable).collect();
            let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest_run.max(2) + 1);
            format!("{fence}\n{}\n{fence}\n", shown.join("\n"))
                + &left_out(text.lines().count() - shown.len())
        }
    }
}

fn table(grid: &Grid, most_lines: usize) -> String {
    let columns = grid.headings.len();
    let joined = |mut cells: Vec<String>| {
        cells.resize(columns, String::new());
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = |column| if column == 0 || grid.prose.contains(&column) { ":--" } else { "--:" };
    let mut text = joined(grid.headings.iter().map(|heading| escaped(heading)).collect())
        + &joined((0..columns).map(|column| rule(column).to_owned()).collect());

    let lines = super::named_lines(grid);
    let shown = most_pressing(&lines, most_lines, |line| match line {
        Line::Cells(cells) => cells.iter().map(|cell| urgency(cell.tone)).max().unwrap_or(0),
        Line::Group(_) | Line::Subtotal(_) => urgency(Tone::Bad) + 1,
        Line::Total(_) => u8::MAX,
    });
    for line in &shown {
        let cells = line.cells();
        text += &joined(match line {
            Line::Cells(_) => cells.iter().map(toned).collect(),
            _ => cells.iter().map(|cell| strong(&escaped(&cell.text))).collect(),
        });
    }
    text + &left_out(grid.lines.len() - shown.len())
}

/// The `most` most urgent items, in their original order.
fn most_pressing<T>(items: &[T], most: usize, urgency: impl Fn(&T) -> u8) -> Vec<&T> {
    let mut ranked: Vec<usize> = (0..items.len()).collect();
    ranked.sort_by_cached_key(|&at| std::cmp::Reverse(urgency(&items[at])));
    let chosen: BTreeSet<usize> = ranked.into_iter().take(most).collect();
    chosen.into_iter().map(|at| &items[at]).collect()
}

fn urgency(tone: Tone) -> u8 {
    match tone {
        Tone::Plain | Tone::Quiet => 0,
        Tone::Good => 1,
        Tone::Warning => 2,
        Tone::Bad => 3,
    }
}

fn left_out(lines: usize) -> String {
    match lines {
        0 => String::new(),
        _ => format!("\n_Left out for length: {}._\n", counted(lines, "more line")),
    }
}

fn toned(cell: &GridCell) -> String {
    let text = escaped(&cell.text);
    if cell.tone == Tone::Bad { strong(&text) } else { text }
}

fn strong(markdown: &str) -> String {
    if markdown.is_empty() { String::new() } else { format!("**{markdown}**") }
}

/// Escapes text so that it renders literally, even at the start of a line.
fn escaped(text: &str) -> String {
    let mut characters: Vec<char> = printable(text).trim().chars().collect();
    if characters.len() > LONGEST_TEXT {
        characters.splice(LONGEST_TEXT.., ['…']);
    }
    let is_in_word = |c: &char| c.is_alphanumeric() || "_./:@#$+-".contains(*c);
    let mut markdown = String::new();
    for word in characters.chunk_by(|one, next| is_in_word(one) && is_in_word(next)) {
        let word = String::from_iter(word);
        if github_would_link(&word) {
            markdown += &format!("`{word}`");
            continue;
        }
        for character in word.chars() {
            let is_marker = "+-)".contains(character) || (character == '.' && word.ends_with('.'));
            let starts_a_list = is_marker && markdown.bytes().all(|byte| byte.is_ascii_digit());
            if starts_a_list || r"\`*_[]<>|~&#".contains(character) {
                markdown.push('\\');
            }
            markdown.push(character);
        }
    }
    markdown
}

/// GitHub finds URLs, mentions, references, emoji and maths after undoing escapes, so only a code
/// span keeps them as text.
fn github_would_link(word: &str) -> bool {
    let word = word.to_lowercase();
    ["@", "#", "$", "://", "www.", "gh-"].iter().any(|sign| word.contains(sign))
        || word.matches(':').count() > 1
}
