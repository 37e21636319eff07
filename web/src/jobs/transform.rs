//! Jobs that write script.

use loopscope_core::script_from_c;
use loopscope_core::view::{Choices, Edit, Forecast, Part, Proposal, proposals};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, Subject, document};

/// The transformations of a loop or an array.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Propose(pub Subject, pub Part, pub Choices);

impl Job for Propose {
    const NAME: &str = "propose";
    const LANE: Lane = Lane::Code;
    type Output = Vec<Proposal>;

    async fn run(self) -> Result<Self::Output> {
        let Subject { source, step } = &self.0;
        proposals(source, &document(source), *step, &self.1, self.2)
    }
}

/// The verdict that an edit would get.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Foresee(pub Edit);

impl Job for Foresee {
    const NAME: &str = "foresee";
    const LANE: Lane = Lane::Analysis;
    type Output = Forecast;

    async fn run(self) -> Result<Forecast> {
        self.0.forecast()
    }
}

/// The script for a loop nest in C.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FromC(pub String);

impl Job for FromC {
    const NAME: &str = "from-c";
    const LANE: Lane = Lane::Code;
    type Output = String;

    async fn run(self) -> Result<String> {
        script_from_c(&self.0)
    }
}
