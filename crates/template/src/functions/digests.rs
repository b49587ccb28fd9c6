//! Checksums, and the one cipher function whose result repeats.

use aes::Aes256;
use cbc::cipher::block_padding::NoPadding;
use cbc::cipher::{BlockModeDecrypt, KeyIvInit};
use data_encoding::{BASE64_MIME_PERMISSIVE, HEXLOWER};
use sha1::Sha1;
use sha2::{Digest, Sha256};

use super::Context;
use crate::error::{Error, Result};
use crate::value::Str;

/// Padding and the last block, or a key schedule.
const SET_UP_STEPS: usize = 40;
const HASHED_BYTES_PER_STEP: usize = 4;

functions! {
    "sha1sum" => digest::<Sha1>: plain + hashing,
    "sha256sum" => digest::<Sha256>: plain + hashing,
    "adler32sum" => adler32: plain + hashing,
    "decryptAES" => decrypt_aes: plain,
}

fn digest<Hash: Digest>(context: &Context, text: Str) -> Result<String> {
    context
        .budget
        .steps(SET_UP_STEPS + text.len() / HASHED_BYTES_PER_STEP)?;
    Ok(HEXLOWER.encode(&Hash::digest(&*text)))
}

fn adler32(_: &Context, text: Str) -> Result<String> {
    Ok(adler2::adler32_slice(&text).to_string())
}

/// AES-256 in CBC mode. The password is the key, cut or padded with zeros; the IV comes first.
fn decrypt_aes(context: &Context, password: Str, base64: Str) -> Result<Vec<u8>> {
    if base64.is_empty() {
        return Ok(Vec::new());
    }
    context.budget.steps(5 * SET_UP_STEPS + base64.len())?;
    context.budget.allocate(base64.len())?;
    let mut message = BASE64_MIME_PERMISSIVE
        .decode(&base64)
        .map_err(|_| Error::evaluation("the encrypted text is not base64"))?;
    let key: [u8; 32] = std::array::from_fn(|index| password.get(index).copied().unwrap_or(0));
    let text = decrypt(key, &mut message).map(<[u8]>::to_vec);
    text.ok_or_else(|| Error::evaluation("the password is wrong or the encrypted text is damaged"))
}

fn decrypt(key: [u8; 32], message: &mut [u8]) -> Option<&[u8]> {
    let (iv, blocks) = message.split_first_chunk_mut::<16>()?;
    let cipher = cbc::Decryptor::<Aes256>::new(&key.into(), &(*iv).into());
    // Sprig trusts the last byte for the length of the padding, and checks no other.
    let padded = cipher.decrypt_padded::<NoPadding>(blocks).ok()?;
    padded.get(..padded.len().checked_sub(usize::from(*padded.last()?))?)
}
