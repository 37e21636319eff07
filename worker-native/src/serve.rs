//! `loopscope serve`: the built site, and an API through which that page runs scripts on this machine.
//!
//! Any page in the user's browser can send requests to a loopback port. So the `Host` must be ours, which
//! defeats DNS rebinding; an `Origin` must be ours too; and the API needs the token that was printed at the start.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{env, fs, thread};

use clap::{Args, ValueEnum};
use loopscope_core::host;
use serde::Deserialize;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request};

use crate::backend::Backend;
use crate::child::{Inventory, TimeLimit};
use crate::job::Job;
use crate::terminal::{Done, Exit, say};

/// The longest body of a request.
const MAX_BODY: usize = 1 << 20;
const THREADS: usize = 8;

#[derive(Args)]
pub struct Options {
    /// The built site [default: `site` beside this program, else `dist`]
    #[arg(long, value_name = "FOLDER")]
    site: Option<PathBuf>,
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, default_value_t = 8080)]
    port: u16,
    #[command(flatten)]
    limit: TimeLimit,
}

struct Server {
    site: PathBuf,
    port: u16,
    token: String,
    limit: TimeLimit,
    inventory: OnceLock<Inventory>,
    /// Runs take turns, so that each has the machine to itself.
    turn: Mutex<()>,
}

/// It has no field for code, a file or a compiler's flags.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RunRequest {
    script: String,
    step: Option<std::num::NonZeroUsize>,
    #[serde(default)]
    params: BTreeMap<String, f64>,
    #[serde(default)]
    seed: u64,
    backend: Backend,
    device: String,
}

type Response = tiny_http::Response<Cursor<Vec<u8>>>;
/// An HTTP status, and the reason for it.
type Refusal = (u16, String);

pub fn main(options: &Options) -> Done {
    let beside =
        env::current_exe().ok().map(|program| program.with_file_name("site")).filter(|site| site.is_dir());
    let site = options.site.clone().or(beside).unwrap_or_else(|| "dist".into());
    let site =
        site.canonicalize().ok().filter(|site| site.join("index.html").is_file()).ok_or_else(|| {
            Exit::Usage.saying(format!(
                "{} holds no site; make one with `./dev build`, or give `--site`",
                site.display()
            ))
        })?;
    let listener = tiny_http::Server::http((Ipv4Addr::LOCALHOST, options.port)).map_err(|error| {
        Exit::Usage
            .saying(format!("cannot listen on port {}: {error}; choose another with `--port`", options.port))
    })?;
    let port = listener.server_addr().to_ip().map_or(options.port, |address| address.port());
    let mut secret = [0; 16];
    getrandom::fill(&mut secret)
        .map_err(|error| Exit::Fault.saying(format!("cannot make a token: {error}")))?;
    let token = format!("{:032x}", u128::from_ne_bytes(secret));
    say(&format!("Open http://127.0.0.1:{port}/?token={token}"))?;

    let server =
        Server { site, port, token, limit: options.limit, inventory: OnceLock::new(), turn: Mutex::new(()) };
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| listener.incoming_requests().for_each(|request| server.answer(request)));
        }
    });
    Ok(())
}

impl Server {
    fn answer(&self, mut request: Request) {
        // Dropping a request makes room for all the body that it claims, which could exhaust memory.
        if request.body_length() > Some(64 * MAX_BODY) {
            return std::mem::forget(request);
        }
        let refuse =
            |(status, message): Refusal| json_response(&json!({"message": message})).with_status_code(status);
        let mut response = self.route(&mut request).unwrap_or_else(refuse);
        for (name, value) in [
            ("Cache-Control", "no-cache"),
            ("Referrer-Policy", "no-referrer"),
            ("X-Content-Type-Options", "nosniff"),
            ("X-Frame-Options", "DENY"),
        ] {
            response = with_header(response, name, value);
        }
        // A client that has gone away needs no answer.
        let _ = request.respond(response);
    }

    fn route(&self, request: &mut Request) -> Result<Response, Refusal> {
        let ours = |host: &&str| {
            ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port))
        };
        let host = header(request, "Host")
            .filter(ours)
            .ok_or_else(|| refusal(403, "this is not the host asked for"))?;
        if header(request, "Origin").is_some_and(|origin| origin != format!("http://{host}")) {
            return Err(refusal(403, "only the page that this server gave may use it"));
        }
        let path = request.url().split('?').next().unwrap_or_default().to_owned();
        if path.starts_with("/api/") && !self.has_token(request) {
            return Err(refusal(
                401,
                "the token is missing or out of date; open the address that `loopscope serve` printed",
            ));
        }
        match (request.method(), path.as_str()) {
            (Method::Get, "/api/devices") => Ok(json_response(&self.inventory().json())),
            (Method::Post, "/api/run") => self.run(request),
            (Method::Get | Method::Head, _) => {
                self.file(&path).ok_or_else(|| refusal(404, "there is no such file"))
            }
            _ => Err(refusal(405, "this method is not allowed here")),
        }
    }

    /// It takes as long wherever the first difference is.
    fn has_token(&self, request: &Request) -> bool {
        let given =
            header(request, "Authorization").and_then(|value| value.strip_prefix("Bearer ")).unwrap_or("");
        given.len() == self.token.len()
            && given.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b)) == 0
    }

    fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| Inventory::take(Backend::value_variants()))
    }

    fn run(&self, request: &mut Request) -> Result<Response, Refusal> {
        let mut body = Vec::new();
        request
            .as_reader()
            .take(MAX_BODY as u64 + 1)
            .read_to_end(&mut body)
            .map_err(|error| refusal(400, error))?;
        if body.len() > MAX_BODY {
            return Err(refusal(413, format!("a request holds at most {MAX_BODY} bytes")));
        }
        let RunRequest { script, step, params, seed, backend, device } =
            serde_json::from_slice(&body).map_err(|error| refusal(400, error))?;
        // For C, a device is a command to run, so it must be one that this process listed.
        if !self.inventory().devices.iter().any(|listed| listed.backend == backend && listed.device == device)
        {
            return Err(refusal(400, "this machine lists no such device"));
        }
        let (step, request) = (step.map(|number| number.get() - 1), host::Request { params, seed });
        let job = Job { script, step, request, backend, device: Some(device), ..Job::default() };
        let _turn = self.turn.lock();
        Ok(json_response(&json!(self.limit.report(&job))))
    }

    fn file(&self, path: &str) -> Option<Response> {
        let relative = Some(path.trim_start_matches('/')).filter(|it| !it.is_empty()).unwrap_or("index.html");
        let file =
            self.site.join(relative).canonicalize().ok().filter(|file| file.starts_with(&self.site))?;
        Some(with_header(Response::from_data(fs::read(&file).ok()?), "Content-Type", media_type(&file)))
    }
}

fn refusal(status: u16, message: impl ToString) -> Refusal {
    (status, message.to_string())
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
}

fn with_header(response: Response, name: &str, value: &str) -> Response {
    Header::from_bytes(name, value).into_iter().fold(response, Response::with_header)
}

fn json_response(value: &Value) -> Response {
    with_header(Response::from_data(value.to_string()), "Content-Type", "application/json")
}

fn media_type(file: &Path) -> &'static str {
    match file.extension().and_then(|extension| extension.to_str()) {
        Some("html") => "text/html; charset=utf-8",
        Some("js" | "mjs") => "text/javascript",
        Some("css") => "text/css",
        Some("wasm") => "application/wasm",
        Some("svg") => "image/svg+xml",
        Some("png") => "image/png",
        Some("json") => "application/json",
        _ => "application/octet-stream",
    }
}
