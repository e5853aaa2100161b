//! Reads a compiler's report of the definitions that it left interpreted.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use regex_lite::Regex;

use super::sources::{Sources, module_name};
use crate::suite::recipe::Declines;

/// Each definition with its reason, from the report beside each module in `folder`.
pub fn read(
    format: &Declines,
    sources: &Sources,
    folder: &Path,
) -> Result<IndexMap<String, String>> {
    let is_alone = sources.module_files().count() == 1;
    let mut declined = IndexMap::new();
    for file in sources.module_files() {
        let report = fs_err::read_to_string(folder.join(file).with_extension(&format.extension))
            .context("the compiler gave no report of what it left interpreted")?;
        for (name, reason) in parse(format, &report)? {
            declined.insert(
                if is_alone { name } else { format!("{}.{name}", module_name(file)) },
                reason,
            );
        }
    }
    Ok(declined)
}

/// Parses one report. Its count is checked, so that a reworded report does not read as empty.
pub fn parse(format: &Declines, report: &str) -> Result<Vec<(String, String)>> {
    let group = |found: &regex_lite::Captures, number| {
        found.get(number).map_or("", |group| group.as_str()).to_owned()
    };
    let summary = Regex::new(&format.count)?.captures(report);
    let count = summary.as_ref().map(|found| group(found, 1));
    // An optional second group delimits the list, for reports with other lines that look like it.
    let list =
        summary.filter(|found| found.len() > 2).map_or(report.to_owned(), |found| group(&found, 2));
    let each = Regex::new(&format.each)?;
    let declined: Vec<_> =
        each.captures_iter(&list).map(|found| (group(&found, 1), group(&found, 2))).collect();
    ensure!(
        count == Some(declined.len().to_string()),
        "the compiler's report of what it left interpreted does not fit its toolchain entry's `declines`"
    );
    Ok(declined)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_report_in_other_words_is_not_read_as_empty() {
        let format = Declines {
            extension: "txt".into(),
            count: r"(\d+) left".into(),
            each: r"- (\S+): (.*)".into(),
        };
        assert_eq!(
            parse(&format, "1 left\n- A.f: too: odd\n").unwrap(),
            [("A.f".into(), "too: odd".into())]
        );
        assert!(parse(&format, "1 left\n* A.f, too odd\n").is_err());
        assert!(parse(&format, "nothing remains\n").is_err());
    }
}
