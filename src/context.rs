//! What the annotation and the rules of one request share.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Schema, is_built_in_group};

use crate::cluster::Cluster;
use crate::gate::{Gate, Standing};
use crate::metadata;
use crate::problem::Problem;
use crate::request::Request;
use crate::requester::Requester;
use crate::settings::{FieldValidation, Lookups};

/// The API server cuts warnings short once they come to 4,096 characters.
pub(crate) const MOST_WARNINGS: usize = 32;
const LONGEST_WARNING: usize = 1024;
const LONGEST_REFUSAL: usize = 8192;

pub(crate) struct Context<'a> {
    pub request: &'a Request<'a>,
    pub requester: &'a Requester,
    /// The object as it was sent.
    pub sent: Json,
    /// The object as it is stored.
    pub stored: Option<Json>,
    pub field_validation: FieldValidation,
    pub gate: Gate<'a>,
    pub budget: Budget,
    pub warnings: Vec<Problem>,
    /// The kind's schema, once it is known for certain.
    schema: Option<Schema>,
}

impl<'a> Context<'a> {
    pub fn new(
        request: &'a Request<'a>,
        requester: &'a Requester,
        sent: Json,
        (lookups, field_validation): (&'a Lookups, FieldValidation),
        cluster: &'a mut dyn Cluster,
        budget: Budget,
    ) -> Result<Self, Problem> {
        let stored = request.old_object()?;
        let mut has_controller = false;
        for object in [Some(&sent), stored.as_ref()].into_iter().flatten() {
            has_controller |= metadata::controller(object, &budget)?.is_some();
        }
        let standing = Standing {
            requester,
            home_namespace: request.home_namespace(),
            has_controller,
        };
        let kind = &request.kind;
        let schema = Schema::built_in(&kind.api_version(), &kind.kind)
            .or_else(|| is_built_in_group(&kind.group).then(Schema::schemaless));
        Ok(Self {
            request,
            requester,
            sent,
            stored,
            field_validation,
            gate: Gate::new(cluster, lookups, standing, &budget),
            budget,
            warnings: Vec::new(),
            schema,
        })
    }

    /// The kind's schema, unless that takes reading a CRD.
    pub fn known_schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The kind's schema, from its CRD if there is one to be had.
    pub fn read_schema(&mut self) -> Result<Schema, Problem> {
        let (kind, plural) = (&self.request.kind, &self.request.resource.resource);
        let schema = match self.gate.crd(plural, &kind.group)? {
            Some(crd) => Schema::from_crd(&crd, &kind.version, &self.budget)?,
            None => None,
        };
        let schema = schema.unwrap_or_else(Schema::schemaless);
        Ok(self.schema.insert(schema).clone())
    }

    pub fn warn(&mut self, problem: Problem) {
        if self.warnings.len() >= MOST_WARNINGS {
            return;
        }
        let mut warning = shortened(problem, LONGEST_WARNING);
        // The API server drops a warning that holds a control character.
        let words = warning.message.split(char::is_control);
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        warning.message = words.join(" ");
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn refusal(&self, problem: Problem) -> Problem {
        shortened(problem, LONGEST_REFUSAL)
    }
}

fn shortened(mut problem: Problem, longest: usize) -> Problem {
    let message = &mut problem.message;
    if message.len() > longest {
        message.truncate(message.floor_char_boundary(longest));
        message.push_str("...");
    }
    problem
}
