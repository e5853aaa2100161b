//! Removes the home directory and the user's name from results, since results get shared.

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Results;

/// The spellings of the home directory, and the names of the user.
pub(crate) struct PrivatePaths {
    pub homes: Vec<String>,
    pub users: Vec<String>,
}

impl Results {
    /// Writes the home directory as `~`, and a folder named after the user as `USER`.
    pub(crate) fn remove_private_paths(&mut self) -> Result<()> {
        let private = PrivatePaths::of_this_user();
        for suite in &mut self.suites {
            private.remove_from(&mut suite.manifests)?;
            for comparison in &mut suite.comparisons {
                private.remove_from(&mut comparison.source)?;
                private.remove_from(&mut comparison.differences)?;
                private.remove_from(&mut comparison.changes)?;
            }
            for build in &mut suite.builds {
                private.remove_from(&mut build.compilation)?;
                private.remove_from(&mut build.settings)?;
                private.remove_from(&mut build.python)?;
                private.remove_from(&mut build.listing)?;
            }
            for row in &mut suite.rows {
                private.remove_from(&mut row.reason)?;
                private.remove_from(&mut row.counters)?;
                for cell in row.builds.values_mut() {
                    private.remove_from(&mut cell.reason)?;
                    private.remove_from(&mut cell.python)?;
                }
            }
        }
        Ok(())
    }
}

impl PrivatePaths {
    pub fn of_this_user() -> Self {
        let home = dirs::home_dir().filter(|home| home.parent().is_some());
        let homes = home.iter().flat_map(|home| [Some(home.clone()), home.canonicalize().ok()]);
        let text = |home: std::path::PathBuf| home.to_string_lossy().trim_end_matches('/').into();
        let users = ["USER", "LOGNAME"].map(std::env::var).into_iter().flatten();
        Self {
            homes: homes.flatten().map(text).collect(),
            users: users.filter(|user| !user.is_empty()).collect(),
        }
    }

    /// Writes `home_mark` for the home directory, and `user_mark` for a folder named after the user.
    pub fn replace(&self, text: &str, home_mark: &str, user_mark: &str) -> String {
        let mut text = text.to_owned();
        for home in &self.homes {
            text = replace_path(&text, home, home_mark, can_start_path);
        }
        for user in &self.users {
            text = replace_path(&text, &format!("/{user}"), &format!("/{user_mark}"), |_| true);
        }
        text
    }

    fn remove_from<T: Serialize + DeserializeOwned>(&self, part: &mut T) -> Result<()> {
        let mut value = serde_json::to_value(&*part)?;
        rewrite_strings(&mut value, &|text| self.replace(text, "~", "USER"));
        *part = serde_json::from_value(value)?;
        Ok(())
    }
}

/// Rewrites every string in `value` but the keys.
pub(crate) fn rewrite_strings(value: &mut Value, rewrite: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = rewrite(text),
        Value::Array(items) => items.iter_mut().for_each(|it| rewrite_strings(it, rewrite)),
        Value::Object(fields) => fields.values_mut().for_each(|it| rewrite_strings(it, rewrite)),
        _ => {}
    }
}

/// Replaces `path` wherever its last name is whole, and `fits_after` accepts the text before it.
fn replace_path(text: &str, path: &str, mark: &str, fits_after: fn(&str) -> bool) -> String {
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(path) {
        let end = start + path.len();
        if fits_after(&text[..start]) && !text[end..].starts_with(is_in_name) {
            replaced.extend([&text[copied..start], mark]);
            copied = end;
        }
    }
    replaced + &text[copied..]
}

/// An absolute path may follow an option such as `-isystem`, or `file://`, but no other path.
fn can_start_path(before: &str) -> bool {
    let word = before.rsplit(|it| !is_in_name(it) && it != '/').next().unwrap_or_default();
    ["", "//"].contains(&word) || (word.starts_with('-') && !word.contains('/'))
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.-".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_home_is_found_wherever_a_path_can_start() {
        let private = PrivatePaths { homes: vec!["/home/al".into()], users: vec!["al".into()] };
        for (text, expected) in [
            ("/home/al:/home/al/lib", "~:~/lib"),
            ("-isystem/home/al/c -Wl,-rpath,/home/al", "-isystem~/c -Wl,-rpath,~"),
            ("failed:\n/home/al/a.c file:///home/al/b", "failed:\n~/a.c file://~/b"),
            ("/mnt/home/al/al /home/alan", "/mnt/home/USER/USER /home/alan"),
        ] {
            assert_eq!(private.replace(text, "~", "USER"), expected);
        }
    }
}
