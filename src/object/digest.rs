//! The digests that identify a patch or a text in a receipt.

use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

/// Hashing a byte takes about as long as scanning this many.
pub(crate) const COST: usize = 3;
const BYTES: usize = 16;
const SHORT_LENGTH: usize = 12;

/// The first 128 bits of the SHA-256 of texts with a line break between them.
pub(crate) fn of<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    let mut hash = Sha256::new();
    for (index, text) in texts.into_iter().enumerate() {
        hash.update(if index == 0 { "" } else { "\n" });
        hash.update(text);
    }
    HEXLOWER.encode(hash.finalize().get(..BYTES).unwrap_or_default())
}

/// The first 48 bits of the digest that [`of`] gives.
pub(crate) fn short<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    let mut digest = of(texts);
    digest.truncate(SHORT_LENGTH);
    digest
}
