//! `serve` and its guards, on a server that each test starts.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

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
        let (mut stream, mut response) =
            (TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap(), String::new());
        stream.write_all(format!("{request}\r\n{body}").as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        (response[9..12].parse().unwrap(), response)
    }

    fn api(&self, line: &str, body: &Value) -> (u16, Value) {
        let (status, response) = self.send(line, &[], &body.to_string());
        (status, serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap())
    }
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
