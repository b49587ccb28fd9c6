//! A scripted API server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use inlay_cluster::{Client, ConnectOptions};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    pub query: String,
    /// Each as `name: value`, with the name in lower case.
    pub headers: Vec<String>,
}

pub enum Answer {
    Json(u16, Value),
    /// The status line's code, further header lines, and a body that is not JSON.
    Text(u16, &'static str, &'static str),
    /// Keeps the connection open, and says nothing.
    Never,
}

pub struct Server {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// Where `script` has no answer, it serves discovery.
    pub fn start(script: impl Fn(&Request) -> Option<Answer> + Send + Sync + 'static) -> Self {
        Self::behind(|_| {}, script)
    }

    /// `greet` speaks first on each connection, as a proxy does.
    pub fn behind(
        greet: fn(&mut TcpStream),
        script: impl Fn(&Request) -> Option<Answer> + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap(),
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        let answer = Arc::new(move |request: Request| {
            requests.lock().unwrap().push(request.clone());
            script(&request).unwrap_or_else(|| discovery(&request.path))
        });
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let answer = answer.clone();
                thread::spawn(move || {
                    greet(&mut stream);
                    serve(&stream, &*answer)
                });
            }
        });
        server
    }

    pub fn requests_for(&self, path: &str) -> Vec<Request> {
        let requests = self.requests.lock().unwrap();
        let matching = requests.iter().filter(|each| each.path == path);
        matching.cloned().collect()
    }

    pub fn cluster(&self) -> Value {
        json!({"server": format!("http://{}", self.address)})
    }

    pub fn connect(&self) -> (Runtime, Client) {
        connect(self.cluster(), json!({}), ConnectOptions::default())
    }
}

/// Connects with a kubeconfig that has this cluster and this user.
pub fn connect(cluster: Value, user: Value, mut options: ConnectOptions) -> (Runtime, Client) {
    let kubeconfig = json!({
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig.to_string()).unwrap();
    options.kubeconfig = Some(file.path().to_owned());
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let client = runtime.block_on(Client::connect(&options)).unwrap();
    (runtime, client)
}

pub fn failure(code: u16, reason: &str) -> Answer {
    let status = json!({"kind": "Status", "code": code, "reason": reason, "message": reason});
    Answer::Json(code, status)
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(Request) -> Answer) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let lines = reader.by_ref().lines().map_while(Result::ok);
        let mut lines = lines.take_while(|line| !line.is_empty());
        let start = lines.next()?;
        let headers: Vec<String> = lines.collect();
        let mut lengths = headers.iter();
        let length = lengths.find_map(|each| each.strip_prefix("content-length: ")?.parse().ok());
        reader.read_exact(&mut vec![0; length.unwrap_or(0)]).ok()?;
        let url = start.split(' ').nth(1)?;
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let request = Request {
            path: path.to_owned(),
            query: query.to_owned(),
            headers,
        };
        let (code, headers, body) = match answer(request) {
            Answer::Json(code, body) => (code, "", body.to_string()),
            Answer::Text(code, headers, body) => (code, headers, body.to_owned()),
            Answer::Never => continue,
        };
        let length = body.len();
        let reply = format!("HTTP/1.1 {code} -\r\n{headers}content-length: {length}\r\n\r\n{body}");
        stream.write_all(reply.as_bytes()).ok()?;
    }
}

fn discovery(path: &str) -> Answer {
    let kind = |kind: &str, plural: &str, short: &str| {
        json!({
            "kind": kind, "name": plural, "singularName": kind.to_lowercase(), "namespaced": true,
            "shortNames": short.split_whitespace().collect::<Vec<_>>(),
            "verbs": ["get", "list", "patch"],
        })
    };
    let group = |name: &str, versions: &[&str]| {
        let version = |v: &&str| json!({"groupVersion": format!("{name}/{v}"), "version": v});
        let versions: Vec<_> = versions.iter().map(version).collect();
        json!({"name": name, "versions": versions, "preferredVersion": versions.last()})
    };
    let kinds = match path {
        "/apis" => {
            let groups = [
                group("apps", &["v1"]),
                group("metrics.k8s.io", &["v1beta1"]),
                group("shop.example.com", &["v1alpha1", "v1"]),
            ];
            return Answer::Json(200, json!({ "groups": groups }));
        }
        "/api/v1" => vec![
            kind("ConfigMap", "configmaps", "cm"),
            kind("Secret", "secrets", ""),
        ],
        "/apis/apps/v1" => vec![
            kind("Deployment", "deployments", "deploy"),
            kind("Scale", "deployments/scale", ""),
        ],
        "/apis/metrics.k8s.io/v1beta1" => vec![kind("PodMetrics", "pods", "")],
        "/apis/shop.example.com/v1" | "/apis/shop.example.com/v1alpha1" => vec![
            kind("Deployment", "deployments", "secret"),
            kind("ConfigMap", "configmaps", ""),
        ],
        _ if path.starts_with("/api/") => return failure(404, "NotFound"),
        _ => return Answer::Text(404, "", "404 page not found"),
    };
    Answer::Json(200, json!({"groupVersion": "", "resources": kinds}))
}
