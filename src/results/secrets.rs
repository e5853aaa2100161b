//! Keeps the values of a manifest's `env` out of whatever gets shared. Any value may be a licence
//! key, so it is shown only if it is plainly a setting. A digest stands in for the others.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::Results;
use crate::digest;

const HIDDEN: &str = "hidden:";
/// Long enough to show a change, and too short to single out one value of any strength.
const DIGEST_DIGITS: usize = 8;
/// Shorter values would be found within the ordinary words of a message.
const MIN_SEARCHED_BYTES: usize = 4;

static SWITCH: LazyLock<Regex> = LazyLock::new(|| whole(r"(?i)\d?|true|false|on|off|yes|no"));
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"(?i).*(KEY|TOKEN|SECRET|PASS|AUTH|CRED|LICEN|SERIAL|COOKIE).*|(.*_)?(PWD?|PIN|LIC)(_.*)?",
    )
});
/// The variables that steer compilers, loaders and runtimes.
static SETTING_NAME: LazyLock<Regex> = LazyLock::new(|| {
    whole(
        r"\w*(FLAGS|PATH)|CC|CXX|FC|LD|AR|LANG|TZ|GLIBC_TUNABLES|GO(AMD64|DEBUG|EXPERIMENT|MEMLIMIT)|(LC|LD|OMP|MALLOC|CARGO_PROFILE|RUSTUP)_\w+",
    )
});
/// A short word, a number, or a path.
static SETTING_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    whole(r"[a-z]{1,10}|[A-Z]|[\d.]{1,8}|(\{dir\}|\{work\}|\{home\}|~|/[a-z]+)(/[\w.+{} -]*)*")
});

/// The values to remove from messages, each with what stands in for it.
#[derive(Default)]
pub(crate) struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn add(&mut self, name: &str, value: &str) {
        let stand_in = shown_value(name, value);
        if stand_in != value {
            // A worker's last words are joined into one line.
            let joined = Vec::from_iter(value.split_whitespace()).join(" ");
            let forms = [value, &joined].into_iter().chain(value.lines());
            let forms = forms.filter(|form| form.len() >= MIN_SEARCHED_BYTES);
            self.0.extend(forms.map(|form| (form.to_owned(), stand_in.clone())));
            self.0.sort_by_key(|(form, _)| std::cmp::Reverse(form.len()));
        }
    }

    /// A compiler's or a worker's output may be part of an error.
    pub fn hide_in(&self, error: &anyhow::Error) -> anyhow::Error {
        anyhow::Error::msg(self.hide(&format!("{error:#}")))
    }

    fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (value, stand_in)| text.replace(value, stand_in))
    }
}

impl Results {
    /// Removes secrets and private paths.
    pub(crate) fn make_shareable(&mut self, secrets: &Secrets) -> anyhow::Result<()> {
        self.hide_in_messages(secrets);
        // Paths go first, so that a value has the same digest for every user.
        self.remove_private_paths()?;
        self.hide_variables();
        Ok(())
    }

    /// Version 0.2.0 stored every value. Hiding them on reading lets its files be compared.
    pub(crate) fn hide_variables(&mut self) {
        let mut secrets = Secrets::default();
        for suite in &mut self.suites {
            for (name, value) in suite.builds.iter_mut().flat_map(|it| &mut it.compilation.env) {
                secrets.add(name, value);
                *value = shown_value(name, value);
            }
            let differences = suite.comparisons.iter_mut().flat_map(|it| &mut it.differences);
            for difference in differences.filter(|it| it.what.ends_with(": environment")) {
                for list in [&mut difference.old, &mut difference.new] {
                    let hide = |item: &str| match item.split_once('=') {
                        Some((name, value)) => format!("{name}={}", shown_value(name, value)),
                        None => item.to_owned(),
                    };
                    *list = Vec::from_iter(list.split(", ").map(hide)).join(", ");
                }
            }
        }
        self.hide_in_messages(&secrets);
    }

    /// Covers every field that can hold what a compiler or a kernel printed.
    fn hide_in_messages(&mut self, secrets: &Secrets) {
        let mut messages: Vec<&mut String> = Vec::new();
        for suite in &mut self.suites {
            for build in &mut suite.builds {
                messages.extend(&mut build.compilation.version);
                messages.extend(&mut build.compilation.warnings);
                messages.extend(build.listing.iter_mut().flat_map(|listing| &mut listing.lacks));
            }
            for row in &mut suite.rows {
                messages.extend(&mut row.reason);
                messages.extend(row.counters.values_mut().flat_map(|it| it.missing.values_mut()));
                for cell in row.builds.values_mut() {
                    messages.extend(&mut cell.reason);
                    messages.extend(cell.python.iter_mut().flat_map(|it| it.declined.values_mut()));
                }
            }
            for comparison in &mut suite.comparisons {
                messages.extend(comparison.changes.iter_mut().flat_map(|it| &mut it.reason));
            }
        }
        messages.into_iter().for_each(|message| *message = secrets.hide(message));
    }
}

/// A variable's value if that may be shown, and otherwise its digest.
pub(crate) fn shown_value(name: &str, value: &str) -> String {
    let is_setting = SETTING_NAME.is_match(name) || SETTING_VALUE.is_match(value);
    if is_hidden(value) || SWITCH.is_match(value) || (is_setting && !SECRET_NAME.is_match(name)) {
        return value.to_owned();
    }
    format!("{HIDDEN}{}", &digest::of_bytes(format!("{name}={value}"))[..DIGEST_DIGITS])
}

pub(crate) fn is_hidden(value: &str) -> bool {
    value.strip_prefix(HIDDEN).is_some_and(|digest| digest.len() == DIGEST_DIGITS)
}

/// Blanks out secret values in a quoted line of a manifest. Its length stays, for the marks below it.
pub(crate) fn blank_assignments(line: &str) -> String {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b([A-Z][A-Z\d_]+)(["']?\s*=\s*["'])([^"']*)"#).expect("it is valid")
    });
    let blank = |found: &Captures| match shown_value(&found[1], &found[3]) == found[3] {
        true => found[0].to_owned(),
        false => format!("{}{}{}", &found[1], &found[2], "*".repeat(found[3].chars().count())),
    };
    ASSIGNMENT.replace_all(line, blank).into_owned()
}

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("it is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_shown() {
        for (name, value) in [
            ("CFLAGS", "-O3 -march=native"),
            ("LC_ALL", "en_GB.UTF-8"),
            ("MODE", "fast"),
            ("GOMP_SPINCOUNT", "30000"),
            ("TABLES", "{dir}/tables/v2.bin"),
            ("CHECK_LICENSE", "0"),
        ] {
            assert_eq!(shown_value(name, value), value);
        }
    }

    #[test]
    fn anything_else_is_hidden_once_and_shows_a_change() {
        for (name, value) in [
            ("LICENSE_TOKEN", "swordfish"),
            ("DB_PW", "123456"),
            ("ACME", "Zx81-Qq7f"),
            ("ACME", "/k9Tz/Qw8Lm2"),
            ("PIP_INDEX_URL", "https://me:pw@example.invalid/simple"),
        ] {
            let shown = shown_value(name, value);
            assert!(is_hidden(&shown), "{name}={shown}");
            assert_eq!(shown_value(name, &shown), shown);
            assert_ne!(shown_value(name, &format!("{value}2")), shown);
        }
    }
}
