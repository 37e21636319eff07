//! Jobs that pass on one of the compiler's reports.

use loopscope_core::view::LoopTree;
use loopscope_core::{Compared, Printed, SourceText, check, compare_sources, reference};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, Subject, document};

/// The verdicts on a script.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Check(pub String);

impl Job for Check {
    const NAME: &str = "check";
    const LANE: Lane = Lane::Analysis;
    type Output = check::Report;

    async fn run(self) -> Result<Self::Output> {
        Ok(document(&self.0).check())
    }
}

/// What a script prints.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Output(pub String);

impl Job for Output {
    const NAME: &str = "output";
    const LANE: Lane = Lane::Analysis;
    type Output = Vec<Printed>;

    async fn run(self) -> Result<Vec<Printed>> {
        Ok(document(&self.0).printed())
    }
}

/// Whether two sources, each a script, C or Fortran, compute the same.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Compare(pub [String; 2]);

impl Job for Compare {
    const NAME: &str = "compare";
    const LANE: Lane = Lane::Analysis;
    type Output = Compared;

    async fn run(self) -> Result<Compared> {
        Ok(compare_sources(&self.0.map(SourceText::from)))
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Dependences(pub Subject);

impl Job for Dependences {
    const NAME: &str = "dependences";
    const LANE: Lane = Lane::Analysis;
    type Output = check::Dependences;

    async fn run(self) -> Result<Self::Output> {
        document(&self.0.source).dependences(self.0.step)
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Loops(pub Subject);

impl Job for Loops {
    const NAME: &str = "loops";
    const LANE: Lane = Lane::Views;
    type Output = LoopTree;

    async fn run(self) -> Result<LoopTree> {
        LoopTree::new(&document(&self.0.source), self.0.step)
    }
}

/// A script that makes a step's kernel under loopy itself.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Export(pub Subject);

impl Job for Export {
    const NAME: &str = "export";
    const LANE: Lane = Lane::Analysis;
    type Output = String;

    async fn run(self) -> Result<String> {
        document(&self.0.source).export_for_loopy(self.0.step)
    }
}

/// The functions that a script can call, for completion and hover help.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Library;

impl Job for Library {
    const NAME: &str = "library";
    const LANE: Lane = Lane::Code;
    type Output = Vec<reference::Entry>;

    async fn run(self) -> Result<Self::Output> {
        Ok(reference::entries())
    }
}
