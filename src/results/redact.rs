//! Removes the home directory and the user's name from results, since results get shared.

use anyhow::Result;
use regex_lite::{Regex, escape};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Results;

impl Results {
    /// Writes the home directory as `~`, and a folder named after the user as `USER`.
    pub(crate) fn remove_private_paths(&mut self) -> Result<()> {
        let home = dirs::home_dir().filter(|home| home.parent().is_some());
        let homes =
            home.iter().flat_map(|home| [Some(home.clone()), home.canonicalize().ok()]).flatten();
        let mut rules = Vec::new();
        for home in homes {
            let home = escape(home.to_string_lossy().trim_end_matches('/'));
            rules.push((Regex::new(&format!(r"(^|[^\w/.]|-[A-Za-z]){home}($|[^\w.-])"))?, "$1~$2"));
        }
        let users = ["USER", "LOGNAME"].map(std::env::var).into_iter().flatten();
        for user in users.filter(|user| !user.is_empty()) {
            rules.push((Regex::new(&format!(r"/{}($|[^\w.-])", escape(&user)))?, "/USER$1"));
        }
        for suite in &mut self.suites {
            rewrite(&mut suite.manifests, &rules)?;
            for comparison in &mut suite.comparisons {
                rewrite(&mut comparison.source, &rules)?;
                rewrite(&mut comparison.differences, &rules)?;
                rewrite(&mut comparison.changes, &rules)?;
            }
            for build in &mut suite.builds {
                rewrite(&mut build.compilation, &rules)?;
                rewrite(&mut build.python, &rules)?;
                rewrite(&mut build.listing, &rules)?;
            }
            for row in &mut suite.rows {
                row.counters.values_mut().try_for_each(|counters| rewrite(counters, &rules))?;
                let reasons =
                    row.builds.values_mut().map(|cell| &mut cell.reason).chain([&mut row.reason]);
                reasons.flatten().try_for_each(|reason| rewrite(reason, &rules))?;
            }
        }
        Ok(())
    }
}

fn rewrite<T: Serialize + DeserializeOwned>(part: &mut T, rules: &[(Regex, &str)]) -> Result<()> {
    let mut text = serde_json::to_string(part)?;
    for (pattern, replacement) in rules {
        text = pattern.replace_all(&text, *replacement).into_owned();
    }
    *part = serde_json::from_str(&text)?;
    Ok(())
}
