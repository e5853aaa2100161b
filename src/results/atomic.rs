//! Replaces a file so that a crash leaves either the old one or the whole new one.

use std::fs::{File, Metadata, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, XattrFlags, fremovexattr, fsetxattr, getxattr, linkat};

const DRAFT_PREFIX: &str = ".yardstick-draft-";
/// No write takes this long, so an older draft was left by a run that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);
const ACCESS_LIST: &str = "system.posix_acl_access";
const MAX_ATTRIBUTE_BYTES: usize = 1 << 16;

/// The new file can be read by those who could read the old one, and by nobody else.
pub(crate) fn write_atomically(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        // Resolve symbolic links, so that the target is replaced and the link stays.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().context("it has no folder")?;
        let old = path.metadata().ok();
        let fill = |mut file: &File| {
            old.iter().try_for_each(|old| copy_access(&path, old, file))?;
            file.write_all(contents)?;
            file.sync_data()
        };
        let mut options = OpenOptions::new();
        options.write(true).mode(if old.is_some() { 0o600 } else { 0o666 });
        let mut drafts = tempfile::Builder::new();
        drafts.prefix(DRAFT_PREFIX);
        remove_abandoned_drafts(folder);
        // A file with no name vanishes with its writer. It gets one only to be renamed at once.
        if let Ok(file) = options.clone().custom_flags(libc::O_TMPFILE).open(folder) {
            fill(&file)?;
            let own = format!("/proc/self/fd/{}", file.as_raw_fd());
            let link = |name: &Path| Ok(linkat(CWD, &own, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            drafts.make_in(folder, link)?.persist(&path).map_err(|failure| failure.error)?;
        } else {
            // NFS, among others, has no such files.
            let draft = drafts.make_in(folder, |name| options.create_new(true).open(name))?;
            fill(draft.as_file())?;
            draft.persist(&path)?;
        }
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn copy_access(path: &Path, old: &Metadata, new: &File) -> io::Result<()> {
    // Only root can give a file away, and only a member can give it to a group.
    let _ = fchown(new, Some(old.uid()), None);
    let has_group = fchown(new, None, Some(old.gid())).is_ok();
    let mut list = vec![0; MAX_ATTRIBUTE_BYTES];
    match getxattr(path, ACCESS_LIST, &mut list[..]) {
        Ok(length) if has_group => {
            fsetxattr(new, ACCESS_LIST, &list[..length], XattrFlags::empty())?
        }
        // It may have inherited a list from its folder.
        _ => drop(fremovexattr(new, ACCESS_LIST)),
    }
    let mode = old.mode() & if has_group { 0o777 } else { 0o707 };
    // This fails on a file system without modes, and otherwise leaves the file private.
    let _ = new.set_permissions(Permissions::from_mode(mode));
    Ok(())
}

fn remove_abandoned_drafts(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
            && age() > Some(ABANDONED_AFTER)
        {
            // Another user's leftovers are no reason to stop.
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
