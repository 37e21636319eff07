//! `serve` and its guards, on a server that each test starts.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command_line::float64s;
use crate::{SCALE, program};

struct Server {
    child: Child,
    port: u16,
    token: String,
    folder: TempDir,
}

impl Server {
    fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("site")).unwrap();
        for (name, text) in
            [("site/index.html", "the page"), ("site/app.wasm", ""), ("private.txt", "private")]
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut child = program("serve --site site --port 0")
            .current_dir(&folder)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (port, token) =
            line.strip_prefix("Open http://127.0.0.1:").unwrap().split_once("/?token=").unwrap();
        Self { child, port: port.parse().unwrap(), token: token.to_owned(), folder }
    }

    /// Sends the headers that the page would, but for those in `changes`, and gives the status and the response.
    fn send(&self, line: &str, changes: &[(&str, &str)], body: &str) -> (u16, String) {
        let (host, token) = (format!("127.0.0.1:{}", self.port), format!("Bearer {}", self.token));
        let origin = format!("http://{host}");
        let mut request = format!("{line} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        for (name, usual) in [("Host", &host), ("Origin", &origin), ("Authorization", &token)] {
            let value =
                changes.iter().find(|(other, _)| *other == name).map_or(usual.as_str(), |(_, value)| value);
            if !value.is_empty() {
                request += &format!("{name}: {value}\r\n");
            }
        }
        let response = rest(self.open(&format!("{request}\r\n{body}")));
        (response[9..12].parse().unwrap(), response)
    }

    fn open(&self, sent: &str) -> TcpStream {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream.write_all(sent.as_bytes()).unwrap();
        stream
    }

    fn api(&self, line: &str, body: &Value) -> (u16, Value) {
        let (status, response) = self.send(line, &[], &body.to_string());
        (status, serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }
}

