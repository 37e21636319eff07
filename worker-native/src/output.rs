//! The files that commands write. Each is replaced whole or not at all, and none is one of the inputs.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::scratch::Scratch;
use crate::terminal::{Done, Exit};

/// The longest chain of symbolic links that Linux follows.
const MAX_LINKS: usize = 40;

/// A path that has been checked, before the work whose result it is to hold.
pub struct Output {
    /// As the user gave it.
    path: PathBuf,
    place: Destination,
}

enum Destination {
    Stdout,
    /// A pipe, a device or an open descriptor, which can be written to but not replaced.
    Stream,
    /// Where symbolic links lead, as an absolute path. The file need not exist.
    File(PathBuf),
}

impl Output {
    /// Fails if the path cannot be written, or leads to the same file as one of `inputs`.
    pub fn new(path: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Done<Self> {
        if let Some(input) = inputs.into_iter().find(|input| is_same_file(path, input.as_ref())) {
            let also = if input.as_ref() == path { "it".into() } else { input.as_ref().to_string_lossy() };
            return Err(unwritten(path, format!("this command also uses {also}; name another file")));
        }
        let place = Destination::of(path).map_err(|error| unwritten(path, error))?;
        if let Destination::File(file) = &place {
            PendingFile::new(file).map_err(|error| unwritten(path, error))?;
        }
        Ok(Self { path: path.to_owned(), place })
    }

    /// Whether anything else that is printed would be mixed with it.
    pub fn is_stdout(&self) -> bool {
        matches!(self.place, Destination::Stdout)
    }

    pub fn is_file(&self) -> bool {
        matches!(self.place, Destination::File(_))
    }

    pub fn write(&self, contents: impl AsRef<[u8]>) -> Done {
        self.write_if(contents.as_ref(), |_| Ok(()))
    }

    /// Replaces a file that still holds `old`, and fails if it holds anything else.
    pub fn replace(&self, old: &str, new: &str) -> Done {
        self.write_if(new.as_bytes(), |file| match fs::read(file)? == old.as_bytes() {
            true => Ok(()),
            false => Err(io::Error::other("it has changed since it was read, so it is left as it is")),
        })
    }

    /// A file's `last_check` comes after all that is slow, just before the file is replaced.
    fn write_if(&self, contents: &[u8], last_check: impl FnOnce(&Path) -> io::Result<()>) -> Done {
        let written = match &self.place {
            Destination::Stdout => io::stdout().write_all(contents).and_then(|()| io::stdout().flush()),
            Destination::Stream => File::options()
                .append(true)
                .open(&self.path)
                .and_then(|mut stream| stream.write_all(contents)),
            Destination::File(file) => PendingFile::new(file).and_then(|mut staged| {
                staged.file.write_all(contents)?;
                staged.file.sync_all()?;
                last_check(file)?;
                fs::rename(staged.scratch.file(PendingFile::NAME), file)
            }),
        };
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(unwritten(&self.path, error)),
            _ => Ok(()),
        }
    }
}

fn unwritten(path: &Path, why: impl std::fmt::Display) -> Exit {
    Exit::Usage.saying(format!("cannot write {}: {why}", path.display()))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    if a.exists() {
        // A pipe or a terminal may be read and written at once, and opening one to compare it could block.
        return a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false);
    }
    matches!((Destination::of(a), Destination::of(b)), (Ok(Destination::File(a)), Ok(Destination::File(b))) if a == b)
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Err(ErrorKind::IsADirectory.into()),
            Ok(found) if is_stdout(&found) => Ok(Self::Stdout),
            Ok(found) if !found.is_file() => Ok(Self::Stream),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(error) if path.to_string_lossy().ends_with(std::path::is_separator) => Err(error),
            _ => Self::behind_links(std::path::absolute(path)?),
        }
    }

    /// Unlike `canonicalize`, it follows a link to a file that is yet to be made.
    fn behind_links(mut path: PathBuf) -> io::Result<Self> {
        for _ in 0..MAX_LINKS {
            let (folder, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::IsADirectory)?;
            let folder = folder.canonicalize()?;
            if folder.starts_with("/proc") || folder == Path::new("/dev/fd") {
                return Ok(Self::Stream);
            }
            match fs::read_link(folder.join(name)) {
                Ok(target) => path = folder.join(target),
                Err(_) => return Ok(Self::File(folder.join(name))),
            }
        }
        Err(io::Error::other("there are too many levels of symbolic links"))
    }
}

/// A new file on the same file system as the one whose place it is to take, with that one's permissions.
struct PendingFile {
    file: File,
    scratch: Scratch,
}

impl PendingFile {
    const NAME: &str = "new";

    fn new(target: &Path) -> io::Result<Self> {
        // A rename would replace even a file that may not be written.
        let old = match File::options().write(true).open(target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            opened => Some(opened?.metadata()?),
        };
        let scratch = Scratch::inside(target.parent().unwrap_or(target))?;
        let file = File::create_new(scratch.file(Self::NAME))?;
        if let Some(old) = old {
            keep_owner(&file, &old);
            // Some file systems have no permissions to set, and give every file the same.
            if file.metadata()?.permissions() != old.permissions() {
                file.set_permissions(old.permissions())?;
            }
        }
        Ok(Self { file, scratch })
    }
}

#[cfg(unix)]
fn is_stdout(found: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    fs::metadata("/dev/stdout").is_ok_and(|stdout| (stdout.dev(), stdout.ino()) == (found.dev(), found.ino()))
}

/// As far as this user may: only root can give a file away.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
}

#[cfg(not(unix))]
fn is_stdout(_: &Metadata) -> bool {
    false
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}
