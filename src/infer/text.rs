//! What a function's source text suggests about the data that it needs. These are only guesses: the
//! checks refuse one that is wrong.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use regex_lite::Regex;

use crate::debuginfo::Function;

/// A literal, or a name that may stand for one.
const NUMBER: &str = r"([A-Za-z_]\w*|\d[\d_]*)";

/// Without comments.
#[derive(Clone, Debug)]
pub(super) struct SourceText {
    /// From the function's name to the next function's.
    pub own: String,
    /// The same for each function that it calls in its file, however indirectly.
    callees: String,
    file: Arc<str>,
}

impl SourceText {
    /// `functions` must be in the order of their lines.
    pub fn of_each(functions: &[Function]) -> Result<Vec<Self>> {
        let mut files = HashMap::<&Path, Arc<str>>::new();
        let mut texts = Vec::new();
        for (position, function) in functions.iter().enumerate() {
            if !files.contains_key(&*function.file) {
                let text = String::from_utf8_lossy(&fs_err::read(&function.file)?).into_owned();
                files.insert(&function.file, without_comments(&text).into());
            }
            let file = files[&*function.file].clone();
            let next = functions[position..]
                .iter()
                .find(|it| it.file == function.file && it.line > function.line);
            let lines = file.lines().take(next.map_or(usize::MAX, |next| next.line as usize - 1));
            let own =
                Vec::from_iter(lines.skip((function.line as usize).saturating_sub(1))).join("\n");
            texts.push(Self { own, callees: String::new(), file });
        }
        let by_name: HashMap<&str, String> =
            functions.iter().zip(&texts).map(|(it, text)| (&*it.name, text.own.clone())).collect();
        for (function, text) in functions.iter().zip(&mut texts) {
            let mut reached = indexmap::IndexSet::from([&*function.name]);
            for position in 0.. {
                let Some(caller) = reached.get_index(position) else { break };
                reached.extend(words(&by_name[caller]).filter(|word| by_name.contains_key(word)));
            }
            text.callees = reached.iter().skip(1).map(|name| &*by_name[name]).collect();
        }
        Ok(texts)
    }

    pub fn is_marked_public(&self) -> bool {
        self.own.split("fn ").next().is_some_and(|before| {
            before
                .split_whitespace()
                .any(|word| ["pub", "export"].iter().any(|it| word.rsplit(']').next() == Some(it)))
        })
    }

    /// Whether its data may decide its branches.
    pub fn branches(&self) -> bool {
        const SIGNS: &str = "if switch match case break filter filter_map find position any all contains \
            sort sort_unstable sort_by qsort partition take_while skip_while dedup binary_search \
            min max fmin fmax fminf fmaxf clamp min_element max_element count_if find_if copy_if lower_bound";
        // A counted `while` loop, as Zig writes them, branches on no data.
        let loops_on_data = self.finds(r"while\s*[^{;:]*[\[*]").next().is_some()
            || (self.mentions("while") && !self.own.contains('['));
        self.mentions(SIGNS)
            || loops_on_data
            || [&self.own, &self.callees]
                .iter()
                .any(|text| ["?", "&&", "||"].iter().any(|it| text.contains(it)))
    }

    /// Whether it calls a function that is undefined for negative numbers.
    pub fn needs_positive_floats(&self) -> bool {
        self.mentions("sqrt sqrtf __builtin_sqrt __builtin_sqrtf log logf log2 log2f log10 log10f ln pow powf")
    }

    pub fn is_recursive(&self, name: &str) -> bool {
        words(&self.own).filter(|word| *word == name).count() > 1
    }

    pub fn has_loop(&self) -> bool {
        self.mentions("for while loop")
    }

    /// Whether one loop is inside another, so that its time may grow with the square of a length.
    pub fn has_nested_loops(&self) -> bool {
        // For each open brace, whether it is a loop's body.
        let (mut braces, mut parentheses, mut awaits_body) = (Vec::new(), 0, false);
        for token in self.finds(r"\b(?:for|while|loop)\b|[(){};]") {
            match &token[0] {
                "(" => parentheses += 1,
                ")" => parentheses -= 1,
                "{" => braces.push(std::mem::take(&mut awaits_body)),
                "}" => braces.truncate(braces.len().saturating_sub(1)),
                ";" => awaits_body &= parentheses > 0,
                _ if awaits_body || braces.contains(&true) => return true,
                _ => awaits_body = true,
            }
        }
        false
    }

    /// Whether a counter is compared with `name`, or `name` is itself counted down.
    pub fn is_loop_bound(&self, name: &str) -> bool {
        let name = regex_lite::escape(name);
        self.finds(&format!(
            r"\b[ijk]\s*(?:<=?|!=)\s*{name}\b|\.\.=?\s*{name}\b|\b{name}\s*--|--\s*{name}\b"
        ))
        .next()
        .is_some()
    }

    /// Whether something is divided by the scalar `name`, or by an element of the array `name`.
    pub fn is_divisor(&self, name: &str) -> bool {
        self.finds(&format!(r"[/%]=?\s*{}\b", regex_lite::escape(name))).next().is_some()
    }

