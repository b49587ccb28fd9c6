//! What the program that renders a template adds to the language.

use crate::Value;

/// A function that the [`Host`] answers. It is given its arguments as text.
#[derive(Clone, Copy, Debug)]
pub struct HostFunction {
    /// The name that templates call.
    pub name: &'static str,
    /// The fewest arguments that it takes.
    pub min_arguments: usize,
    /// The most arguments that it takes, if there is a most.
    pub max_arguments: Option<usize>,
    /// Whether they are integers, and not strings.
    pub takes_integers: bool,
}

/// Answers a template's calls to the outside.
pub trait Host {
    /// Runs a [`HostFunction`]. An error ends the rendering.
    ///
    /// `within_tpl` is true while any `tpl` call is running, whichever template makes this call.
    /// `redacted` has, for each argument that was made from a Secret's data, what may be shown of it.
    fn call(
        &mut self,
        name: &str,
        arguments: &[&str],
        redacted: &[Option<String>],
        within_tpl: bool,
    ) -> Result<Value, String>;

    /// Whether values stay exact where Go's do not: the float 2500000 is not printed as `2.5e+06`,
    /// `fromJson` gives an `int64` for an integer that a float would round, and `toYaml` escapes
    /// the control characters that Go refuses or folds.
    fn keeps_values_exact(&self) -> bool {
        false
    }

    /// Answers a field that a map marked by [`Value::with_host_members`] lacks.
    fn member(&mut self, receiver: &Value, name: &str) -> Option<Value>;

    /// Says, when a rendering ends, that it has changed a map which was read from JSON. Unless it
    /// has, the host may give the next template the same values.
    fn note_changed_values(&mut self) {}

    /// Whether text given to `tpl` gets a copy of its data, so that it cannot alter the caller's.
    fn isolates_tpl(&self) -> bool;
}
