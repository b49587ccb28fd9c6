//! Compares bytes eight at a time. Every comparison of strings calls `memcmp`, and the one in
//! WASI's C library takes them one by one.

/// # Safety
///
/// Each address must have `length` readable bytes.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "it takes the place of a C function")]
#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(one: *const u8, other: *const u8, length: usize) -> i32 {
    if length == 0 {
        return 0;
    }
    // SAFETY: the caller promises it.
    let [one, other] = [one, other].map(|at| unsafe { std::slice::from_raw_parts(at, length) });
    compare(one, other)
}

/// The first difference between two slices of one length. It must not compare slices itself.
#[inline]
fn compare(mut one: &[u8], mut other: &[u8]) -> i32 {
    while let Some(((word, rest), (other_word, other_rest))) =
        one.split_first_chunk().zip(other.split_first_chunk())
    {
        let (word, other_word) = (u64::from_le_bytes(*word), u64::from_le_bytes(*other_word));
        if word != other_word {
            let shift = (word ^ other_word).trailing_zeros() & !7;
            return i32::from((word >> shift) as u8) - i32::from((other_word >> shift) as u8);
        }
        (one, other) = (rest, other_rest);
    }
    let differing = one.iter().zip(other).find(|(one, other)| one != other);
    differing.map_or(0, |(&one, &other)| i32::from(one) - i32::from(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_orders_as_the_standard_library_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10_000 {
            let one: Vec<u8> = (0..random.usize(..30)).map(|_| random.u8(..)).collect();
            let changed = |&byte: &u8| {
                if random.u8(..) < 20 {
                    random.u8(..)
                } else {
                    byte
                }
            };
            let other: Vec<u8> = one.iter().map(changed).collect();
            assert_eq!(compare(&one, &other).cmp(&0), one.cmp(&other));
        }
    }
}
