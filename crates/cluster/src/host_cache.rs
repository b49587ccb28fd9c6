//! Kubewarden's cache of reads, which a refresh has to wait out.

use std::time::Duration;

/// For how many seconds Kubewarden serves a read from its cache.
pub const HOST_CACHE_SECONDS: u64 = 5;

/// How long after a source's change the host may still serve its old value.
///
/// That is a little longer than the cache, since a read may have been under way at the change.
pub fn stale_for(cache_seconds: u64) -> Duration {
    Duration::from_secs(cache_seconds).mul_f64(1.1)
}
