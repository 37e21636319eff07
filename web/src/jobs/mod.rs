//! The worker protocol. A new job is a file with an `impl Job`, and its name in `answer`.

mod compile;
mod download;
mod inspect;
mod lesson;
mod pictures;
mod run;
mod time;
mod transform;

use std::cell::RefCell;
use std::rc::Rc;

use loopscope_core::{Diagnostic, Document};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::JsValue;

pub use compile::{Change, Compile, Compiled, Line, Listing};
pub use download::{Download, File, Product};
pub use inspect::{Check, Dependences, Export, Library, Loops};
pub use lesson::Marks;
pub use pictures::{Part, Picture};
pub use run::{Execute, Report, Sizes};
pub use time::{Candidates, Lap, LargestSizes, Setting, Time, TimingSizes};
pub use transform::{Foresee, FromC, Propose};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A question for the compiler. The page serialises it, and only a worker links `run`.
pub trait Job: Serialize + DeserializeOwned + Clone + PartialEq + Send + Sync + 'static {
    const NAME: &str;
    const LANE: Lane;
    type Output: Serialize + DeserializeOwned + Send + Sync + 'static;

    fn run(self) -> impl Future<Output = Result<Self::Output>>;
}

/// Each lane has a worker of its own, so a slow job delays only the jobs of its lane.
#[derive(Clone, Copy)]
pub enum Lane {
    /// Work that takes milliseconds and follows every keystroke.
    Code,
    Analysis,
    /// A picture is open from the first screen, and must not hold up the verdicts.
    Pictures,
    Run,
}

/// A step of a script, which is what most jobs are about.
#[derive(Clone, PartialEq, Serialize, serde::Deserialize)]
pub struct Subject {
    pub source: String,
    pub step: usize,
}

pub async fn answer(name: &str, job: JsValue) -> Result<JsValue, serde_wasm_bindgen::Error> {
    macro_rules! jobs {
        ($($job:ty),*) => {
            match name {
                $(<$job>::NAME => to_message(&serde_wasm_bindgen::from_value::<$job>(job)?.run().await),)*
                _ => Err(serde_wasm_bindgen::Error::new(format!("no job `{name}`"))),
            }
        };
    }
    jobs![
        Candidates,
        Check,
        Compile,
        Dependences,
        Download,
        Execute,
        Export,
        LargestSizes,
        Library,
        Loops,
        Marks,
        Picture,
        Sizes,
        Time,
        TimingSizes,
        Foresee,
        FromC,
        Propose
    ]
}

/// Seeds use all 64 bits, which a JavaScript number cannot hold.
pub fn to_message(value: &impl Serialize) -> Result<JsValue, serde_wasm_bindgen::Error> {
    value.serialize(&serde_wasm_bindgen::Serializer::new().serialize_large_number_types_as_bigints(true))
}

/// The evaluated script. The last one is kept, since most jobs are about the same text as the one before.
fn document(source: &str) -> Rc<Document> {
    thread_local!(static LAST: RefCell<Option<(String, Rc<Document>)>> = const { RefCell::new(None) });
    LAST.with_borrow_mut(|last| {
        last.take_if(|(text, _)| text != source);
        last.get_or_insert_with(|| (source.to_owned(), Rc::new(Document::new(source)))).1.clone()
    })
}
