//! Keeps one scope under watch, through failures and within a limit on sockets.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use inlay_cluster::{Client, Error, Metadata, Resource};
use inlay_kubernetes::Reference;
use kube::ResourceExt;
use kube::runtime::watcher;
use tokio::sync::{Semaphore, mpsc};
use tokio::time::{Instant, sleep};
use tracing::{info, warn};

use crate::access::may_watch;
use crate::backoff::Backoff;

/// Each watch holds a socket, and a process may often have only 1,024. The rest is polled.
const MOST_WATCHES: usize = 400;
const POLL: Duration = Duration::from_secs(15);
/// The lists that are under way at once, each with a socket too.
const MOST_LISTS: usize = 8;
/// Metadata can hold a copy of the whole object, so pages are smaller than kubectl's.
const PAGE_SIZE: u32 = 200;
const UNAVAILABLE: Backoff = Backoff::from_secs(1, 8);
const FORBIDDEN: Backoff = Backoff::from_secs(2, 120);
/// A watch that has lasted this long goes on after one failure, with no new list.
const RECOVERY: Duration = Duration::from_secs(60);

pub enum Event {
    /// An object exists. `is_change` is false if a listing merely shows it.
    Present {
        resource: Arc<Resource>,
        object: Box<Metadata>,
        is_change: bool,
    },
    Deleted(Reference),
    /// From now on every change in this scope is seen.
    Began(Reference),
    /// Changes in this scope are no longer seen.
    Lost {
        scope: Reference,
        is_forbidden: bool,
    },
    /// The scope is no longer wanted.
    Ended(Reference),
}

/// What all watches share.
#[derive(Clone)]
pub struct Watcher {
    pub client: Client,
    pub events: mpsc::Sender<Event>,
    sockets: Arc<Semaphore>,
    lists: Arc<Semaphore>,
}

impl Watcher {
    pub fn new(client: Client, events: mpsc::Sender<Event>) -> Self {
        Self {
            client,
            events,
            sockets: Arc::new(Semaphore::new(MOST_WATCHES)),
            lists: Arc::new(Semaphore::new(MOST_LISTS)),
        }
    }

    /// Ignores a failure: it means that the session is over, which also ends the caller.
    pub async fn send(&self, event: Event) {
        let _ = self.events.send(event).await;
    }

    /// Ends when the kind is no longer served.
    pub async fn keep(self, resource: Arc<Resource>, scope: Reference) {
        let (mut failures, mut was_forbidden) = (0, None);
        loop {
            let began = Instant::now();
            let error = self.follow(&resource, &scope).await;
            if error.is_not_found() {
                return;
            }
            if began.elapsed() > RECOVERY {
                (failures, was_forbidden) = (0, None);
            }
            let (scope, is_forbidden) = (scope.clone(), error.is_forbidden());
            if was_forbidden.replace(is_forbidden) != Some(is_forbidden) {
                warn!(%scope, %error, "cannot watch; trying again");
            }
            let lost = scope.clone();
            self.send(Event::Lost {
                scope: lost,
                is_forbidden,
            })
            .await;
            // Wait until a watch is allowed. A list alone may pass, and would recheck every reader.
            loop {
                let backoff = if is_forbidden { FORBIDDEN } else { UNAVAILABLE };
                sleep(backoff.wait(failures)).await;
                failures += 1;
                if !is_forbidden || self.may_watch(&resource, &scope).await != Some(false) {
                    break;
                }
            }
        }
    }

    pub async fn may_watch(&self, resource: &Resource, scope: &Reference) -> Option<bool> {
        let _turn = self.lists.acquire().await;
        may_watch(&self.client, resource, scope).await
    }

    /// Watches or polls until that fails. A watch of a whole kind needs no permit, as those are few.
    async fn follow(&self, resource: &Arc<Resource>, scope: &Reference) -> Error {
        let mut known = None;
        loop {
            let permit = self.sockets.try_acquire();
            let is_polled = permit.is_err() && !(scope.is_list() && scope.namespace.is_empty());
            match self.list_and_watch(resource, scope, is_polled, known).await {
                Ok(digest) => known = Some(digest),
                Err(error) => return error,
            }
            sleep(POLL).await;
        }
    }

    /// If polled, returns a digest of the list. `known` is the digest from the last poll.
    async fn list_and_watch(
        &self,
        resource: &Arc<Resource>,
        scope: &Reference,
        is_polled: bool,
        known: Option<u64>,
    ) -> Result<u64, Error> {
        let mut config = watcher::Config::default().page_size(PAGE_SIZE);
        if !scope.is_list() {
            // RBAC reads the name from this selector, so `resourceNames` can allow the watch.
            let name = scope.name.replace('\\', r"\\").replace(',', r"\,");
            config = config.fields(&format!("metadata.name={}", name.replace('=', r"\=")));
        }
        let present = |object, is_change| Event::Present {
            resource: resource.clone(),
            object: Box::new(object),
            is_change,
        };
        let api = resource.api::<Metadata>(&self.client, &scope.namespace);
        let mut seen = pin!(watcher(api, config));
        let (mut turn, mut digest) = (None, DefaultHasher::new());
        let mut sound_since = Instant::now();
        loop {
            let event = match seen.next().await {
                Some(Ok(watcher::Event::Init)) => {
                    drop(turn.take());
                    turn = self.lists.acquire().await.ok();
                    continue;
                }
                Some(Ok(watcher::Event::InitApply(object))) => {
                    object.resource_version().hash(&mut digest);
                    present(object, false)
                }
                Some(Ok(watcher::Event::InitDone)) => {
                    drop(turn.take());
                    if known.is_none() {
                        info!(%scope, "{}", if is_polled { "polling" } else { "watching" });
                    }
                    if !is_polled || known != Some(digest.finish()) {
                        self.send(Event::Began(scope.clone())).await;
                    }
                    match is_polled {
                        true => return Ok(digest.finish()),
                        false => continue,
                    }
                }
                Some(Ok(watcher::Event::Apply(object))) => present(object, true),
                Some(Ok(watcher::Event::Delete(object))) => {
                    Event::Deleted(resource.reference_to(&object))
                }
                Some(Err(error)) => {
                    let was_sound = sound_since.elapsed() > RECOVERY;
                    match explain(&self.client, error) {
                        Some(error) if !was_sound => return Err(error),
                        Some(_) => sound_since = Instant::now(),
                        None => sleep(UNAVAILABLE.wait(0)).await,
                    }
                    continue;
                }
                None => return Ok(digest.finish()),
            };
            self.send(event).await;
        }
    }
}

/// Why a watch failed. `None` is the routine expiry of its resourceVersion.
pub fn explain(client: &Client, error: watcher::Error) -> Option<Error> {
    match error {
        watcher::Error::InitialListFailed(error)
        | watcher::Error::WatchStartFailed(error)
        | watcher::Error::WatchFailed(error) => Some(client.error(error)),
        watcher::Error::WatchError(status) if status.code != 410 => Some(Error::Api(status)),
        watcher::Error::WatchError(_) | watcher::Error::NoResourceVersion => None,
    }
}
