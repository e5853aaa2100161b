//! Finds the commit that a name stands for, or says how to get it.

use anyhow::{Result, anyhow};

use super::git::{Git, is_hash};

impl Git {
    /// The full hash of `name`. `A...B` is the merge base of the two, and a side left out is HEAD.
    pub fn resolve(&self, name: &str) -> Result<String> {
        let Some((one, other)) = name.split_once("...") else { return self.require(name, false) };
        let sides = [one, other].map(|side| if side.is_empty() { "HEAD" } else { side });
        let (one, other) = (self.require(sides[0], true)?, self.require(sides[1], true)?);
        self.ask(&["merge-base", &one, &other]).map_err(|_| {
            let lack = format!("`{}` and `{}` have no merge base", sides[0], sides[1]);
            match self.is_shallow() {
                true => {
                    anyhow!("{lack} in this shallow clone; fetch it with {}", self.unshallow(""))
                }
                false => anyhow!(lack),
            }
        })
    }

    fn require(&self, name: &str, needs_history: bool) -> Result<String> {
        self.commit(name).ok_or_else(|| {
            let advice = self.how_to_get(name, needs_history).map(|advice| format!("; {advice}"));
            anyhow!("{} has no commit `{name}`{}", self.root.display(), advice.unwrap_or_default())
        })
    }

    fn how_to_get(&self, name: &str, needs_history: bool) -> Option<String> {
        let remote = self.remote();
        if self.commit(&format!("{remote}/{name}")).is_some() {
            return Some(format!("did you mean `{remote}/{name}`?"));
        }
        if !self.is_shallow() {
            return None;
        }
        let tip = name.split(['~', '^']).next()?;
        let fetch = |what: &str| match needs_history || tip != name {
            true => self.unshallow(what),
            false => self.advice(&format!("fetch --depth=1 {remote} {what}")),
        };
        let quoted = |text: String| shlex::try_quote(&text).map(String::from).ok();
        let command = if self.commit(tip).is_some() {
            self.unshallow("")
        } else if is_hash(tip) && tip.len() >= 40 {
            fetch(tip)
        } else if is_hash(tip) {
            // A server cannot be asked for an abbreviated hash.
            self.unshallow(&format!("'refs/heads/*:refs/remotes/{remote}/*'"))
        } else if let Some(branch) = tip.strip_prefix(&format!("{remote}/")) {
            fetch(&quoted(format!("{branch}:refs/remotes/{tip}"))?)
        } else {
            let tag = fetch(&format!("tag {}", quoted(tip.to_owned())?));
            format!("{}, or for a tag {tag}", fetch(&quoted(format!("{tip}:{tip}"))?))
        };
        Some(format!("this is a shallow clone, so fetch it with {command}"))
    }

    fn unshallow(&self, what: &str) -> String {
        self.advice(format!("fetch --unshallow {} {what}", self.remote()).trim_end())
    }
}
