//! The functions that templates call, in groups that each own their names.
//!
//! A function is a plain Rust function from a [`Context`] and typed arguments to a `Result`. Its
//! group names it in a `functions!` table. [`Function::call`] charges its arguments and its
//! result by their sizes, so only a function that does more than one pass over them, or makes
//! something much larger, has to charge for itself, before it does so. Its result gets the
//! provenance of all that is in its arguments, unless the table gives it another [`flow`].

/// Declares a group's names. `name => function: a + b` applies those methods of [`Function`].
macro_rules! functions {
    ($($($name:literal)|+ => $function:path $(: $mode:ident $(+ $more:ident)*)?),* $(,)?) => {
        pub(super) const GROUP: $crate::functions::Group = $crate::functions::Group {
            names: &[$($($name),+),*],
            find: |name| match name {
                $($($name)|+ => Some($crate::functions::Function::new($function)$(.$mode()$(.$more())*)?),)*
                _ => None,
            },
        };
    };
}

mod call;
mod context;
mod flow;
mod signature;

mod builtins;
mod cases;
mod comparison;
mod conversions;
mod dates;
mod dicts;
mod digests;
mod encodings;
mod escapes;
mod images;
mod json;
mod json_path;
mod layout;
mod left_out;
mod lists;
mod logic;
mod math;
mod merge;
mod paths;
mod quantities;
mod regex;
mod semver;
mod sequences;
mod splitting;
mod strings;
mod toml;
mod urls;
mod yaml;

pub(crate) use call::Function;
pub(crate) use context::Context;
pub(crate) use flow::{LONGEST_REDACTED, made_from};
pub(crate) use left_out::why_left_out;
pub(crate) use signature::{Parameter, Rest, Traced};

struct Group {
    names: &'static [&'static str],
    find: fn(&str) -> Option<Function>,
}

const GROUPS: &[Group] = &[
    logic::GROUP,
    builtins::GROUP,
    comparison::GROUP,
    conversions::GROUP,
    strings::GROUP,
    layout::GROUP,
    splitting::GROUP,
    lists::GROUP,
    dicts::GROUP,
    merge::GROUP,
    json::GROUP,
    yaml::GROUP,
    encodings::GROUP,
    sequences::GROUP,
    escapes::GROUP,
    math::GROUP,
    regex::GROUP,
    cases::GROUP,
    digests::GROUP,
    semver::GROUP,
    dates::GROUP,
    paths::GROUP,
    urls::GROUP,
    toml::GROUP,
    images::GROUP,
    json_path::GROUP,
    quantities::GROUP,
];

pub(crate) fn find(name: &str) -> Option<Function> {
    GROUPS.iter().find_map(|group| {
        let function = (group.find)(name)?;
        Some(function.named(group.names.iter().find(|known| **known == name)?))
    })
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    GROUPS.iter().flat_map(|group| group.names).copied()
}
