//! Jobs that write script.

use loopscope_core::SourceText;
use loopscope_core::view::{Forecast, Menu, Proposal};
use serde::{Deserialize, Serialize};

use super::{Job, Lane, Result, document};

/// The transformations of a loop or an array.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Propose {
    pub source: String,
    pub menu: Menu,
}

impl Job for Propose {
    const NAME: &str = "propose";
    const LANE: Lane = Lane::Views;
    type Output = Vec<Proposal>;

    async fn run(self) -> Result<Self::Output> {
        self.menu.proposals(&document(&self.source))
    }
}

/// The verdict that one of those would get.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Foresee(pub Propose, pub Proposal);

impl Job for Foresee {
    const NAME: &str = "foresee";
    const LANE: Lane = Lane::Analysis;
    type Output = Forecast;

    async fn run(self) -> Result<Forecast> {
        let Self(Propose { source, menu }, proposal) = self;
        menu.forecast(&document(&source), &proposal)
    }
}

/// The script for a loop nest in C or Fortran.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Translate(pub SourceText);

impl Job for Translate {
    const NAME: &str = "translate";
    const LANE: Lane = Lane::Views;
    type Output = String;

    async fn run(self) -> Result<String> {
        self.0.translated().map(|translation| translation.text)
    }
}
