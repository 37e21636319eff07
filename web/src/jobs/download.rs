//! Files that are made of a run.

use loopscope_core::Target;
use loopscope_core::device::{npy, standalone};
use serde::{Deserialize, Serialize};

use super::{Execute, Job, Lane, Result};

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
        let (name, bytes) = match self.1 {
            Product::Outputs => ("outputs.npz", npy::write(&self.0.outputs().await?)?),
            Product::Program(target) => ("program.c", standalone(&self.0.prepare()?, target)?.into_bytes()),
        };
        Ok(File { name: name.to_owned(), bytes })
    }
}
