//! Renders blocks as text for a terminal or a pipe.

use comfy_table::{Attribute, CellAlignment, Color, ContentArrangement, Table, presets};
use console::measure_text_width;

use super::{Block, Grid, GridCell, Line, Tone};

const USUAL_WIDTH: usize = 100;
const GAP: usize = 2;

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: usize,
    pub colour: bool,
}

impl Terminal {
    pub const PLAIN: Self = Self { width: USUAL_WIDTH, colour: false };

    pub fn stdout() -> Self {
        let terminal = console::Term::stdout();
        let width = terminal
            .size_checked()
            .map_or(USUAL_WIDTH, |(_, columns)| usize::from(columns).max(60));
        Self { width, colour: console::colors_enabled() }
    }

    pub fn render(self, blocks: &[Block]) -> String {
        let mut text = String::new();
        for (position, block) in blocks.iter().enumerate() {
            if position > 0 && !matches!(blocks[position - 1], Block::Heading(_)) {
                text.push('\n');
            }
            text += &match block {
                Block::Heading(heading) => self.table(
                    vec![vec![self.cell(&heading.into()).add_attribute(Attribute::Bold)]],
                    |_| true,
                ),
                Block::Facts(facts) => self.facts(facts),
                Block::Grid(grid) => self.grid(grid),
                Block::Notes(notes) => self.notes(notes),
                Block::Preformatted(lines) => {
                    lines.lines().map(|line| printable(line) + "\n").collect()
                }
            };
        }
        text
    }

    fn facts(self, facts: &[(String, String)]) -> String {
        let line = |(label, text): &(String, String)| {
            vec![self.cell(&Tone::Quiet.cell(format!("  {label}"))), self.cell(&text.into())]
        };
        self.table(facts.iter().map(line).collect(), |_| true)
    }

    /// Notes are never wrapped, so that a message can be searched for and copied whole.
    fn notes(self, notes: &[GridCell]) -> String {
        let unbounded = Self { width: usize::from(u16::MAX), ..self };
        notes.iter().map(|note| unbounded.table(vec![vec![self.cell(note)]], |_| true)).collect()
    }

    /// A grid that is too wide first gets two-line headings, and is then split into several.
    fn grid(self, grid: &Grid) -> String {
        let fits = |widths: &[usize]| {
            widths.iter().map(|width| width + GAP).sum::<usize>() <= self.width + GAP
        };
        let mut headings: Vec<String> =
            grid.headings.iter().map(|heading| printable(heading)).collect();
        if !fits(&column_widths(grid, &headings)) {
            headings.iter_mut().for_each(|heading| *heading = heading.replacen(" vs ", "\nvs ", 1));
        }
        let widths = column_widths(grid, &headings);
        let mut parts = vec![vec![0]];
        for column in 1..widths.len() {
            let part = parts.last_mut().expect("there is always one");
            let with_it: Vec<usize> =
                part.iter().chain([&column]).map(|&column| widths[column]).collect();
            if part.len() == 1 || grid.prose.contains(&column) || fits(&with_it) {
                part.push(column);
            } else {
                parts.push(vec![0, column]);
            }
        }
        parts
            .iter()
            .map(|columns| self.grid_part(grid, &headings, columns))
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn grid_part(self, grid: &Grid, headings: &[String], columns: &[usize]) -> String {
        let bold = |cell: comfy_table::Cell| cell.add_attribute(Attribute::Bold);
        let mut rows = vec![
            columns.iter().map(|&column| bold(comfy_table::Cell::new(&headings[column]))).collect(),
        ];
        for line in &grid.lines {
            let cells = indented(grid, line);
            let cells = columns
                .iter()
                .map(|&column| self.cell(cells.get(column).unwrap_or(&GridCell::default())));
            rows.push(if matches!(line, Line::Cells(_)) {
                cells.collect()
            } else {
                cells.map(bold).collect()
            });
        }
        self.table(rows, |position| position == 0 || grid.prose.contains(&columns[position]))
    }

    /// Only the last column wraps, and only if it is prose.
    fn table(self, rows: Vec<Vec<comfy_table::Cell>>, is_prose: impl Fn(usize) -> bool) -> String {
        let mut table = Table::new();
        table
            .load_style(presets::NOTHING)
            .force_no_tty()
            .set_width(self.width as u16)
            .add_rows(rows);
        table.set_content_arrangement(ContentArrangement::Dynamic).style_text_only();
        if self.colour {
            table.enforce_styling();
        }
        let last = table.column_count().saturating_sub(1);
        for (position, column) in table.column_iter_mut().enumerate() {
            column.set_padding((if position == 0 { 0 } else { GAP as u16 }, 0));
            column.set_cell_alignment(if is_prose(position) {
                CellAlignment::Left
            } else {
                CellAlignment::Right
            });
            if position < last || !is_prose(position) {
                column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
            }
        }
        table.trim_fmt() + "\n"
    }

    fn cell(self, cell: &GridCell) -> comfy_table::Cell {
        let plain = comfy_table::Cell::new(printable(&cell.text));
        match cell.tone {
            Tone::Plain => plain,
            Tone::Quiet => plain.add_attribute(Attribute::Dim),
            Tone::Good => plain.fg(Color::DarkGreen),
            Tone::Bad => plain.fg(Color::DarkRed),
            Tone::Warning => plain.fg(Color::DarkYellow),
        }
    }
}

/// Escapes control characters, so that the text cannot send commands to the terminal.
pub fn printable(text: &str) -> String {
    let spelled = |character: char| match character {
        '\n' | '\t' => " ".to_owned(),
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => character.escape_unicode().to_string(),
        _ if character.is_control() => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    text.chars().map(spelled).collect()
}

fn indented(grid: &Grid, line: &Line) -> Vec<GridCell> {
    let mut cells = line.cells();
    if matches!(grid.lines.first(), Some(Line::Group(_)))
        && matches!(line, Line::Cells(_) | Line::Subtotal(_))
    {
        cells[0].text.insert_str(0, "  ");
    }
    cells
}

fn column_widths(grid: &Grid, headings: &[String]) -> Vec<usize> {
    let mut widths: Vec<usize> = headings
        .iter()
        .map(|heading| heading.lines().map(measure_text_width).max().unwrap_or(0))
        .collect();
    for line in &grid.lines {
        for (width, cell) in widths.iter_mut().zip(indented(grid, line)) {
            *width = measure_text_width(&printable(&cell.text)).max(*width);
        }
    }
    widths
}
