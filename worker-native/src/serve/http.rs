//! HTTP for `serve`. A client that stalls holds up no other, and is dropped in the end.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

pub use hyper::{Method, StatusCode};

/// The longest body of a request.
const MAX_BODY: usize = 1 << 20;
/// How long a client may take over a request's headers, and again over its body.
const PATIENCE: Duration = Duration::from_secs(10);

pub type HttpRequest = hyper::Request<Incoming>;
pub type Response = hyper::Response<Full<Bytes>>;
/// An HTTP status, and the reason for it.
pub type Refusal = (StatusCode, String);

/// Answers requests until the process ends.
pub fn listen<State, Answer>(
    listener: std::net::TcpListener,
    state: State,
    route: fn(Arc<State>, HttpRequest) -> Answer,
) -> io::Result<()>
where
    State: Send + Sync + 'static,
    Answer: Future<Output = Result<Response, Refusal>> + Send + 'static,
{
    let state = Arc::new(state);
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        loop {
            let Ok((mut stream, _)) = listener.accept().await else {
                // Descriptors have run out, and come back as stalled clients are dropped.
                sleep(Duration::from_millis(100)).await;
                continue;
            };
            let state = state.clone();
            let service = service_fn(move |request| {
                let answer = route(state.clone(), request);
                async { Ok::<_, Infallible>(finish(answer.await)) }
            });
            tokio::spawn(async move {
                let mut http = http1::Builder::new();
                http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
                http.half_close(true).title_case_headers(true);
                // A client that has gone away or stalled needs no answer.
                if http.serve_connection(TokioIo::new(&mut stream), service).await.is_ok() {
                    let _ = timeout(PATIENCE, drain(&stream)).await;
                }
            });
        }
    })
}

/// Closing a socket with bytes unread resets it, and a client that is still sending would lose its refusal.
async fn drain(stream: &TcpStream) -> io::Result<()> {
    loop {
        stream.readable().await?;
        match stream.try_read(&mut [0; 1 << 14]) {
            Ok(0) => return Ok(()),
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
            _ => tokio::task::yield_now().await,
        }
    }
}

fn finish(answer: Result<Response, Refusal>) -> Response {
    let mut response = answer.unwrap_or_else(|(status, message)| {
        let mut response = json_response(&json!({"message": message}));
        *response.status_mut() = status;
        response
    });
    for (name, value) in [
        (header::CACHE_CONTROL, "no-cache"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

pub fn refusal(status: StatusCode, message: impl ToString) -> Refusal {
    (status, message.to_string())
}

/// A header's text, if the request has it just once.
pub fn header(request: &HttpRequest, name: HeaderName) -> Option<&str> {
    let mut values = request.headers().get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

pub async fn body(request: HttpRequest) -> Result<Bytes, Refusal> {
    let too_long =
        || refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("a request holds at most {MAX_BODY} bytes"));
    if request.body().size_hint().lower() > MAX_BODY as u64 {
        return Err(too_long());
    }
    match timeout(PATIENCE, Limited::new(request.into_body(), MAX_BODY).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_long()),
        Ok(Err(error)) => Err(refusal(StatusCode::BAD_REQUEST, error)),
        Err(_) => Err(refusal(StatusCode::REQUEST_TIMEOUT, "the rest of the request did not come")),
    }
}

/// Does on another thread what would hold up other clients.
pub async fn aside(
    work: impl FnOnce() -> Result<Response, Refusal> + Send + 'static,
) -> Result<Response, Refusal> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| refusal(StatusCode::INTERNAL_SERVER_ERROR, error))?
}

pub fn response(media_type: &'static str, body: impl Into<Bytes>) -> Response {
    let mut response = Response::new(Full::new(body.into()));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}

pub fn json_response(value: &Value) -> Response {
    response("application/json", value.to_string())
}
