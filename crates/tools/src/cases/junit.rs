//! The report in JUnit's XML, as CI systems read it.

use super::suite::{Outcome, Report, Suite};
use crate::output::format::printable;

/// The results as a JUnit XML document.
pub fn junit_report(suites: &[Suite]) -> String {
    let totals = counts(suites.iter().flat_map(|suite| &suite.cases));
    let suites: String = suites.iter().map(suite).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"inlay\" {totals}>\n{suites}</testsuites>\n"
    )
}

fn suite(suite: &Suite) -> String {
    let (file, totals) = (attribute(&suite.file), counts(suite.cases.iter()));
    let cases: String = suite.cases.iter().map(|each| case(&file, each)).collect();
    format!("  <testsuite name=\"{file}\" {totals}>\n{cases}  </testsuite>\n")
}

fn case(file: &str, report: &Report) -> String {
    let name = attribute(&report.name);
    let opening = format!("    <testcase classname=\"{file}\" name=\"{name}\"");
    let element = match report.outcome {
        Outcome::Passed => return format!("{opening}/>\n"),
        Outcome::Failed => "failure",
        Outcome::CouldNotRun => "error",
    };
    let message = attribute(report.detail.lines().next().unwrap_or_default());
    let detail = text(&report.detail);
    format!(
        "{opening}>\n      <{element} message=\"{message}\">{detail}</{element}>\n    </testcase>\n"
    )
}

fn counts<'a>(reports: impl Iterator<Item = &'a Report> + Clone) -> String {
    let count = |outcome| {
        reports
            .clone()
            .filter(|each| each.outcome == outcome)
            .count()
    };
    let (failures, errors) = (count(Outcome::Failed), count(Outcome::CouldNotRun));
    let tests = reports.count();
    format!("tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\"")
}

/// XML has no way to write most control characters, U+FFFE or U+FFFF.
fn text(raw: &str) -> String {
    printable(raw)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

fn attribute(raw: &str) -> String {
    text(raw)
        .replace('"', "&quot;")
        .replace('\n', "&#10;")
        .replace('\t', "&#9;")
}
