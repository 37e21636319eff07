//! Marking the answer to a lesson's challenge.

use loopscope_core::lesson::{Lesson, Marking};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};

/// The marks of a script. One that is no lesson has none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub source: String,
    /// The text of the course's lesson that has the same title.
    pub original: Option<String>,
}

impl Job for Marks {
    const NAME: &str = "marks";
    const LANE: Lane = Lane::Analysis;
    type Output = Marking;

    async fn run(self) -> Result<Marking> {
        let Self { source, original } = &self;
        let mark = |lesson: Lesson| lesson.mark(source, &document(source), original.as_deref());
        Lesson::read(source).map_or(Ok(Marking::default()), mark)
    }
}
