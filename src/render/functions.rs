//! The template functions that reach outside the template.

use inlay_json::Json;
use inlay_template::{Host, Secrecy, Value};

use super::object_copies::ObjectCopies;
use super::object_methods;
use super::renderer::{MOST_INVALID, Renderer, secrecy_of_object};
use crate::gate::{Found, Reads, Redaction, Rights};
use crate::language::{ONLY_IN_DEFAULTS, Selector, is_random};
use crate::object::path;
use crate::problem::Problem;
use crate::report::MOST_WARNINGS;
use inlay_kubernetes::Reference;

impl Host for Renderer<'_, '_> {
    fn call(
        &mut self,
        name: &str,
        arguments: &[&str],
        redacted: &[Option<String>],
        within_tpl: bool,
    ) -> Result<Value, String> {
        let hidden = |index: usize| redacted.get(index).cloned().flatten();
        let shown = |index, text: &str| hidden(index).unwrap_or_else(|| text.to_owned());
        // Text given to `tpl` may be the requester's, so its reads are always authorised afresh.
        let rights = match self.rights {
            _ if within_tpl => Rights::Namespace(Reads::NONE),
            rights => rights,
        };
        self.calls.has_used_history |= matches!(name, "request" | "oldObject");
        let result = match (name, arguments) {
            ("lookup", [api_version, kind, namespace, name, selectors @ ..]) => {
                let wanted = Reference::new(api_version, kind, namespace, name);
                let redaction = Redaction([0, 1, 2, 3].map(hidden));
                self.lookup(wanted, &redaction, selectors, rights)
            }
            ("fromConfigMap" | "fromSecret", [namespace, object, key]) => {
                let wanted =
                    Reference::new("v1", name.trim_start_matches("from"), namespace, object);
                let redaction = Redaction([None, None, hidden(0), hidden(1)]);
                self.data(wanted, &redaction, (key, &shown(2, key)), rights)
            }
            ("request", []) => self.request_value(),
            ("object", []) => {
                self.calls.has_read_object = true;
                let copy = self.dot(&self.scope.object);
                Ok(self.object_copies.next(&self.scope.object, copy))
            }
            ("configDigest", []) => self.config_digest(rights).map(Value::from),
            (name, _) if is_random(name) => self.draw(name, arguments, within_tpl),
            ("oldObject", []) => Ok(self.old_object()),
            ("warn", [message]) => self.warn(&shown(0, message)),
            ("invalid", [field, message]) => self.invalid(&shown(0, field), &shown(1, message)),
            _ => Err(Problem::new(format!("{name} got the wrong arguments"))),
        };
        result.map_err(|problem| self.failed_call.insert(problem).message.clone())
    }

    fn member(&mut self, receiver: &Value, name: &str) -> Option<Value> {
        let budget = &self.budget;
        let is_request = || receiver.get("kind").is_none() && receiver.get("userInfo").is_some();
        // Guide authors who expect `request.object`, as in Kyverno and ValidatingAdmissionPolicy.
        let advice = match name {
            "object" if is_request() => {
                "the object is dot, so write .metadata.name for request.object.metadata.name"
            }
            "oldObject" if is_request() => "write oldObject for request.oldObject",
            "request" if receiver.get("kind").is_some() => {
                "the object is dot, and request is a function: write .metadata.name or request.operation"
            }
            _ => return object_methods::call(receiver, name, budget),
        };
        let missing = Value::missing_because(advice, budget).ok()?;
        Some(missing.into_source("the request", budget))
    }

    fn note_changed_values(&mut self) {
        self.object_copies = ObjectCopies::default();
    }

    fn keeps_values_exact(&self) -> bool {
        true
    }

    fn isolates_tpl(&self) -> bool {
        matches!(self.rights, Rights::Administrator)
    }
}

impl Renderer<'_, '_> {
    /// Reads `wanted`, and also returns its reference, redacted for use in messages.
    pub fn read(
        &mut self,
        wanted: Reference,
        redaction: &Redaction,
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        self.select(wanted, &Selector::default(), redaction, rights)
    }

    fn select(
        &mut self,
        wanted: Reference,
        selector: &Selector,
        redaction: &Redaction,
        rights: Rights<'_>,
    ) -> Result<(Reference, Found), Problem> {
        self.masks.hides_keys |= wanted.is_secret();
        self.calls.has_read_secret |= wanted.is_secret();
        let gate = &mut self.context.gate;
        let (read, found) = gate.read(wanted, (selector, &self.budget), redaction, rights)?;
        Ok((redaction.apply(&read), found))
    }