/// All that the server sends before it closes the connection.
fn rest(stream: TcpStream) -> String {
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    io::read_to_string(stream).unwrap()
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn the_site_is_served_and_nothing_beside_it() {
    let server = Server::start();
    assert!(
        server.send("GET /?token=any", &[("Authorization", ""), ("Origin", "")], "").1.ends_with("the page")
    );
    assert!(server.send("GET /app.wasm", &[], "").1.contains("application/wasm"));
    let private = server.folder.path().join("private.txt");
    for path in ["/../private.txt", "/%2e%2e/private.txt", &format!("/{}", private.display()), "/absent"] {
        assert_eq!(server.send(&format!("GET {path}"), &[], "").0, 404, "{path}");
    }
    assert_eq!(server.send("PUT /index.html", &[], "").0, 405);
}

#[test]
fn a_request_needs_our_host_our_origin_and_this_start_s_token() {
    let (server, other) = (Server::start(), Server::start());
    let (stale, foreign_host) = (format!("Bearer {}", other.token), format!("example.test:{}", server.port));
    let other_origin = format!("http://127.0.0.1:{}", other.port);
    for (change, status) in [
        (("Authorization", ""), 401),
        (("Authorization", "Bearer "), 401),
        (("Authorization", stale.as_str()), 401),
        (("Host", ""), 403),
        (("Host", foreign_host.as_str()), 403),
        (("Origin", "null"), 403),
        (("Origin", other_origin.as_str()), 403),
    ] {
        for line in ["GET /api/devices", "POST /api/run"] {
            assert_eq!(server.send(line, &[change], "").0, status, "{line} with {change:?}");
        }
    }
    assert_eq!(server.send("GET /", &[("Host", &foreign_host), ("Origin", "")], "").0, 403);
    assert_eq!(server.send("POST /api/run", &[], &" ".repeat((1 << 20) + 1)).0, 413);
}

#[test]
fn the_api_runs_scripts_on_listed_devices_and_takes_nothing_else() {
    let server = Server::start();
    let listed = server.api("GET /api/devices", &json!(null)).1;
    let compiler = listed["devices"].as_array().unwrap().iter().find(|it| it["backend"] == "c").unwrap();
    let request = json!({"script": SCALE, "params": {"n": 5}, "backend": "c", "device": compiler["device"]});
    let with = |field: &str, value: &str| {
        let mut request = request.clone();
        request[field] = json!(value);
        server.api("POST /api/run", &request)
    };
    let (status, report) = server.api("POST /api/run", &request);
    assert_eq!(
        (status, &report["status"], &report["checked"]["sizes"]),
        (200, &json!("match"), &json!({"n": 5}))
    );
    assert_eq!(with("script", "int main(void) { return 0; }").1["status"], "error");
    assert_eq!(with("device", "cc -O1").0, 400);
    assert_eq!(with("code", "void f(void) {}").0, 400);
    assert_eq!(with("inputs", "private.txt").0, 400);
}

#[test]
fn stalled_clients_hold_up_no_other_and_are_dropped() {
    let server = Server::start();
    let silent = server.open("");
    let stall = |token: &str, length: u64| {
        let headers = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Length: {length}");
        server.open(&format!("POST /api/run HTTP/1.1\r\n{headers}\r\n\r\n{{"))
    };
    let stalled: Vec<_> = (0..40).map(|_| stall(&server.token, 5000)).collect();
    assert!(rest(stall("wrong", 5000)).starts_with("HTTP/1.1 401"));
    assert!(rest(stall(&server.token, 100_000_000_000)).starts_with("HTTP/1.1 413"));
    assert_eq!(server.send("GET /", &[], "").0, 200);
    assert!(stalled.into_iter().all(|stream| rest(stream).starts_with("HTTP/1.1 408")));
    assert_eq!(rest(silent), "");
}

#[test]
fn a_loopback_name_passes_with_any_port_or_none() {
    let server = Server::start();
    let status = |host: &str, origin: &str| server.send("GET /", &[("Host", host), ("Origin", origin)], "").0;
    for host in ["localhost:9000", "127.0.0.1", "LocalHost", "[::1]", "[::1]:9000"] {
        assert_eq!(status(host, &format!("http://{host}")), 200, "{host}");
        assert_eq!(status(host, "http://localhost:9001"), 403, "{host}");
        let changes = [("Host", host), ("Origin", ""), ("Authorization", "")];
        assert_eq!(server.send("GET /api/devices", &changes, "").0, 401);
    }
    for host in
        ["localhost.example.test", "127.0.0.1.example.test:80", "localhost:80@example.test", "a@localhost"]
    {
        assert_eq!(status(host, ""), 403, "{host}");
    }
}

#[test]
fn a_browser_that_asks_for_a_service_worker_gets_one_that_removes_itself() {
    let server = Server::start();
    fs::write(server.folder.path().join("site/offline.js"), "the site's worker").unwrap();
    let response =
        rest(server.open("GET /offline.js HTTP/1.0\r\nHost: localhost\r\nService-Worker: script\r\n\r\n"));
    assert!(
        response.contains("text/javascript") && response.contains("registration.unregister()"),
        "{response}"
    );
}

#[test]
fn every_float64_reaches_a_served_run_with_all_its_bits() {
    let (server, values) = (Server::start(), float64s(64));
    let statements: String = (0..values.len()).map(|at| format!("y{at}[i] = p{at}\n")).collect();
    let script = format!(
        "knl = lp.make_kernel('{{[i]: 0 <= i < 1}}', '''{statements}''')\n\
         knl = lp.add_dtypes(knl, {{f'p{{at}}': np.float64 for at in range({})}})",
        values.len()
    );
    let params: Value = values.iter().enumerate().map(|(at, &value)| (format!("p{at}"), value)).collect();
    let request = json!({"script": script, "params": params, "backend": "interp", "device": "0"});
    let report = server.api("POST /api/run", &request).1;
    let outputs = report["checked"]["comparison"]["outputs"].as_array().unwrap_or_else(|| panic!("{report}"));
    assert_eq!(outputs.len(), values.len());
    for output in outputs.iter().map(|output| &output["got"]) {
        let at: usize = output["name"].as_str().unwrap()[1..].parse().unwrap();
        assert_eq!(output["values"][0].as_str().unwrap().parse(), Ok(values[at]));
    }
}
