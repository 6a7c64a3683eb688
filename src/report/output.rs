//! Files that are written whole or not at all, and never over an input.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, InputError, Result, UsageError};
use crate::text::escape_controls;

/// Extensions that name a format. A file is never written under one that it does not have.
const FORMAT_EXTENSIONS: [&str; 16] = [
    "json", "jsonl", "csv", "tsv", "tex", "svg", "png", "pdf", "gif", "jpg", "jpeg", "xlsx", "parquet",
    "npy", "gz", "zip",
];

/// Refuses a name whose extension promises another format than those in `allowed`.
pub fn check_extension(path: &Path, allowed: &[&str]) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if FORMAT_EXTENSIONS.contains(&&*extension) && !allowed.contains(&&*extension) {
        return Err(UsageError::invalid_request(format!("this cannot be a .{extension} file"))
            .with_remedy(format!("end its name in .{}", allowed.join(" or ."))));
    }
    Ok(())
}

/// Refuses a path that is one of the inputs, by any name or link, or that plainly cannot be written.
/// Call it before long work, so that the work is not wasted.
pub fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let refuse =
        |cause: &str| Err(InputError::operation_failed(format!("write {}", shown(path)), cause).into());
    if path.is_dir() {
        refuse("it is a folder; name a file in it")
    } else if !get_directory(&resolve_links(path)).is_dir() {
        refuse("its folder does not exist; create it, or choose another")
    } else if is_input(path, inputs) {
        refuse("it is an input; choose another name")
    } else if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        refuse("it is read-only; choose another name")
    } else {
        Ok(())
    }
}

/// Whether writing to `path` would change one of the inputs.
pub fn is_input(path: &Path, inputs: &[PathBuf]) -> bool {
    path.is_file() && inputs.iter().any(|input| is_part_of(path, input))
}

/// Writes to a temporary file beside `path`, which takes its place only when `write` has succeeded.
///
/// An [`Error`] that `write` wraps with [`io::Error::other`] comes back as it was.
pub fn write_whole(
    path: &Path,
    inputs: &[PathBuf],
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    check_output(path, inputs)?;
    replace(path, Box::new(write)).map_err(|error| failure(&shown(path), error))
}

/// The error for a write to `target` that failed.
pub fn failure(target: &str, error: io::Error) -> Error {
    error
        .downcast()
        .unwrap_or_else(|error| InputError::operation_failed(format!("write {target}"), error).into())
}

/// Boxed, so that the code that replaces a file is compiled once.
type WriteContents<'a> = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + 'a>;

fn replace(path: &Path, write: WriteContents) -> io::Result<()> {
    let write_to = |file: &File| {
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.flush()
    };
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        // A device or a pipe cannot be replaced.
        return write_to(&OpenOptions::new().write(true).open(path)?);
    }
    let target = resolve_links(path);
    if target.is_symlink() {
        return Err(io::Error::other("it is a loop of links"));
    }
    let fill = |file: &File| {
        if let Some(existing) = &existing {
            copy_ownership(existing, file);
            file.set_permissions(existing.permissions())?;
        }
        write_to(file)?;
        // Otherwise a crash could leave the new name on a file whose contents never reached the disk.
        file.sync_all()
    };
    create_draft(get_directory(&target), fill)?.persist(&target)?;
    Ok(())
}

/// A temporary file in `directory` with the contents that `fill` gives it. Where the system allows, it has no
/// name until then, so that not even a killed process leaves it behind.
fn create_draft(directory: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<TempPath> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".emscope-");
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;

        use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        if Path::new("/proc/self/fd").is_dir()
            && let Ok(file) = open(directory, flags, Mode::from_raw_mode(0o666)).map(File::from)
        {
            fill(&file)?;
            let descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
            let link = |path: &Path| Ok(linkat(CWD, &descriptor, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
            return Ok(builder.make_in(directory, link)?.into_temp_path());
        }
    }
    let draft = builder.make_in(directory, |path| File::create_new(path))?;
    fill(draft.as_file())?;
    Ok(draft.into_temp_path())
}

/// Only root may give a file away, but anyone may keep a group that they are in.
#[cfg(unix)]
fn copy_ownership(existing: &fs::Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    _ = fchown(file, Some(existing.uid()), Some(existing.gid()))
        .or_else(|_| fchown(file, None, Some(existing.gid())));
}

#[cfg(not(unix))]
fn copy_ownership(_: &fs::Metadata, _: &File) {}

/// The path that a chain of links ends at, which need not exist. A link then stays a link, to the new contents.
fn resolve_links(path: &Path) -> PathBuf {
    /// Linux's own limit.
    const MAX_LINKS: usize = 40;
    let follow = |path: &PathBuf| Some(get_directory(path).join(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}

/// Whether `file` is the input, or a document in the input folder.
fn is_part_of(file: &Path, input: &Path) -> bool {
    let inside = || Some(fs::canonicalize(file).ok()?.starts_with(fs::canonicalize(input).ok()?));
    // Only regular files are opened for the comparison: opening a named pipe would block.
    (input.is_file() && same_file::is_same_file(file, input).unwrap_or(false)) || inside().unwrap_or(false)
}

fn get_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn shown(path: &Path) -> String {
    escape_controls(&path.to_string_lossy()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("model.json");
        fs::write(&path, "old").unwrap();
        let outcome = write_whole(&path, &[], |writer| {
            writer.write_all(b"half")?;
            Err(io::Error::other(Error::Interrupted))
        });
        assert_eq!(outcome, Err(Error::Interrupted));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn replacement_follows_a_dangling_link_and_keeps_the_mode_and_owner() {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
        let directory = tempfile::tempdir().unwrap();
        let [link, target] = ["link", "target"].map(|name| directory.path().join(name));
        symlink("target", &link).unwrap();
        write_whole(&link, &[], |writer| writer.write_all(b"old")).unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        // This takes effect only for root.
        _ = chown(&target, Some(12), Some(34));
        let describe = || fs::metadata(&target).map(|file| (file.mode(), file.uid(), file.gid())).unwrap();
        let expected = describe();
        write_whole(&link, &[], |writer| writer.write_all(b"new")).unwrap();
        assert!(link.is_symlink());
        assert_eq!((fs::read_to_string(&target).unwrap().as_str(), describe()), ("new", expected));
    }

    #[cfg(unix)]
    #[test]
    fn an_input_is_safe_under_any_name() {
        let directory = tempfile::tempdir().unwrap();
        let [input, hard, soft] = ["data.csv", "hard", "soft"].map(|name| directory.path().join(name));
        fs::write(&input, "data").unwrap();
        fs::hard_link(&input, &hard).unwrap();
        std::os::unix::fs::symlink(&input, &soft).unwrap();
        for path in [&input, &hard, &soft] {
            let error = write_whole(path, std::slice::from_ref(&input), |writer| writer.write_all(b"new"));
            assert!(error.unwrap_err().to_string().contains("is an input"));
        }
        assert_eq!(fs::read_to_string(&input).unwrap(), "data");
    }
}