    fn lookup(
        &mut self,
        wanted: Reference,
        redaction: &Redaction,
        selectors: &[&str],
        rights: Rights<'_>,
    ) -> Result<Value, Problem> {
        let budget = self.budget.clone();
        let selector = Selector::parse(selectors, &budget)?;
        let (shown, found) = self.select(wanted.clone(), &selector, redaction, rights)?;
        let selected = |object: &Json| selector.matches(object, "labels", &budget);
        let fetched = match wanted.is_list() {
            true => self
                .masks
                .of(&wanted, &self.context.request.settings.lookups),
            false => None,
        };
        let secrecy = secrecy_of_object(wanted.is_secret());
        let copy = |object: &Json| {
            Value::from_partial_json(object, secrecy, fetched.as_ref(), &budget).with_host_members()
        };
        let value = match found {
            Found::Object(object) if selected(&object)? => copy(&object),
            Found::List(objects) => {
                let mut items = Vec::new();
                for object in objects.iter() {
                    if selected(object)? {
                        budget.allocate(2 * size_of::<Value>())?;
                        items.push(copy(object));
                    }
                }
                let list = Value::map([
                    ("apiVersion", wanted.api_version.as_str().into()),
                    ("kind", format!("{}List", wanted.kind).into()),
                    ("metadata", Value::map([])),
                    ("items", Value::list(items)),
                ]);
                return Ok(list.into_source(&format!("a listed {}", shown.kind), &budget));
            }
            _ => Value::not_found(&absence(&shown)),
        };
        Ok(value.into_source(&shown.to_string(), &budget))
    }

    /// One value of a ConfigMap or a Secret, or a missing value that says which part is absent.
    fn data(
        &mut self,
        wanted: Reference,
        redaction: &Redaction,
        (key, shown_key): (&str, &str),
        rights: Rights<'_>,
    ) -> Result<Value, Problem> {
        if wanted.is_list() {
            return Err(Problem::new("the name is empty"));
        }
        let secrecy = match wanted.is_secret() {
            true => Secrecy::Secret,
            false => Secrecy::Public,
        };
        let (shown, found) = self.read(wanted, redaction, rights)?;
        let budget = &self.budget;
        let missing = |reason: String| Value::missing_because(&reason, budget);
        let value = match &found {
            Found::Object(object) => match object.at(["data", key], budget)? {
                Some(value) => Value::from_secret_json(value, secrecy, budget),
                None => missing(format!("{shown} has no key \"{shown_key}\""))?,
            },
            _ => missing(format!(
                "{}, so \"{shown_key}\" cannot be read",
                absence(&shown)
            ))?,
        };
        Ok(value.into_source(&shown.to_string(), budget))
    }

    fn request_value(&self) -> Result<Value, Problem> {
        let (request, budget) = (self.context.request, &self.budget);
        let user = request.user_info.map_or(0, |raw| raw.get().len());
        budget.steps(64)?;
        budget.allocate(512 + user + request.namespace.len())?;
        let user = request.user_info.map(Json::from);
        let user = user.map(|user| Value::from_json(&user, budget));
        Ok(Value::map([
            ("operation", request.operation.as_str().into()),
            ("namespace", request.namespace.into()),
            ("userInfo", user.unwrap_or_else(|| Value::map([]))),
        ])
        .with_host_members()
        .into_subject(budget))
    }

    fn draw(&mut self, name: &str, arguments: &[&str], within_tpl: bool) -> Result<Value, Problem> {
        if !self.may_call_random || within_tpl {
            return Err(Problem::new(ONLY_IN_DEFAULTS));
        }
        let (text, value) = self.context.random()?.call(name, arguments, &self.budget)?;
        self.calls.draws.push(text);
        Ok(value)
    }

    fn old_object(&self) -> Value {
        match &self.scope.old_object {
            Some(stored) => self.dot(stored),
            None => Value::not_found("oldObject is empty on CREATE").into_subject(&self.budget),
        }
    }

    fn warn(&mut self, message: &str) -> Result<Value, Problem> {
        self.budget.allocate(message.len())?;
        let warning = self.attribute(Problem::new(message));
        let warnings = &mut self.warnings;
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
        Ok(Value::nothing())
    }

    fn invalid(&mut self, field: &str, message: &str) -> Result<Value, Problem> {
        self.budget.allocate(field.len() + message.len())?;
        let error = format!("{}: {message}", self.real_field(field));
        let error = self.context.secret_keys.redact(error);
        let errors = &mut self.calls.invalid;
        if errors.len() <= MOST_INVALID && !errors.contains(&error) {
            errors.push(error);
        }
        Ok(Value::nothing())
    }

    /// A field of the scope's item or pod template, as the API server would name it in the object.
    pub fn real_field(&self, field: &str) -> String {
        let mut real = String::new();
        for token in path::steps(&self.scope.pod_template).chain(path::steps(&self.scope.item)) {
            real += &match token.parse::<usize>() {
                Ok(index) => format!("[{index}]"),
                Err(_) if real.is_empty() => token.into_owned(),
                Err(_) => format!(".{token}"),
            };
        }
        let real = self.context.secret_keys.redact(real);
        match field.trim_start_matches('.') {
            _ if real.is_empty() => field.to_owned(),
            field if field.is_empty() || field.starts_with('[') => real + field,
            field => format!("{real}.{field}"),
        }
    }
}

pub(crate) fn absence(read: &Reference) -> String {
    if read.is_list() {
        format!(
            "the kind {} of {} was not found",
            read.kind, read.api_version
        )
    } else {
        format!("{read} was not found")
    }
}
