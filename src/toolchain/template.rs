//! The placeholders in a toolchain entry.

use indexmap::IndexMap;

/// Values for `{name}` placeholders. Unknown names stay as they are, since tools use braces too.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placeholders(IndexMap<&'static str, Vec<String>>);

impl Placeholders {
    pub fn with(self, name: &'static str, value: impl ToString) -> Self {
        self.with_list(name, vec![value.to_string()])
    }

    pub(crate) fn with_list(mut self, name: &'static str, values: Vec<String>) -> Self {
        self.0.insert(name, values);
        self
    }

    /// Expands a step. A placeholder that is a whole argument becomes one argument for each value.
    pub fn step(&self, step: &[String]) -> Vec<String> {
        let spliced = |word: &str| self.0.get(word.strip_prefix('{')?.strip_suffix('}')?).cloned();
        step.iter()
            .flat_map(|word| spliced(word).unwrap_or_else(|| vec![self.text(word)]))
            .collect()
    }

    /// Expands in one pass, so that braces in a value, such as a folder's name, stay as they are.
    pub fn text(&self, template: &str) -> String {
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}').and_then(|(name, rest)| Some((self.0.get(name)?, rest))) {
                Some((values, rest)) => text += &(values.join(" ") + rest),
                None => text += &format!("{{{piece}"),
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_splice_and_values_stay_text() {
        let placeholders = Placeholders::default()
            .with_list("flags", vec!["-a".into(), "b c".into()])
            .with("dir", "/{flags}");
        let step = ["{flags}", "-I{dir}/x", "{print $1}"].map(String::from);
        assert_eq!(placeholders.step(&step), ["-a", "b c", "-I/{flags}/x", "{print $1}"]);
    }
}
