//! Dates and durations. Nothing here reads the clock, and the local time zone is UTC.

mod calendar;
mod duration;
mod format;
mod layout;
mod methods;
mod parse;
mod time;

use std::rc::Rc;

use super::Context;
use crate::error::{Error, Result};
use crate::flaw::FlawKind;
use crate::value::{Data, Str, Value};
use duration::{Duration, SECOND};
use time::Time;

functions! {
    "toDate" => to_date: plain,
    "mustToDate" => must_to_date: plain,
    "mustDateModify" | "must_date_modify" => modify: plain,
    "unixEpoch" => unix_epoch,
    "duration" => duration: plain,
    "durationRound" => duration_round: plain,
}

/// Charges reading or writing a time by a layout.
fn charge_layout(context: &Context, layout: &[u8]) -> Result<()> {
    Ok(context
        .budget
        .steps(layout.len().saturating_mul(6).saturating_add(20))?)
}

fn read_time(context: &Context, layout: &[u8], text: &[u8]) -> Result<Option<Time>> {
    charge_layout(context, layout)?;
    Ok(parse::parse(layout, text))
}

fn read_duration(context: &Context, text: &Str) -> Result<Option<Duration>> {
    context.budget.steps(4 + text.len())?;
    Ok(text.as_str().and_then(Duration::parse))
}

/// Text that does not fit the layout gives Go's zero time, in the year 1.
fn to_date(context: &Context, layout: Str, text: Str) -> Result<Value> {
    let time = read_time(context, &layout, &text)?;
    if time.is_none() {
        context.flag(FlawKind::Unreadable);
    }
    Ok(Value::object(time.unwrap_or_else(Time::zero)))
}

fn must_to_date(context: &Context, layout: Str, text: Str) -> Result<Value> {
    let time = read_time(context, &layout, &text)?.map(Value::object);
    time.ok_or_else(|| Error::evaluation("the text is not a valid date in that layout"))
}

fn modify(context: &Context, change: Str, time: Rc<Time>) -> Result<Value> {
    let change = read_duration(context, &change)?.ok_or_else(|| {
        Error::evaluation("the change is not a duration such as -1h30m; hours are the largest unit")
    })?;
    Ok(Value::object(time.shifted(change.0.into())))
}

fn unix_epoch(_: &Context, time: Rc<Time>) -> Result<String> {
    Ok(time.since_epoch(SECOND).to_string())
}

/// Sprig takes seconds as a string or an `int64`. Anything else is zero, even an `int`.
fn duration(context: &Context, seconds: Value) -> Result<String> {
    context.budget.steps(10)?;
    let seconds = match &seconds.0 {
        Data::Int64(seconds) => *seconds,
        Data::String(text) => text.as_str().map_or(0, saturating_parse),
        _ => 0,
    };
    Ok(Duration(seconds.wrapping_mul(SECOND)).to_string())
}

fn saturating_parse(text: &str) -> i64 {
    text.parse()
        .unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
            std::num::IntErrorKind::PosOverflow => i64::MAX,
            std::num::IntErrorKind::NegOverflow => i64::MIN,
            _ => 0,
        })
}

fn duration_round(context: &Context, duration: Value) -> Result<String> {
    let duration = match &duration.0 {
        Data::Int64(nanoseconds) => Some(Duration(*nanoseconds)),
        Data::String(text) => read_duration(context, text)?,
        _ if duration.type_name() == time::TYPE_NAME => {
            return Err(Error::evaluation(
                "the age of a date depends on the clock, so the result would not repeat",
            ));
        }
        _ => None,
    };
    Ok(duration.unwrap_or(Duration(0)).in_largest_unit())
}
