//! Running a step, and checking its outputs.

use loopscope_core::device::{Work, npy};
use loopscope_core::host::{Arrays, Checked, Effort, Executor, Exposure, Request, Run, RunSizes};
use serde::{Deserialize, Serialize};

use super::{File, Job, Lane, Result, Subject, document};
use crate::runner::{Adapter, Choice, Runner};

/// All that decides a run.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Execute {
    pub subject: Subject,
    pub request: Request,
    /// The user's `.npy` and `.npz` files.
    pub inputs: Vec<File>,
    /// `None` shows a witness: the interpreter takes the work-items in an order that brings the fault out.
    pub choice: Option<Choice>,
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub adapter: Adapter,
    pub sizes: RunSizes,
    pub seed: u64,
    /// A witness's run is not timed.
    pub seconds: Option<f64>,
    /// The floating-point operations of one run, if they can be counted.
    pub flops: Option<f64>,
    pub checked: Checked,
}

fn prepare(subject: &Subject, request: &Request, inputs: &[File]) -> Result<Run> {
    let mut given = Arrays::new();
    for file in inputs {
        given.extend(npy::read(&file.name, &file.bytes)?);
    }
    Run::new(&document(&subject.source), Some(subject.step), request, given)
}

impl Execute {
    pub(super) fn prepare(&self) -> Result<Run> {
        match self.choice {
            Some(_) => prepare(&self.subject, &self.request, &self.inputs),
            None => Ok(self.expose()?.run),
        }
    }

    pub(super) async fn outputs(&self) -> Result<Arrays> {
        let Some(choice) = self.choice else { return Ok(self.expose()?.outputs) };
        let run = self.prepare()?;
        Ok(Runner::choose(&run, choice).await?.execute(&run).await?.outputs)
    }

    fn expose(&self) -> Result<Exposure> {
        Run::expose(&document(&self.subject.source), self.subject.step, &self.request)
    }
}

impl Job for Execute {
    const NAME: &str = "execute";
    const LANE: Lane = Lane::Run;
    type Output = Report;

    async fn run(self) -> Result<Report> {
        let Some(choice) = self.choice else {
            let Exposure { run, order, checked, .. } = self.expose()?;
            let adapter =
                Adapter { backend: "interp".into(), name: format!("Interpreter, {order}"), caveat: None };
            return Ok(Report {
                adapter,
                sizes: run.sizes(),
                seed: run.seed(),
                seconds: None,
                flops: None,
                checked,
            });
        };
        let run = self.prepare()?;
        let runner = Runner::choose(&run, choice).await?;
        let (outputs, seconds) = runner.execute_steadily(&run).await?;
        Ok(Report {
            checked: run.check(&outputs, &runner, Effort::Usual).await?,
            adapter: runner.adapter,
            sizes: run.sizes(),
            seed: run.seed(),
            seconds: Some(seconds),
            flops: Work::of(&run).map(|work| work.flops),
        })
    }
}

/// The sizes that a run takes. Settings and files that it would refuse are passed over.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Sizes(pub Subject, pub Request, pub Vec<File>);

impl Job for Sizes {
    const NAME: &str = "sizes";
    const LANE: Lane = Lane::Analysis;
    type Output = RunSizes;

    async fn run(self) -> Result<Self::Output> {
        let (Self(subject, request, inputs), unset) = (self, Request::default());
        let run = prepare(&subject, &request, &inputs)
            .or_else(|_| prepare(&subject, &unset, &inputs))
            .or_else(|_| prepare(&subject, &unset, &[]));
        Ok(run?.sizes())
    }
}
