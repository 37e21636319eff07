//! Files that are made of a run.

use loopscope_core::Target;
use loopscope_core::device::{npy, standalone};
use serde::{Deserialize, Serialize};

use super::{Execute, Job, Lane, Result};
use crate::runner::Runner;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Product {
    /// The outputs, of a run that is made for the purpose.
    Outputs,
    /// A C program that repeats the run with this target's code.
    Program(Target),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Download(pub Execute, pub Product);

impl Job for Download {
    const NAME: &str = "download";
    const LANE: Lane = Lane::Run;
    type Output = File;

    async fn run(self) -> Result<File> {
        let run = self.0.prepare()?;
        let (name, bytes) = match self.1 {
            Product::Outputs => {
                let outputs = Runner::choose(&run, self.0.choice).await?.outputs(&run).await?;
                ("outputs.npz", npy::write(&outputs)?)
            }
            Product::Program(target) => ("program.c", standalone(&run, target)?.into_bytes()),
        };
        Ok(File { name: name.to_owned(), bytes })
    }
}
