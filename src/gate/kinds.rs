//! Finds a kind's plural and scope, which the host does not tell a policy.

use std::collections::BTreeMap;

use inlay_json::Json;
use inlay_patch::{built_in_resource, is_built_in_group};

use super::reader::Reader;
use crate::object::metadata::text_at;
use crate::problem::Problem;
use crate::settings::Lookups;
use inlay_kubernetes::{ClusterError, GroupVersionKind, Reference, likely_plurals};

/// An object name for a GET whose only purpose is to learn whether a kind is namespaced.
const PROBE_NAME: &str = "inlay-scope-probe";

pub(super) struct Kinds<'a> {
    lookups: &'a Lookups,
    /// What CRDs have confirmed.
    confirmed: BTreeMap<GroupVersionKind, Option<Definition>>,
}

struct Definition {
    plural: String,
    namespaced: bool,
}

impl<'a> Kinds<'a> {
    pub fn new(lookups: &'a Lookups) -> Self {
        let confirmed = BTreeMap::new();
        Self { lookups, confirmed }
    }

    /// The plural that the built-in table or the settings give.
    pub fn stated_plural(&self, of: &Reference) -> Option<&'a str> {
        let built_in = built_in_resource(&of.api_version, &of.kind);
        let built_in = built_in.map(|resource| resource.plural);
        built_in.or_else(|| self.lookups.entry(of)?.resource.as_deref())
    }

    /// Whether the kind is namespaced, by the built-in table or the settings.
    pub fn stated_scope(&self, of: &Reference) -> Option<bool> {
        let built_in = built_in_resource(&of.api_version, &of.kind);
        let built_in = built_in.map(|resource| resource.namespaced);
        built_in.or_else(|| self.lookups.entry(of)?.namespaced)
    }

    /// The plural, if it is stated or a CRD confirms it. It is never a guess.
    pub fn plural(
        &mut self,
        of: &Reference,
        reader: &mut Reader<'_>,
    ) -> Result<Option<String>, Problem> {
        if let Some(plural) = self.stated_plural(of) {
            return Ok(Some(plural.to_owned()));
        }
        let definition = self.definition(of, reader)?;
        Ok(definition.map(|definition| definition.plural.clone()))
    }

    /// Whether the kind is namespaced; `None` if the cluster does not serve it.
    pub fn scope(
        &mut self,
        of: &Reference,
        reader: &mut Reader<'_>,
    ) -> Result<Option<bool>, Problem> {
        if let Some(namespaced) = self.stated_scope(of) {
            return Ok(Some(namespaced));
        }
        if let Some(definition) = self.definition(of, reader)? {
            return Ok(Some(definition.namespaced));
        }
        let probe = Reference::new(&of.api_version, &of.kind, "", PROBE_NAME);
        match reader.ask(&probe)? {
            Err(ClusterError::NeedsNamespace) => Ok(Some(true)),
            Ok(_) | Err(ClusterError::ObjectAbsent | ClusterError::Forbidden) => Ok(Some(false)),
            Err(ClusterError::KindAbsent) => Ok(None),
            Err(error) => Err(reader.failure(of, None, error)),
        }
    }

    fn definition(
        &mut self,
        of: &Reference,
        reader: &mut Reader<'_>,
    ) -> Result<Option<&Definition>, Problem> {
        let kind = of.group_version_kind();
        if !self.confirmed.contains_key(&kind) {
            let definition = find_definition(of, reader)?;
            self.confirmed.insert(kind.clone(), definition);
        }
        Ok(self.confirmed.get(&kind).and_then(Option::as_ref))
    }
}

/// A CRD is named by its plural, so it can only be found by trying the likely ones.
fn find_definition(of: &Reference, reader: &mut Reader<'_>) -> Result<Option<Definition>, Problem> {
    if is_built_in_group(of.group()) {
        return Ok(None);
    }
    for plural in likely_plurals(&of.kind) {
        let crd = reader.crd(&plural, of.group())?;
        let definition = crd.map(|crd| confirm(&crd, of, plural, reader));
        if let Some(definition) = definition.transpose()?.flatten() {
            return Ok(Some(definition));
        }
    }
    Ok(None)
}

fn confirm(
    crd: &Json,
    of: &Reference,
    plural: String,
    reader: &Reader<'_>,
) -> Result<Option<Definition>, Problem> {
    let budget = reader.budget();
    let confirmed = text_at(crd, ["spec", "group"], budget)? == of.group()
        && text_at(crd, ["spec", "names", "kind"], budget)? == of.kind
        && text_at(crd, ["spec", "names", "plural"], budget)? == plural;
    let namespaced = text_at(crd, ["spec", "scope"], budget)? != "Cluster";
    Ok(confirmed.then_some(Definition { plural, namespaced }))
}
