//! What the templates of one request share.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Schema, is_built_in_group, known_pod_template};
use inlay_template::Library;

use super::random::Random;
use super::secret_keys::SecretKeys;
use crate::gate::Gate;
use crate::object::{immutable, metadata, path, secret};
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::RawSettings;

pub(crate) struct Renderer<'a> {
    pub request: &'a Request<'a>,
    pub settings: &'a RawSettings<'a>,
    pub gate: Gate<'a>,
    /// Pays for the checks of rules' idempotence, so that an update costs a rule no more than a create.
    pub second_runs: Budget,
    pub(super) secret_keys: SecretKeys,
    /// The object that was last decoded, and the result.
    decoded: Option<(Json, Json)>,
    /// The kind's schema, once it is known for certain.
    schema: Option<Schema>,
    /// The settings' `templates`, once a template may need them.
    library: Option<Library>,
    random: Option<Random>,
}

impl<'a> Renderer<'a> {
    pub fn new(request: &'a Request<'a>, settings: &'a RawSettings<'a>, gate: Gate<'a>) -> Self {
        let kind = request.kind;
        let schema = Schema::built_in(&kind.api_version(), &kind.kind)
            .or_else(|| is_built_in_group(&kind.group).then(Schema::schemaless));
        Self {
            request,
            settings,
            gate,
            second_runs: Budget::new(),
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
        if let (None, Some(raw)) = (&self.library, self.settings.templates) {
            let source: String = serde_json::from_str(raw.get())
                .map_err(|_| Problem::new("the settings' templates must be a string"))?;
            self.library = Some(Library::new(&source));
        }
        Ok(self.library.as_ref())
    }

    /// The kind's schema, unless that takes reading a CRD.
    pub(super) fn known_schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The schema that the templates so far have needed.
    pub fn schema_so_far(&self) -> Schema {
        let schemaless = || self.with_pod_template(Schema::schemaless());
        self.schema.clone().unwrap_or_else(schemaless)
    }

    /// The JSON pointer to the kind's pod template, if it is known to have one.
    pub(super) fn pod_template(&self) -> Option<String> {
        let kind = self.request.kind;
        let known = || known_pod_template(&kind.group, &kind.kind).map(str::to_owned);
        self.settings.pod_template_of(kind).or_else(known)
    }

    fn with_pod_template(&self, schema: Schema) -> Schema {
        match self.pod_template() {
            Some(template) => schema.with_pod_template(&template),
            None => schema,
        }
    }

    /// The object with its values as their reader sees them. The rules that leave a large Secret
    /// as it is pay for that only once.
    pub(super) fn decoded(&mut self, object: &Json, budget: &Budget) -> Result<Json, Problem> {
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

    /// `patched`, with the stored value wherever it changes what the API server would let no
    /// update change. Also gives the paths of the immutable fields among those.
    pub fn hold_immutable(
        &self,
        given: &Json,
        mut patched: Json,
        budget: &Budget,
    ) -> Result<(Json, Vec<String>), Problem> {
        let Some(stored) = self.request.updated() else {
            return Ok((patched, Vec::new()));
        };
        if metadata::is_terminating(stored, budget)? {
            // The API server takes no new finalizer now, and a removed one must stay removed.
            let finalizers = metadata::field(given, "finalizers", budget)?.cloned();
            patched = path::with(&patched, "/metadata/finalizers", finalizers, budget)?;
        }
        immutable::keep(self.request.kind, stored, given, patched, budget)
    }

    /// The kind's schema, from its CRD if there is one to be had.
    pub(super) fn read_schema(&mut self, budget: &Budget) -> Result<Schema, Problem> {
        let kind = self.request.kind;
        let schema = match self.gate.crd(self.request.resource, &kind.group)? {
            Some(crd) => Schema::from_crd(&crd, &kind.version, budget)?,
            None => None,
        };
        let schema = self.with_pod_template(schema.unwrap_or_else(Schema::schemaless));
        Ok(self.schema.insert(schema).clone())
    }
}

/// Says which fields [`Renderer::hold_immutable`] has `held`.
pub(crate) fn immutability_warning(held: &[String]) -> Option<Problem> {
    (!held.is_empty()).then(|| {
        Problem::new(format!(
            "the patch would change what is immutable in {}, so the stored value stays; to have \
             the new one, make the object again",
            held.join(", ")
        ))
    })
}
