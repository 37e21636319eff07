//! `loopscope serve`: the built site, and an API through which that page runs scripts on this machine.
//!
//! Any page in the user's browser can send requests to a loopback port. So the `Host` must be a loopback name,
//! which defeats DNS rebinding; an `Origin` must be that host; and the API needs the token that was printed at the start.

mod http;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::{env, fs};

use clap::{Args, ValueEnum};
use hyper::header::{AUTHORIZATION, HOST, ORIGIN};
use loopscope_core::SourceText;
use loopscope_core::host;
use serde::Deserialize;
use serde_json::json;

use crate::backend::Backend;
use crate::child::{Inventory, TimeLimit};
use crate::job::DeviceJob;
use crate::terminal::{Done, Exit, say};
use http::{
    HttpRequest, Method, Refusal, Response, StatusCode, aside, header, json_response, refusal, response,
};

/// Given in place of the site's service worker, which would go on showing the page at this address after the server
/// has stopped. It removes itself, and with that any older worker and its copy of the site.
const NO_WORKER: &str = r#"
oninstall = () => skipWaiting();
onactivate = (event) => event.waitUntil((async () => {
  await registration.unregister();
  for (const name of await caches.keys()) {
    if (name.startsWith(`loopscope ${registration.scope} `)) await caches.delete(name);
  }
})());
"#;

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
    let deaf = |error| {
        Exit::Usage
            .saying(format!("cannot listen on port {}: {error}; choose another with `--port`", options.port))
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(deaf)?;
    let port = listener.local_addr().map_err(deaf)?.port();
    let mut secret = [0; 16];
    getrandom::fill(&mut secret)
        .map_err(|error| Exit::Fault.saying(format!("cannot make a token: {error}")))?;
    let token = format!("{:032x}", u128::from_ne_bytes(secret));
    say(&format!("Open http://127.0.0.1:{port}/?token={token}"))?;

    let server =
        Server { site, token, limit: options.limit, inventory: OnceLock::new(), turn: Mutex::new(()) };
    http::listen(listener, server, Server::route).map_err(deaf)
}

/// The port may be any or none: a tunnel has its own, and clients leave out 80.
fn is_loopback(host: &str) -> bool {
    let port = host.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    let name = port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|ours| name.eq_ignore_ascii_case(ours))
}

impl Server {
    async fn route(self: Arc<Self>, request: HttpRequest) -> Result<Response, Refusal> {
        self.admit(&request)?;
        let path = request.uri().path().to_owned();
        match (request.method().clone(), path.as_str()) {
            (Method::GET, "/api/devices") => aside(move || Ok(json_response(&self.inventory().json()))).await,
            (Method::POST, "/api/run") => {
                let body = http::body(request).await?;
                aside(move || self.run(&body)).await
            }
            (Method::GET, _) if request.headers().contains_key("Service-Worker") => {
                Ok(response("text/javascript", NO_WORKER))
            }
            (Method::GET | Method::HEAD, _) => {
                aside(move || {
                    self.file(&path).ok_or_else(|| refusal(StatusCode::NOT_FOUND, "there is no such file"))
                })
                .await
            }
            _ => Err(refusal(StatusCode::METHOD_NOT_ALLOWED, "this method is not allowed here")),
        }
    }

    fn admit(&self, request: &HttpRequest) -> Result<(), Refusal> {
        let host = header(request, HOST)
            .filter(|host| is_loopback(host))
            .ok_or_else(|| refusal(StatusCode::FORBIDDEN, "this is not the host asked for"))?;
        if request.headers().get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return Err(refusal(StatusCode::FORBIDDEN, "only the page that this server gave may use it"));
        }
        if request.uri().path().starts_with("/api/") && !self.has_token(request) {
            return Err(refusal(
                StatusCode::UNAUTHORIZED,
                "the token is missing or out of date; open the address that `loopscope serve` printed",
            ));
        }
        Ok(())
    }

    /// It takes as long wherever the first difference is.
    fn has_token(&self, request: &HttpRequest) -> bool {
        let given =
            header(request, AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer ")).unwrap_or("");
        given.len() == self.token.len()
            && given.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | (a ^ b)) == 0
    }

    fn inventory(&self) -> &Inventory {
        self.inventory.get_or_init(|| Inventory::take(Backend::value_variants()))
    }

    fn run(&self, body: &[u8]) -> Result<Response, Refusal> {
        let RunRequest { script, step, params, seed, backend, device } =
            serde_json::from_slice(body).map_err(|error| refusal(StatusCode::BAD_REQUEST, error))?;
        // For C, a device is a command to run, so it must be one that this process listed.
        if !self.inventory().devices.iter().any(|listed| listed.backend == backend && listed.device == device)
        {
            return Err(refusal(StatusCode::BAD_REQUEST, "this machine lists no such device"));
        }
        let (step, request) = (step.map(|number| number.get() - 1), host::Request { params, seed });
        let source = SourceText { text: script, import: None };
        let job = DeviceJob { source, step, request, backend, device: Some(device), ..DeviceJob::default() };
        let _turn = self.turn.lock();
        Ok(json_response(&json!(self.limit.report(&job))))
    }

    fn file(&self, path: &str) -> Option<Response> {
        let relative = Some(path.trim_start_matches('/')).filter(|it| !it.is_empty()).unwrap_or("index.html");
        let file =
            self.site.join(relative).canonicalize().ok().filter(|file| file.starts_with(&self.site))?;
        Some(response(media_type(&file), fs::read(&file).ok()?))
    }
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
