//! The page's end of the Web Workers.

use std::pin::pin;

use futures::channel::{mpsc, oneshot};
use futures::future::{Either, select};
use futures::{FutureExt, StreamExt};
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use js_sys::{Array, Reflect};
use loopscope_core::{Cause, Diagnostic, Span};
use loopscope_web::jobs::{Job, Lane, Result, to_message};
use wasm_bindgen::prelude::*;
use web_sys::{Event, Url, Worker, WorkerOptions, WorkerType};

/// How long a job that nobody waits for may go on before its worker is replaced.
const GRACE_MS: u32 = 400;

#[wasm_bindgen]
extern "C" {
    /// The address of the page's own module, beside which lies the worker of the same build.
    #[wasm_bindgen(thread_local_v2, js_namespace = ["import", "meta"], js_name = url)]
    static MODULE: String;
}

/// What a worker sent back, or why it died.
type Reply = Result<JsValue, String>;
type Call = (JsValue, oneshot::Sender<Reply>);

/// Has a worker do the job. Dropping the future stops it.
pub async fn ask<J: Job>(job: &J) -> Result<J::Output> {
    let reply = send(J::LANE, J::NAME, to_message(job).map_err(lost)?).await?;
    serde_wasm_bindgen::from_value(reply).map_err(lost)?
}

async fn send(lane: Lane, name: &str, job: JsValue) -> Result<JsValue> {
    thread_local!(static QUEUES: [mpsc::UnboundedSender<Call>; 4] = std::array::from_fn(|_| {
        let (queue, calls) = mpsc::unbounded();
        wasm_bindgen_futures::spawn_local(serve(calls));
        queue
    }));
    let (sender, reply) = oneshot::channel();
    let message = Array::of2(&name.into(), &job).into();
    QUEUES.with(|queues| queues[lane as usize].unbounded_send((message, sender))).map_err(lost)?;
    reply.await.map_err(lost)?.map_err(lost)
}

fn lost(cause: impl ToString) -> Diagnostic {
    Diagnostic::error(Span::default(), format!("the compiler's worker stopped: {}", cause.to_string()))
        .because(Cause::Internal)
        .hint("your script is kept, and the next edit or run starts a new worker")
}

/// Takes one lane's calls in turn, and starts a worker whenever the lane has none.
async fn serve(mut calls: mpsc::UnboundedReceiver<Call>) {
    let mut idle = None;
    while let Some((message, mut caller)) = calls.next().await {
        let started = match idle.take() {
            Some(process) => Ok(process),
            None => Process::start().await,
        };
        let reply = match started {
            Err(cause) => Err(cause),
            Ok(process) if caller.is_canceled() => {
                idle = Some(process);
                continue;
            }
            Ok(mut process) => {
                let abandoned = caller.cancellation().then(|()| TimeoutFuture::new(GRACE_MS));
                let reply = match select(pin!(process.call(&message)), abandoned).await {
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

/// A running worker, which ends when this is dropped.
struct Process {
    worker: Worker,
    replies: mpsc::UnboundedReceiver<Reply>,
    _listeners: [EventListener; 2],
}

impl Process {
    async fn start() -> Result<Self, String> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let script = MODULE.with(|module| Url::new_with_base("worker-start.js", module)).map_err(describe)?;
        let worker = Worker::new_with_options(&script.href(), &options).map_err(describe)?;
        let (sender, replies) = mpsc::unbounded();
        let listen = |kind: &'static str, read: fn(&Event) -> Reply| {
            let sender = sender.clone();
            EventListener::new(&worker, kind, move |event| drop(sender.unbounded_send(read(event))))
        };
        let _listeners = [listen("message", read_message), listen("error", read_error)];
        let mut process = Self { worker, replies, _listeners };
        process.reply().await?;
        Ok(process)
    }

    async fn call(&mut self, message: &JsValue) -> Reply {
        self.worker.post_message(message).map_err(describe)?;
        self.reply().await
    }

    async fn reply(&mut self) -> Reply {
        self.replies.next().await.ok_or("it gave no answer")?
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}

fn read_message(event: &Event) -> Reply {
    let data = Array::from(&Reflect::get(event, &"data".into()).map_err(describe)?);
    if data.get(0) == "done" { Ok(data.get(1)) } else { Err(describe(data.get(1))) }
}

/// The event has no message when the worker's script is what failed to load.
fn read_error(event: &Event) -> Reply {
    let message = Reflect::get(event, &"message".into()).map_err(describe)?.as_string();
    Err(message.unwrap_or_else(|| "it could not be loaded; if the site was updated, reload the page".into()))
}

fn describe(cause: JsValue) -> String {
    cause.as_string().unwrap_or_else(|| format!("{cause:?}"))
}
