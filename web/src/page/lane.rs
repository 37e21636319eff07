//! The queues of jobs, and when their workers start and end.

use std::pin::pin;

use futures::channel::{mpsc, oneshot};
use futures::future::{Either, select};
use futures::{FutureExt, StreamExt};
use gloo_timers::future::TimeoutFuture;
use loopscope_core::{Cause, Diagnostic, Span};
use loopscope_web::jobs::{Job, Lane, Result, encode, too_lean};

use crate::process::Process;

/// A worker frees no names and its memory never shrinks, so one that has grown past this is ended when it rests.
const MOST_BYTES: f64 = (256 << 20) as f64;
const REST_MS: u32 = 3000;

struct Call {
    name: &'static str,
    job: Vec<u8>,
    /// It gets the output, or why the worker died.
    caller: oneshot::Sender<Result<Vec<u8>, String>>,
}

/// Has a worker do the job. Dropping the future stops it.
pub async fn ask<J: Job>(job: &J) -> Result<J::Output> {
    let mut lane = J::LANE;
    loop {
        let output = send(lane, J::NAME, encode(job).map_err(lost)?).await?;
        match postcard::from_bytes(&output).map_err(lost)? {
            Err(error) if !lane.is_full() && error == too_lean() => lane = Lane::FullCode,
            output => return output,
        }
    }
}

async fn send(lane: Lane, name: &'static str, job: Vec<u8>) -> Result<Vec<u8>> {
    thread_local! {
        static QUEUES: [mpsc::UnboundedSender<Call>; 5] = [Lane::Code, Lane::FullCode, Lane::Analysis, Lane::Views, Lane::Run].map(|lane| {
            let (queue, calls) = mpsc::unbounded();
            wasm_bindgen_futures::spawn_local(serve(lane, calls));
            queue
        });
    }
    let (caller, reply) = oneshot::channel();
    QUEUES.with(|queues| queues[lane as usize].unbounded_send(Call { name, job, caller })).map_err(lost)?;
    reply.await.map_err(lost)?.map_err(lost)
}

fn lost(cause: impl ToString) -> Diagnostic {
    Diagnostic::error(Span::default(), format!("the compiler's worker stopped: {}", cause.to_string()))
        .because(Cause::Internal)
        .hint("your script is kept, and the next edit or run starts a new worker")
}

/// Takes one lane's calls in turn, and starts a worker whenever the lane has none.
async fn serve(lane: Lane, mut calls: mpsc::UnboundedReceiver<Call>) {
    let mut idle = None;
    while let Some(Call { name, job, mut caller }) = next_call(&mut calls, &mut idle).await {
        let started = match idle.take() {
            Some(process) => Ok(process),
            None => Process::start(lane).await,
        };
        let reply = match started {
            Err(cause) => Err(cause),
            Ok(process) if caller.is_canceled() => {
                idle = Some(process);
                continue;
            }
            Ok(mut process) => {
                let abandoned = caller.cancellation().then(|()| TimeoutFuture::new(patience_ms(lane)));
                let reply = match select(pin!(process.call(name, &job)), abandoned).await {
                    Either::Left((reply, _)) => reply,
                    Either::Right(_) => continue,
                };
                idle = reply.is_ok().then_some(process);
                reply
            }
        };
        // The caller may have lost interest in the meantime.
        caller.send(reply).ok();
    }
}

async fn next_call(calls: &mut mpsc::UnboundedReceiver<Call>, idle: &mut Option<Process>) -> Option<Call> {
    if idle.as_ref().is_some_and(|process| process.bytes() > MOST_BYTES) {
        match select(calls.next(), TimeoutFuture::new(REST_MS)).await {
            Either::Left((call, _)) => return call,
            Either::Right(_) => *idle = None,
        }
    }
    calls.next().await
}

/// How long a job that nobody waits for may go on before its worker is ended. The work on one text spares most of
/// the work on the next, which a new worker would lose. Nothing is gained by finishing a run that was stopped.
fn patience_ms(lane: Lane) -> u32 {
    if lane == Lane::Run { 400 } else { 2000 }
}
