//! A script, C or Fortran, from a file, a link or the standard input.

use std::fs::File;
use std::io;
use std::path::Path;

use loopscope_core::host::Run;
use loopscope_core::link::{self, Link};
use loopscope_core::{Diagnostic, Document, Import, SourceText, Span};

use crate::foreign::Preprocessing;
use crate::output::Output;
use crate::terminal::{Done, Exit, draw};
use crate::text::{decode, read_bytes};

const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct GivenScript {
    /// What messages call it.
    pub name: String,
    /// The file that it came from, if any.
    pub path: Option<String>,
    /// The text, and the settings that came with it.
    pub link: Link,
    /// How to read the text, unless it is a script.
    pub import: Option<Import>,
    /// The options that went into `import`.
    pub import_options: Vec<String>,
    /// The script came by the standard input, which may be a file too.
    is_stdin: bool,
}

impl GivenScript {
    pub fn read(argument: &str) -> Done<Self> {
        let (name, path, bytes) = match argument {
            "-" => ("<stdin>", None, read_bytes(io::stdin())),
            _ if is_link(argument) => {
                let link = link::decode(argument).map_err(|error| report("", "", &error))?;
                let source = Self::new("<link>", None, link);
                if source.link.release != RELEASE {
                    source.warn(format!(
                        "loopscope {} made this link, and this is {RELEASE}",
                        source.link.release
                    ));
                }
                return Ok(source);
            }
            path => (path, Some(path.to_owned()), File::open(path).and_then(read_bytes)),
        };
        let bytes = bytes.map_err(|error| Exit::Usage.saying(format!("cannot read {name}: {error}")))?;
        let source = decode(name, bytes).map_err(|error| report(name, "", &error))?;
        Ok(Self { is_stdin: path.is_none(), ..Self::new(name, path, Link { source, ..Link::default() }) })
    }

    fn new(name: &str, path: Option<String>, link: Link) -> Self {
        let import = Import::of_file(name, &link.source);
        Self { name: name.to_owned(), path, link, import, import_options: Vec::new(), is_stdin: false }
    }

    /// The same, read as the options say if it is C or Fortran. A link includes no file of this machine.
    pub fn reading(mut self, function: Option<&String>, preprocessing: &Preprocessing) -> Done<Self> {
        let Some(mut import) = self.import.take() else { return Ok(self) };
        (import.function, import.defines) = (function.cloned(), preprocessing.defines());
        if let Some(file) = self.path.as_deref().or(self.is_stdin.then_some("-")) {
            preprocessing
                .gather(&mut import, self.text(), file.as_ref())
                .map_err(|error| self.fail(&error))?;
        }
        let function = function.map(|name| format!("--function={name}"));
        Ok(Self {
            import: Some(import),
            import_options: function.into_iter().chain(preprocessing.words()).collect(),
            ..self
        })
    }

    /// For a command that edits the text. C or Fortran becomes the script that holds it, which is in no file.
    pub fn into_script(self) -> Self {
        match self.import {
            Some(_) => Self::new(&format!("<{} in a script>", self.name), None, self.link()),
            None => self,
        }
    }

    /// A link to a comparison holds its two sources as they are.
    pub fn link(&self) -> Link {
        let source = if self.link.other.is_some() { self.text().to_owned() } else { self.source().script() };
        Link { source, ..self.link.clone() }
    }

    pub fn source(&self) -> SourceText {
        SourceText { text: self.text().to_owned(), import: self.import.clone() }
    }

    pub fn document(&self) -> Document {
        Document::of(&self.source())
    }

    /// The second source of a link to a comparison.
    pub fn other(&self) -> Option<Self> {
        let link = Link { source: self.link.other.clone()?, ..Link::default() };
        Some(Self::new("<link, second>", None, link))
    }

    /// A path to the file that holds the script, which no output may replace.
    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().or(self.is_stdin.then_some("/dev/stdin")).map(Path::new)
    }

    /// Fails unless the script is in a file that [`Self::rewrite`] could replace.
    pub fn can_rewrite(&self) -> Done {
        self.own_file().map(drop)
    }

    /// Replaces the script's file, unless it has been edited since it was read.
    pub fn rewrite(&self, text: &str) -> Done {
        self.own_file()?.replace(self.text(), text)
    }

    fn own_file(&self) -> Done<Output> {
        let output = self.path.as_ref().map(|path| Output::new(path.as_ref(), None::<&Path>)).transpose()?;
        output.filter(Output::is_file).ok_or_else(|| Exit::Usage.saying("`--write` needs a script in a file"))
    }

    pub fn text(&self) -> &str {
        &self.link.source
    }

    /// The index of the step that `--step` gives, else of the last. An error in a later step is no obstacle.
    pub fn step(&self, document: &Document, wanted: Option<usize>) -> Done<usize> {
        let count = document.steps().len();
        if let Some(number) = wanted.filter(|number| (1..=count).contains(number)) {
            return Ok(number - 1);
        }
        let last = document.last_step().map_err(|error| self.fail(&error))?;
        wanted.map_or(Ok(last), |number| {
            Err(Exit::Usage.saying(format!("there is no step {number}; this script has steps 1 to {count}")))
        })
    }

    /// Shows what is wrong with a step that is about to run.
    pub fn caution(&self, run: &Run) -> Result<(), Diagnostic> {
        run.warnings().map(|warnings| self.remark(&warnings))
    }

    pub fn show(&self, diagnostic: &Diagnostic) {
        draw(&self.name, self.text(), diagnostic);
    }

    /// Shows those that are no errors.
    pub fn remark<'a>(&self, diagnostics: impl IntoIterator<Item = &'a Diagnostic>) {
        diagnostics.into_iter().filter(|it| !it.is_error()).for_each(|it| self.show(it));
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.show(&Diagnostic::error(Span::default(), message).softened());
    }

    pub fn fail(&self, error: &Diagnostic) -> Exit {
        report(&self.name, self.text(), error)
    }
}

fn report(name: &str, text: &str, error: &Diagnostic) -> Exit {
    draw(name, text, error);
    Exit::of(error)
}

/// A link is only ever decoded, never fetched.
fn is_link(argument: &str) -> bool {
    (argument.contains("://") || argument.starts_with('#') || argument.contains("#v"))
        && !Path::new(argument).exists()
}
