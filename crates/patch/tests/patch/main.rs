//! Tests of the four patch types, through the public interface.
#![cfg(test)]

mod apply_cases;
mod checks;
mod custom_resources;
mod defaults;
mod directives;
mod environment;
mod generate;
mod items;
mod json_patch;
mod kubectl_cases;
mod kubectl_differential;
mod limits;
mod pod_templates;
mod properties;
mod replace;
mod schemas;
mod support;
mod untouched;
