//! The packages in an environment, as their installer recorded them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::sources::has_extension;

#[derive(Clone, Debug)]
pub(crate) struct InstalledPackage {
    /// Such as "tomli 2.5.0".
    pub label: String,
    pub site_packages: PathBuf,
    /// Its modules and data files, by their paths from `site_packages`.
    files: Vec<PathBuf>,
    /// The folder that holds the code of an editable install.
    pub checkout: Option<PathBuf>,
}

impl InstalledPackage {
    /// Every package but pip, in order of name.
    pub(crate) fn all_in(site_packages: &Path) -> Result<Vec<Self>> {
        let mut records: Vec<PathBuf> =
            fs_err::read_dir(site_packages)?.flatten().map(|entry| entry.path()).collect();
        records.retain(|path| has_extension(path, "dist-info"));
        records.sort();
        let all = records.iter().map(|record| Self::read(record, site_packages));
        Ok(all.filter(|package| !package.is_named("pip")).collect())
    }

    fn read(record: &Path, site_packages: &Path) -> Self {
        let contents = |name: &str| std::fs::read(record.join(name)).unwrap_or_default();
        let list = contents("RECORD");
        let lines = csv::ReaderBuilder::new().has_headers(false).from_reader(&*list).into_records();
        let files = lines.flatten().filter_map(|line| line.get(0).map(PathBuf::from));
        let is_importable = |file: &PathBuf| {
            let is_the_installers = site_packages.join(file).starts_with(record)
                || has_extension(file, "pyc")
                || has_extension(file, "pth");
            file.is_relative() && !file.starts_with("..") && !is_the_installers
        };
        let origin: serde_json::Value =
            serde_json::from_slice(&contents("direct_url.json")).unwrap_or_default();
        let url = origin["url"].as_str().filter(|_| origin["dir_info"]["editable"] == true);
        Self {
            label: record.file_stem().unwrap_or_default().to_string_lossy().replacen('-', " ", 1),
            site_packages: site_packages.to_owned(),
            files: files.filter(is_importable).collect(),
            checkout: url.map(path_of_url),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.label.split(' ').next().unwrap_or_default()
    }

    /// Whether `requirement`, such as "Cython==3.3.2", names this package.
    pub(crate) fn is_named(&self, requirement: &str) -> bool {
        let normalised = |written: &str| -> String {
            let name = written.replace(['-', '.'], "_").to_lowercase();
            name.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect()
        };
        normalised(self.name()) == normalised(requirement)
    }

    /// Whether the file at the real path `path` is part of this package.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        match path.strip_prefix(&self.site_packages) {
            Ok(relative) => self.files.iter().any(|file| file == relative),
            Err(_) => self.checkout.as_ref().is_some_and(|checkout| path.starts_with(checkout)),
        }
    }

    pub(crate) fn is_compiled_wheel(&self) -> bool {
        self.files.iter().any(|file| has_extension(file, "so"))
    }

    /// Whether all its code is there as Python, even if a compiled copy is there too.
    pub(crate) fn is_written_in_python(&self) -> bool {
        !self.source_files().any(|file| has_extension(file, "so"))
    }

    /// Its files, without those that were compiled from its Python.
    pub(crate) fn source_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| !self.was_compiled_from_python(file))
    }

    fn was_compiled_from_python(&self, file: &Path) -> bool {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let module = name.split('.').next().unwrap_or_default();
        // mypyc keeps the code of all the modules in one further library.
        ["so", "c"].iter().any(|extension| has_extension(file, extension))
            && (module.ends_with("__mypyc")
                || self.files.contains(&file.with_file_name(format!("{module}.py"))))
    }
}

/// The path in a `file://` URL.
fn path_of_url(url: &str) -> PathBuf {
    let mut pieces = url.trim_start_matches("file://").split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for (escape, rest) in pieces.filter_map(|piece| piece.split_at_checked(2)) {
        bytes.extend(hex::decode(escape).unwrap_or_default().into_iter().chain(rest.bytes()));
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}