    pub fn is_shift(&self, name: &str) -> bool {
        self.finds(&format!(
            r"(?:<<|>>|rotate_left\(|rotate_right\()=?\s*{}\b",
            regex_lite::escape(name)
        ))
        .next()
        .is_some()
    }

    /// Whether the scalar `name`, or an element of the array `name`, is part of an index.
    pub fn is_index(&self, name: &str) -> bool {
        self.finds(&format!(r"\w\[(?:[^\]]*[^\w\]])?{}\b(?:[^.]|$)", regex_lite::escape(name)))
            .any(|found| !self.is_in_signature(&found))
    }

    /// Whether a pointer is only ever used as `*name`, and so points to one value.
    pub fn is_one_value(&self, name: &str) -> bool {
        let pattern = format!(r"(\*?)\b{}\b(\+\+|--)?", regex_lite::escape(name));
        let mut uses = self.finds(&pattern).filter(|found| !self.is_in_signature(found)).peekable();
        !name.is_empty()
            && uses.peek().is_some()
            && uses.all(|found| !found[1].is_empty() && found.get(2).is_none())
    }

    /// Whether something is added to the pointer `name` itself.
    pub fn is_advanced(&self, name: &str) -> bool {
        self.finds(&format!(r"[^*\w]{}\s*\+=", regex_lite::escape(name))).next().is_some()
    }

    /// Whether the index of `array` is itself read from an array or passed as one of `scalars`.
    pub fn is_table(&self, array: &str, scalars: &[&str]) -> bool {
        self.indices(array)
            .any(|index| index.contains('[') || words(index).any(|word| scalars.contains(&word)))
    }

    /// What the counter is multiplied by in the indices of `array`, such as `n` in `a[i * n + j]`.
    pub fn strides(&self, array: &str) -> Vec<&str> {
        let factors = self
            .indices(array)
            .filter(|index| index.contains('*'))
            .flat_map(|index| index.split(['+', '-']));
        factors.filter(|term| term.contains('*')).flat_map(words).collect()
    }

    /// The bound in a declaration such as `float x[16]`, which debug information drops.
    pub fn declared_len(&self, array: &str) -> Option<usize> {
        let pattern = format!(
            r"\b{}\s*\[(?:\s*(?:static|restrict|const)\b)*\s*{NUMBER}\s*\]",
            regex_lite::escape(array)
        );
        self.number(
            self.finds(&pattern).find(|found| self.is_in_signature(found))?.get(1)?.as_str(),
        )
    }

    /// The largest constant that bounds one of its loops.
    pub fn loop_bound(&self) -> Option<usize> {
        let bounds = self.finds(&format!(r"(?:\b[a-z]\w{{0,2}}\s*(?:<|!=)|\.\.)(=?)\s*{NUMBER}"));
        bounds.filter_map(|found| Some(self.number(&found[2])? + found[1].len())).max()
    }

    /// One more than the largest constant index of `array`.
    pub fn indexed_len(&self, array: &str) -> Option<usize> {
        self.indices(array).filter_map(|index| Some(self.number(index.trim())? + 1)).max()
    }

    /// A literal's value, or that of a constant which the file defines as a literal.
    pub fn number(&self, word: &str) -> Option<usize> {
        let literal = |text: &str| text.replace('_', "").parse().ok();
        let pattern = format!(
            r"(?:#\s*define\s+{0}\s+\(?|\b(?:const|constexpr|enum)\b[^;()]*\b{0}\b[^;=()]*=\s*)(\d[\d_]*)",
            regex_lite::escape(word)
        );
        literal(word).or_else(|| literal(&Regex::new(&pattern).ok()?.captures(&self.file)?[1]))
    }

    fn indices(&self, array: &str) -> impl Iterator<Item = &str> + use<'_> {
        let found = self.finds(&format!(r"\b{}\s*\[([^\]]*)\]", regex_lite::escape(array)));
        found
            .filter(|found| !self.is_in_signature(found))
            .filter_map(|found| Some(found.get(1)?.as_str()))
    }

    fn is_in_signature(&self, found: &regex_lite::Captures) -> bool {
        found.get(0).zip(self.own.find('{')).is_some_and(|(found, body)| found.start() < body)
    }

    fn mentions(&self, any_of: &str) -> bool {
        words(&self.own)
            .chain(words(&self.callees))
            .any(|word| any_of.split(' ').any(|sign| sign == word))
    }

    fn finds<'a>(
        &'a self,
        pattern: &str,
    ) -> impl Iterator<Item = regex_lite::Captures<'a>> + use<'a> {
        let pattern = Regex::new(pattern).expect("the names in it are escaped");
        Vec::from_iter(pattern.captures_iter(&self.own)).into_iter()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// Keeps every line where it was.
fn without_comments(text: &str) -> String {
    let comment = Regex::new(r"//[^\n]*|(?s:/\*.*?\*/)").expect("it is valid");
    comment
        .replace_all(text, |found: &regex_lite::Captures| String::from_iter(found[0].matches('\n')))
        .into_owned()
}
