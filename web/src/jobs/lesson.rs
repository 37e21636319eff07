//! Marking the answer to a lesson's challenge.

use loopscope_core::lesson::{Lesson, Mark};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};

/// The marks of a script. One that is no lesson has none.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Marks(pub String);

impl Job for Marks {
    const NAME: &str = "marks";
    const LANE: Lane = Lane::Analysis;
    type Output = Vec<Mark>;

    async fn run(self) -> Result<Vec<Mark>> {
        Lesson::read(&self.0).map_or(Ok(Vec::new()), |lesson| lesson.mark(&self.0, &document(&self.0)))
    }
}
