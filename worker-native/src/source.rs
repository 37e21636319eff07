//! A script, from a file, a link or the standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use loopscope_core::host::Run;
use loopscope_core::link::{self, Link};
use loopscope_core::{Diagnostic, Document, Span};

use crate::output::Output;
use crate::terminal::{Done, Exit, draw};

/// Reading stops here, well past the longest script that the compiler takes.
const MAX_BYTES: u64 = 16 << 20;
const RELEASE: &str = env!("CARGO_PKG_VERSION");

pub struct GivenScript {
    /// What messages call it.
    pub name: String,
    /// The file that it came from, if any.
    pub path: Option<String>,
    /// The script, and the settings that came with it.
    pub link: Link,
    /// The script came by the standard input, which may be a file too.
    is_stdin: bool,
}

impl GivenScript {
    pub fn read(argument: &str) -> Done<Self> {
        let (name, path, bytes) = match argument {
            "-" => ("<stdin>", None, read_bytes(io::stdin())),
            _ if is_link(argument) => {
                let link = link::decode(argument).map_err(|error| report("", "", &error))?;
                let source = Self { name: "<link>".to_owned(), path: None, link, is_stdin: false };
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
        Ok(Self {
            name: name.to_owned(),
            is_stdin: path.is_none(),
            path,
            link: Link { source, ..Link::default() },
        })
    }

    /// The second source of a link to a comparison.
    pub fn other(&self) -> Option<Self> {
        let link = Link { source: self.link.other.clone()?, ..Link::default() };
        Some(Self { name: "<link, second>".to_owned(), path: None, link, is_stdin: false })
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

fn read_bytes(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn decode(name: &str, bytes: Vec<u8>) -> Result<String, Diagnostic> {
    let unread = |why: String| Diagnostic::error(Span::default(), format!("cannot read {name}: {why}"));
    if bytes.len() as u64 > MAX_BYTES {
        return Err(unread(format!("it is longer than {} MiB", MAX_BYTES >> 20)));
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|&byte| byte == b'\n').count();
        unread(format!("line {line} is not text in UTF-8")).hint("save it as UTF-8")
    })
}
