//! What `inlay status` found, for people and as JSON.

use anyhow::Result;
use clap::builder::styling::AnsiColor;
use inlay_tools::output::format::{counted, printable};
use serde_json::{Value, json};

/// The findings of one section that fit on a screen, and the objects that one finding names.
const MOST_FINDINGS: usize = 8;
const MOST_OBJECTS: usize = 5;

#[derive(Default)]
pub struct Screen(Vec<Section>);

pub struct Section {
    name: &'static str,
    /// What is as it should be, or could not be tried.
    facts: Vec<String>,
    findings: Vec<Finding>,
}

struct Finding {
    message: String,
    objects: Vec<String>,
    cure: String,
}

impl Section {
    pub fn new(name: &'static str) -> Self {
        let (facts, findings) = Default::default();
        Self {
            name,
            facts,
            findings,
        }
    }

    pub fn tell(&mut self, fact: impl Into<String>) {
        self.facts.push(fact.into());
    }

    pub fn find(&mut self, message: impl Into<String>, cure: impl Into<String>) {
        self.find_in(Vec::new(), message, cure);
    }

    pub fn find_in(
        &mut self,
        objects: Vec<String>,
        message: impl Into<String>,
        cure: impl Into<String>,
    ) {
        let (message, cure) = (message.into(), cure.into());
        self.findings.push(Finding {
            message,
            objects,
            cure,
        });
    }

    pub fn is_sound(&self) -> bool {
        self.findings.is_empty()
    }

    /// What could not be checked is not known to be sound.
    pub fn unless_failed<T>(&mut self, outcome: Result<T>) -> Option<T> {
        let cure = "run inlay status as one who may read the whole cluster, or try again";
        let failed = |error| self.find(format!("cannot check: {error:#}"), cure);
        outcome.map_err(failed).ok()
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = self.facts.clone();
        for finding in self.findings.iter().take(MOST_FINDINGS) {
            lines.push(format!("- {}", finding.message));
            let objects = finding.objects.iter().take(MOST_OBJECTS);
            lines.extend(objects.map(|object| format!("    {object}")));
            lines.extend(more(finding.objects.len(), MOST_OBJECTS).map(|it| format!("    {it}")));
            let labels = ["cure:"].into_iter().chain(std::iter::repeat(""));
            let cure = labels.zip(finding.cure.lines());
            lines.extend(cure.map(|(label, line)| format!("  {label:5} {line}")));
        }
        lines.extend(more(self.findings.len(), MOST_FINDINGS));
        lines
    }
}

fn more(count: usize, shown: usize) -> Option<String> {
    (count > shown).then(|| format!("and {} more, which -o json lists", count - shown))
}

impl Screen {
    pub fn add(&mut self, section: Section) {
        self.0.push(section);
    }

    pub fn section(&mut self, name: &'static str) -> &mut Section {
        self.0.push_mut(Section::new(name))
    }

    pub fn is_sound(&self) -> bool {
        self.0.iter().all(Section::is_sound)
    }

    pub fn styled(&self) -> String {
        let mut text = String::new();
        for section in &self.0 {
            let (verdict, style) = match section.is_sound() {
                true => ("ok", AnsiColor::Green.on_default()),
                false => ("FAULT", AnsiColor::Red.on_default()),
            };
            let mut margin = format!("{style}{verdict:5}{style:#} {:11}", section.name);
            for line in section.lines() {
                text += &format!("{margin:17} {}\n", printable(&line));
                margin.clear();
            }
        }
        match self.0.iter().map(|section| section.findings.len()).sum() {
            0 => text + "The install is sound.\n",
            count => format!("{text}{}\n", counted(count, "finding")),
        }
    }

    pub fn to_json(&self) -> Value {
        let checks = self
            .0
            .iter()
            .map(|it| json!({"name": it.name, "sound": it.is_sound(), "facts": it.facts}));
        let findings = self.0.iter().flat_map(|section| {
            let findings = section.findings.iter();
            findings.map(|it| json!({"check": section.name, "message": it.message, "objects": it.objects, "cure": it.cure}))
        });
        json!({"sound": self.is_sound(), "checks": Value::from_iter(checks), "findings": Value::from_iter(findings)})
    }
}
