//! The options that say how to read C or Fortran, and the search for its headers.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use clap::Args;
use loopscope_core::{Diagnostic, Header, Import, Include, Span};

use crate::text::read_text;

pub const HEADING: &str = "For C and Fortran";

#[derive(Args)]
pub struct Preprocessing {
    /// Define a macro, as for a compiler; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]", help_heading = HEADING)]
    defines: Vec<String>,
    /// Look for headers in this folder too; may be repeated
    #[arg(short = 'I', value_name = "DIR", help_heading = HEADING)]
    folders: Vec<PathBuf>,
}

impl Preprocessing {
    pub fn is_given(&self) -> bool {
        !self.defines.is_empty() || !self.folders.is_empty()
    }

    pub fn defines(&self) -> Vec<(String, String)> {
        let parts = self.defines.iter().map(|it| it.split_once('=').unwrap_or((it, "1")));
        parts.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    /// Gives `import` the headers that `text` includes. `file` is where that lies.
    pub fn gather(&self, import: &mut Import, text: &str, file: &Path) -> Result<(), Diagnostic> {
        if let Some(folder) = self.folders.iter().find(|folder| !folder.is_dir()) {
            return Err(Diagnostic::error(Span::NONE, format!("there is no folder {}", folder.display())));
        }
        let unread = RefCell::new(Ok(()));
        let gathered = import.gather_headers(text, &|include| {
            let path = self.find(include, file)?;
            let text = read_text(&path).map_err(|error| unread.replace(Err(error))).ok()?;
            Some(Header { path: path.canonicalize().ok()?.display().to_string(), text })
        });
        unread.into_inner().and(gathered)
    }

    /// A name in quotes is first looked for beside the file that includes it.
    fn find(&self, include: Include, file: &Path) -> Option<PathBuf> {
        let beside = include.includer.map_or(file, Path::new).parent().filter(|_| include.is_quoted);
        let folders = beside.into_iter().chain(self.folders.iter().map(PathBuf::as_path));
        folders.map(|folder| folder.join(include.name)).find(|path| path.is_file())
    }

    /// As they would be typed again.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let folders = self.folders.iter().map(|folder| format!("-I{}", folder.display()));
        self.defines.iter().map(|define| format!("-D{define}")).chain(folders)
    }
}
