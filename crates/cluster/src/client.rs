//! The connection to the API server, with its limits on waiting and retrying.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Response;
use http::header::WARNING;
use http_body_util::BodyExt;
use kube::Config;
use kube::client::retry::RetryPolicy;
use kube::client::{ClientBuilder, DynBody};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::core::{DynamicObject, Status};
use tower::limit::RateLimitLayer;
use tower::{BoxError, ServiceBuilder};

use crate::error::{Error, root_cause};
use crate::proxy::apply_no_proxy;

/// A little more than the API server gives a request.
const TIMEOUT: Duration = Duration::from_secs(70);
/// kube's default retries a 503 for minutes. These retries end after about a second, unless the
/// server asks for longer pauses with `Retry-After`.
const RETRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);
const QUEUED_REQUESTS: usize = 1024;

/// Which cluster to reach, and as whom.
#[derive(Clone, Debug, Default)]
pub struct ConnectOptions {
    /// The kubeconfig. Without one it is found as by kubectl, or else the Pod's account is used.
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, if not its current one.
    pub context: Option<String>,
    /// The user to impersonate.
    pub as_user: Option<String>,
    /// That user's groups.
    pub as_groups: Vec<String>,
    /// The most requests to send in a second.
    pub requests_per_second: Option<NonZeroU32>,
    /// How long to wait for the API server's reply. Only for a client that does not watch.
    pub patience: Option<Duration>,
}

/// A connection to one API server. Clones share it.
#[derive(Clone)]
pub struct Client {
    kube: kube::Client,
    server: Arc<str>,
}

/// The answer to a write.
pub(crate) struct Reply {
    pub object: DynamicObject,
    pub warnings: Vec<String>,
}

impl ConnectOptions {
    async fn config(&self) -> Result<Config, Error> {
        let options = KubeConfigOptions {
            context: self.context.clone(),
            ..KubeConfigOptions::default()
        };
        let config = match &self.kubeconfig {
            Some(path) => match Kubeconfig::read_from(path) {
                Ok(kubeconfig) => Config::from_custom_kubeconfig(kubeconfig, &options).await,
                Err(error) => Err(error),
            },
            None => match Config::from_kubeconfig(&options).await {
                Err(error) if self.context.is_none() => Config::incluster().or(Err(error)),
                config => config,
            },
        };
        let mut config = config.map_err(|error| Error::kubeconfig(&error))?;
        config.default_retry = false;
        apply_no_proxy(&mut config);
        if let Some(patience) = self.patience {
            // This catches a reply that stalls half way. It also runs while a connection is idle.
            config.read_timeout = Some(patience * 6);
        }
        if self.as_user.is_some() {
            config.auth_info.impersonate = self.as_user.clone();
            config.auth_info.impersonate_groups = Some(self.as_groups.clone());
        }
        Ok(config)
    }
}

impl Client {
    /// Reads the kubeconfig. No request is sent yet.
    pub async fn connect(options: &ConnectOptions) -> Result<Self, Error> {
        let config = options.config().await?;
        let server = config.cluster_url.to_string().into();
        let retry = RetryPolicy::new(FIRST_PAUSE, LONGEST_PAUSE, RETRIES, true)
            .map_err(|error| Error::kubeconfig(&error))?;
        let rate = options.requests_per_second;
        let rate = rate.map(|rate| RateLimitLayer::new(rate.get().into(), Duration::from_secs(1)));
        let patience = options.patience.unwrap_or(TIMEOUT);
        let layers = ServiceBuilder::new()
            .map_response(with_error_on_one_line)
            .retry(retry)
            .buffer(QUEUED_REQUESTS)
            .option_layer(rate)
            .map_future(move |reply| within(patience, reply));
        let builder = ClientBuilder::try_from(config)
            .map_err(|error| Error::kubeconfig(root_cause(&error)))?;
        let kube = builder.with_layer(&layers).build();
        Ok(Self { kube, server })
    }

    /// The namespace of the kubeconfig's context.
    pub fn default_namespace(&self) -> &str {
        self.kube.default_namespace()
    }

    /// kube's client, to make an [`Api`](kube::Api) with.
    pub fn kube(&self) -> kube::Client {
        self.kube.clone()
    }

    /// Waits for one of kube's requests, but not for ever.
    pub async fn call<T>(
        &self,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        self.call_within(TIMEOUT, request).await
    }

    pub(crate) async fn call_within<T>(
        &self,
        timeout: Duration,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<T, Error> {
        match tokio::time::timeout(timeout, request).await {
            Ok(answer) => answer.map_err(|error| self.error(error)),
            Err(_) => Err(self.no_answer(format!("timed out after {} s", timeout.as_secs()))),
        }
    }

    /// One of kube's errors, without its debug output.
    pub fn error(&self, error: kube::Error) -> Error {
        match error {
            kube::Error::Api(status) => Error::Api(status),
            // serde quotes the value that it could not decode.
            kube::Error::SerdeError(_) => self.no_answer("the reply is not the expected JSON"),
            other => self.no_answer(root_cause(&other)),
        }
    }

    fn no_answer(&self, cause: impl ToString) -> Error {
        Error::NoAnswer {
            server: self.server.to_string(),
            cause: cause.to_string(),
        }
    }

    /// Sends a write without kube's `Api`, which drops the `Warning` headers.
    pub(crate) async fn write(
        &self,
        request: Result<http::Request<Vec<u8>>, kube::core::request::Error>,
    ) -> Result<Reply, Error> {
        let mut warnings = Vec::new();
        let exchange = async {
            let request = request.map_err(kube::Error::BuildRequest)?;
            let (head, body) = self.kube.send(request.map(Into::into)).await?.into_parts();
            let headers = head.headers.get_all(WARNING).iter();
            warnings.extend(headers.map(|header| warning_text(header.as_bytes())));
            let body = body.collect_bytes().await?;
            if head.status.is_success() {
                return serde_json::from_slice(&body).map_err(kube::Error::SerdeError);
            }
            let status: Status = serde_json::from_slice(&body).unwrap_or_default();
            Err(kube::Error::Api(
                status.with_code(head.status.as_u16()).boxed(),
            ))
        };
        let object = self.call(exchange).await?;
        Ok(Reply { object, warnings })
    }
}

/// Limits the wait for a reply to begin, also where a library makes the request.
async fn within<T>(
    patience: Duration,
    reply: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let timed_out = |_| format!("timed out after {} s", patience.as_secs());
    tokio::time::timeout(patience, reply)
        .await
        .map_err(timed_out)?
}

/// kube treats each line of a watch's error as a separate failure, and backs off after each. A
/// starting API server pretty-prints its errors, which would stop a watch for minutes.
fn with_error_on_one_line(response: Response<Box<DynBody>>) -> Response<Box<DynBody>> {
    if response.status().is_success() {
        return response;
    }
    let join = |text: Bytes| -> Bytes {
        let unbroken = |byte| if byte == b'\n' { b' ' } else { byte };
        text.into_iter().map(unbroken).collect()
    };
    response.map(|body| Box::new(body.map_frame(move |frame| frame.map_data(join))) as _)
}

/// The quoted text of a header such as `299 - "text"`.
fn warning_text(header: &[u8]) -> String {
    let header = String::from_utf8_lossy(header);
    let mut quoted = header.split_once('"').map_or(&*header, |cut| cut.1).chars();
    let mut text = String::new();
    while let Some(c) = quoted.next().filter(|&c| c != '"') {
        text.extend(if c == '\\' { quoted.next() } else { Some(c) });
    }
    text
}
