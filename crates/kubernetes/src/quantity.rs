//! [Quantities](https://kubernetes.io/docs/reference/kubernetes-api/common-definitions/quantity/),
//! such as `500m` and `1Gi`.

/// Kubernetes rounds a quantity up to this many decimal places.
const PLACES: i32 = 9;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From 10^-9 up, in steps of a thousand.
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// An exact amount. Equal amounts are equal however they were written.
///
/// ```
/// use inlay_kubernetes::Quantity;
///
/// assert_eq!(Quantity::parse("0.5"), Quantity::parse("500m"));
/// assert!(Quantity::parse("1Gi") > Quantity::parse("1G"));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

impl Quantity {
    /// Returns `None` if `text` is not a quantity, or is too large to represent.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let end = unsigned.find(|it: char| it != '.' && !it.is_ascii_digit());
        let (number, suffix) = unsigned.split_at_checked(end.unwrap_or(unsigned.len()))?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = [whole, fraction].concat().parse().ok()?;
        let (factor, exponent) = scale(suffix)?;
        let shift = exponent.checked_add(PLACES - i32::try_from(fraction.len()).ok()?)?;
        let (amount, power) = (digits.checked_mul(factor)?, shift.unsigned_abs());
        let amount = match 10_u128.checked_pow(power) {
            scale if shift < 0 => amount.div_ceil(scale.unwrap_or(u128::MAX)),
            scale => amount.checked_mul(scale?)?,
        };
        let amount = i128::try_from(amount).ok()?;
        Some(Self(if text.starts_with('-') {
            -amount
        } else {
            amount
        }))
    }

    /// The sum, saturating on overflow.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    /// The nearest float, in the base unit: cores or bytes.
    pub fn to_f64(self) -> f64 {
        let decimal = format!("{}e-{PLACES}", self.0);
        decimal.parse().unwrap_or(f64::NAN)
    }
}

/// A suffix as a factor and a power of ten.
fn scale(suffix: &str) -> Option<(u128, i32)> {
    let binary = BINARY_SUFFIXES.into_iter().zip(1_u32..);
    let binary = binary.map(|(name, power)| (name, (1024_u128.pow(power), 0)));
    let decimal = DECIMAL_SUFFIXES.into_iter().zip(-3..);
    let mut named = binary.chain(decimal.map(|(name, power)| (name, (1, 3 * power))));
    match named.find(|(name, _)| *name == suffix) {
        Some((_, scale)) => Some(scale),
        None => Some((1, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}
