//! Sprig's random functions, which only defaults may call.

use data_encoding::{BASE64, HEXLOWER};
use inlay_budget::Budget;
use inlay_json::Json;
use inlay_template::{Secrecy, Value};
use sha2::{Digest, Sha256};

use crate::problem::Problem;

const DIGITS: &str = "0123456789";
const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// Hashing for one number takes about this many steps.
const STEPS_PER_NUMBER: usize = 16;

/// Random numbers: the hashes of a key and a counter.
pub(super) struct Random {
    key: [u8; 32],
    count: u64,
}

impl Random {
    /// A `seed` gives the same object the same numbers every time. Only a preview may pass one.
    pub fn new(seed: Option<u64>, object: &str) -> Result<Self, Problem> {
        let mut key = [0; 32];
        match seed {
            Some(seed) => key = Sha256::digest(format!("{seed}/{object}")).into(),
            None => getrandom::fill(&mut key)
                .map_err(|_| Problem::new("the host has no secure random source"))?,
        }
        Ok(Self { key, count: 0 })
    }

    /// Returns a number below `end`. Using 128 random bits makes the modulo bias negligible.
    fn below(&mut self, end: u128) -> u128 {
        self.count += 1;
        let hash = Sha256::new()
            .chain_update(self.key)
            .chain_update(self.count.to_le_bytes());
        let bits = hash.finalize().first_chunk().copied().unwrap_or_default();
        u128::from_le_bytes(bits) % end.max(1)
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.below(256) as u8).collect()
    }

    fn text(&mut self, count: usize, alphabet: &[u8]) -> String {
        let index = |_| alphabet.get(self.below(alphabet.len() as u128) as usize);
        (0..count)
            .filter_map(index)
            .map(|&it| char::from(it))
            .collect()
    }

    /// The result of the function `name`, as text and as a secret value.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[&str],
        budget: &Budget,
    ) -> Result<(String, Value), Problem> {
        let numbers: Vec<i64> = arguments.iter().filter_map(|it| it.parse().ok()).collect();
        let result: serde_json::Value = match (name, &numbers[..]) {
            ("randInt", &[least, end]) if least < end => {
                let offset = self.below(end.abs_diff(least).into()) as u64;
                least.wrapping_add_unsigned(offset).into()
            }
            ("randInt", _) => {
                return Err(Problem::new("the first number must be below the second"));
            }
            ("uuidv4", _) => self.uuid().into(),
            (_, &[count]) if count > 0 => {
                let count = usize::try_from(count).unwrap_or(usize::MAX);
                budget.steps(count.saturating_mul(STEPS_PER_NUMBER))?;
                match name {
                    "randBytes" => BASE64.encode(&self.bytes(count)),
                    "randNumeric" => self.text(count, DIGITS.as_bytes()),
                    "randAlpha" => self.text(count, LETTERS.as_bytes()),
                    "randAscii" => self.text(count, &Vec::from_iter(b' '..=b'~')),
                    _ => self.text(count, [DIGITS, LETTERS].concat().as_bytes()),
                }
                .into()
            }
            _ => return Err(Problem::new("the length must be at least 1")),
        };
        let text = result
            .as_str()
            .map_or_else(|| result.to_string(), str::to_owned);
        Ok((
            text,
            Value::from_secret_json(&Json::from(&result), Secrecy::Secret, budget),
        ))
    }

    fn uuid(&mut self) -> String {
        let mut bytes = self.bytes(16);
        if let [_, _, _, _, _, _, version, _, variant, ..] = &mut bytes[..] {
            (*version, *variant) = (0x40 | (*version & 0x0f), 0x80 | (*variant & 0x3f));
        }
        let groups = [0..4, 4..6, 6..8, 8..10, 10..16];
        groups
            .map(|it| HEXLOWER.encode(bytes.get(it).unwrap_or_default()))
            .join("-")
    }
}
