//! What the templates of one request share.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Schema, is_built_in_group};
use inlay_template::Library;

use super::random::Random;
use super::secret_keys::SecretKeys;
use crate::gate::Gate;
use crate::object::{metadata, secret};
use crate::problem::Problem;
use crate::request::Request;

pub(crate) struct Context<'a> {
    pub request: &'a Request<'a>,
    pub gate: Gate<'a>,
    pub secret_keys: SecretKeys,
    /// The object that was last decoded, and the result.
    decoded: Option<(Json, Json)>,
    /// The kind's schema, once it is known for certain.
    schema: Option<Schema>,
    /// The settings' `templates`, once a template may need them.
    library: Option<Library>,
    random: Option<Random>,
}

impl<'a> Context<'a> {
    pub fn new(request: &'a Request<'a>, gate: Gate<'a>) -> Self {
        let kind = request.kind;
        let schema = is_built_in_group(&kind.group).then(|| {
            Schema::built_in(&kind.api_version(), &kind.kind).unwrap_or_else(Schema::schemaless)
        });
        Self {
            request,
            gate,
            secret_keys: SecretKeys::default(),
            decoded: None,
            schema,
            library: None,
            random: None,
        }
    }

    pub(super) fn random(&mut self) -> Result<&mut Random, Problem> {
        let random = match self.random.take() {
            Some(random) => random,
            None => {
                let name =
                    metadata::text_at(&self.request.sent, ["metadata", "name"], &Budget::new())?;
                Random::new(
                    self.gate.seed(),
                    &format!("{}/{name}", self.request.namespace),
                )?
            }
        };
        Ok(self.random.insert(random))
    }

    pub(super) fn library(&mut self) -> Result<Option<&Library>, Problem> {
        if let (None, Some(raw)) = (&self.library, self.request.settings.templates) {
            let source: String = serde_json::from_str(raw.get())
                .map_err(|_| Problem::new("the settings' templates must be a string"))?;
            self.library = Some(Library::new(&source));
        }
        Ok(self.library.as_ref())
    }

    /// Returns the kind's schema if it is built in or its CRD has already been looked up.
    pub fn known_schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// Returns the known schema, or else a schemaless one. Never reads a CRD.
    pub fn schema_so_far(&self) -> Schema {
        let schemaless = || self.with_pod_template(Schema::schemaless());
        self.schema.clone().unwrap_or_else(schemaless)
    }

    fn with_pod_template(&self, schema: Schema) -> Schema {
        match self.request.pod_template() {
            Some(template) => schema.with_pod_template(&template),
            None => schema,
        }
    }

    /// Returns the object, with its data decoded if it is a Secret. The result is cached, so that
    /// rules that leave a large Secret unchanged decode it only once.
    pub fn decoded(&mut self, object: &Json, budget: &Budget) -> Result<Json, Problem> {
        if !self.request.kind.is("", "Secret") {
            return Ok(object.clone());
        }
        if let Some((_, decoded)) = self.decoded.as_ref().filter(|it| it.0.is_same_node(object)) {
            return Ok(decoded.clone());
        }
        let decoded = secret::unfold_data(object, budget)?;
        self.decoded = Some((object.clone(), decoded.clone()));
        Ok(decoded)
    }

    /// Reads the kind's schema from its CRD. Without a CRD, the kind is schemaless.
    pub fn read_schema(&mut self, budget: &Budget) -> Result<Schema, Problem> {
        let kind = self.request.kind;
        let schema = match self.gate.crd(self.request.resource, &kind.group)? {
            Some(crd) => Schema::from_crd(&crd, &kind.version, budget)?,
            None => None,
        };
        let schema = self.with_pod_template(schema.unwrap_or_else(Schema::schemaless));
        Ok(self.schema.insert(schema).clone())
    }
}
