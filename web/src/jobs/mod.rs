//! The worker protocol. A new job is a file with an `impl Job`, and its name in `answer`.

mod advise;
mod compile;
mod download;
mod inspect;
mod lesson;
mod pictures;
mod run;
mod time;
mod transform;

use std::cell::RefCell;

use futures::future::{LocalBoxFuture, ready};
use loopscope_core::{Diagnostic, Document, Span};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsError;

pub use advise::{Advise, Counsel};
pub use compile::{Change, Compile, Compiled, Line, Listing};
pub use download::{Download, File, Product};
pub use inspect::{Check, Compare, Dependences, Export, Library, Loops, Output};
pub use lesson::Marks;
pub use pictures::{Part, Picture};
pub use run::{Execute, Report, Sizes};
pub use time::{Candidates, Lap, LargestSizes, Setting, Time, TimingSizes};
pub use transform::{Foresee, Propose, Translate};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A question for the compiler. The page serialises it, and only a worker links `run`.
pub trait Job: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {
    const NAME: &str;
    const LANE: Lane;
    type Output: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn run(self) -> impl Future<Output = Result<Self::Output>>;
}

/// Each lane has a worker of its own, so a slow job delays only the jobs of its lane.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    /// All that its jobs link must be downloaded before the first code shows.
    Code,
    /// It takes over the jobs of `Code` that fail with [`too_lean`].
    FullCode,
    Analysis,
    /// A view is open from the first screen, and must not hold up the verdicts.
    Views,
    Run,
}

impl Lane {
    /// Whether its worker runs the binary `full`, and not `compiler`.
    pub const fn is_full(self) -> bool {
        !matches!(self, Self::Code)
    }
}

/// A step of a script, which is what most jobs are about.
#[derive(Clone, PartialEq, Serialize, serde::Deserialize)]
pub struct Subject {
    pub source: String,
    pub step: usize,
}

/// Does the job of that name, in the binary `full` or else in `compiler`. The latter links only those of `Lane::Code`.
pub fn answer<const IS_FULL: bool>(
    name: &str,
    job: Vec<u8>,
) -> LocalBoxFuture<'static, Result<Vec<u8>, JsError>> {
    macro_rules! jobs {
        ($($job:ty),*) => {
            match name {
                $(<$job>::NAME if const { IS_FULL || !<$job>::LANE.is_full() } => {
                    Box::pin(async move { Ok(encode(&postcard::from_bytes::<$job>(&job)?.run().await)?) })
                })*
                _ => Box::pin(ready(Err(JsError::new(&format!("no job `{name}`"))))),
            }
        };
    }
    jobs![
        Advise,
        Candidates,
        Check,
        Compare,
        Compile,
        Dependences,
        Download,
        Execute,
        Export,
        LargestSizes,
        Library,
        Loops,
        Marks,
        Output,
        Picture,
        Sizes,
        Time,
        TimingSizes,
        Foresee,
        Translate,
        Propose
    ]
}

/// A job or an output as it crosses to or from a worker. The format does not describe itself, so their types must
/// write every field, and cannot use serde's `flatten`, `tag` or `untagged`.
pub fn encode(value: &impl Serialize) -> postcard::Result<Vec<u8>> {
    postcard::to_extend(value, Vec::new())
}

/// The binary `compiler` lacks the part of the library that a script calls.
pub fn too_lean() -> Diagnostic {
    Diagnostic::error(Span::NONE, "this script needs the whole library")
}

thread_local! {
    static LAST: RefCell<Option<Document>> = const { RefCell::new(None) };
    /// Half-typed text often has no steps, and so nothing to hand on.
    static LAST_WITH_STEPS: RefCell<Document> = RefCell::new(Document::lean());
}

/// Sets up a worker, whose documents are all edits of `empty`. A panic ends it with a message that the page can show.
pub fn start(empty: Document) {
    LAST_WITH_STEPS.set(empty);
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}

/// The evaluated script, with all that the worker has found of it or can carry over from the text before.
fn document(source: &str) -> Document {
    if let Some(known) = LAST.with_borrow(|last| last.clone().filter(|last| last.source() == source)) {
        return known;
    }
    let document = LAST_WITH_STEPS.with_borrow(|before| before.edited(source));
    if !document.steps().is_empty() {
        LAST_WITH_STEPS.set(document.clone());
    }
    LAST.set(Some(document.clone()));
    document
}
