//! Serves `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::time::Duration;

use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};

use crate::metrics::{Fault, Metrics};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const CONNECTION_LIFE: Duration = Duration::from_secs(10);

pub async fn serve(listener: TcpListener, metrics: Metrics) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The error is probably temporary, such as too many open files.
            sleep(Duration::from_secs(1)).await;
            continue;
        };
        let metrics = metrics.clone();
        let service = service_fn(move |request| {
            std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &metrics)))
        });
        let connection = http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), service);
        tokio::spawn(timeout(CONNECTION_LIFE, connection));
    }
}

fn answer(path: &str, metrics: &Metrics) -> Response<String> {
    let (status, content_type, body) = match path {
        "/metrics" => (StatusCode::OK, OPEN_METRICS, metrics.text()),
        "/readyz" if metrics.ready.get() == 0 => (
            StatusCode::SERVICE_UNAVAILABLE,
            "text/plain",
            "no settings\n".into(),
        ),
        "/healthz" if metrics.has_fault(Fault::Lease) => (
            StatusCode::SERVICE_UNAVAILABLE,
            "text/plain",
            "cannot use the Lease\n".into(),
        ),
        "/healthz" | "/readyz" => (StatusCode::OK, "text/plain", "ok\n".into()),
        _ => (StatusCode::NOT_FOUND, "text/plain", "not found\n".into()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    let content_type = HeaderValue::from_static(content_type);
    response.headers_mut().insert(CONTENT_TYPE, content_type);
    response
}
