//! A report's content, independent of its format. All text is plain; each format escapes it.

#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Heading(String),
    /// Short labels, each with a line of text.
    Facts(Vec<(String, String)>),
    Grid(Grid),
    /// Paragraphs that belong together.
    Notes(Vec<GridCell>),
    /// Lines whose spacing matters.
    Preformatted(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// The first column names the lines; a format may repeat it if it has to split the grid.
    pub headings: Vec<String>,
    /// The columns that hold prose. The others hold figures, and align right.
    pub prose: Vec<usize>,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    /// The name of the group that follows.
    Group(String),
    Cells(Vec<GridCell>),
    /// Sums up the group above it.
    Subtotal(Vec<GridCell>),
    /// Sums up the grid.
    Total(Vec<GridCell>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GridCell {
    pub text: String,
    pub tone: Tone,
}

/// A colour hint. The text must carry the same meaning without it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Quiet,
    Good,
    Bad,
    Warning,
}

impl Grid {
    /// A grid with no prose columns.
    pub(crate) fn of_figures(headings: Vec<String>, lines: Vec<Line>) -> Self {
        Self { headings, lines, prose: Vec::new() }
    }
}

/// A label followed by `cells`.
pub(crate) fn labelled<T: From<String>>(label: &str, cells: impl IntoIterator<Item = T>) -> Vec<T> {
    std::iter::once(label.to_owned().into()).chain(cells).collect()
}

pub(crate) fn or_dash(text: Option<String>) -> GridCell {
    text.map_or(Tone::Quiet.cell("-"), GridCell::from)
}

impl Line {
    /// The line's cells. A group's line has just one, its name.
    pub fn cells(&self) -> Vec<GridCell> {
        match self {
            Self::Group(name) => vec![name.into()],
            Self::Cells(cells) | Self::Subtotal(cells) | Self::Total(cells) => cells.clone(),
        }
    }
}

impl Tone {
    pub fn cell(self, text: impl Into<String>) -> GridCell {
        GridCell { text: text.into(), tone: self }
    }
}

impl<T: Into<String>> From<T> for GridCell {
    fn from(text: T) -> Self {
        Tone::Plain.cell(text)
    }
}
