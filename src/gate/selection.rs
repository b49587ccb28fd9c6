//! Selects a few objects from a large list without reading the others.
//!
//! No selector goes to the host, which would keep a watcher for each. The list is asked for once
//! more with metadata alone, and the objects that match are got by name.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{ClusterError, FieldMask, Reference};

use super::reader::{Found, Reader};
use crate::language::Selector;
use crate::object::metadata::{self, LAST_APPLIED, text_at, with_annotation};
use crate::object::path;
use crate::problem::Problem;

/// A list up to this size costs less to read whole than the further calls would.
const SMALL_LIST_BYTES: usize = 4 << 20;
/// The metadata is read only if it is at least this many times smaller than the whole list.
const LEAST_SAVING: usize = 4;
/// The most objects that one request fetches by name instead of listing them.
const MOST_GETS: usize = 50;

#[derive(Default)]
pub(super) struct Selection {
    /// The metadata of each large list, where that was worth reading.
    indexes: BTreeMap<Reference, Option<Rc<[Json]>>>,
    gets: usize,
}

impl Selection {
    /// The objects that may match, or `None` if the list is to be read whole.
    pub fn of(
        &mut self,
        list: &Reference,
        selector: &Selector,
        reader: &mut Reader<'_>,
        budget: &Budget,
    ) -> Result<Option<Found>, Problem> {
        let Some(index) = self.index(list, reader)? else {
            return Ok(None);
        };
        let (mut selected, mut gets) = (Vec::new(), self.gets);
        for item in index.iter() {
            if selector.matches(item, "labels", budget)? {
                let part = |key| text_at(item, ["metadata", key], budget);
                let (namespace, name) = (part("namespace")?, part("name")?);
                let object = Reference::new(&list.api_version, &list.kind, &namespace, &name);
                gets += usize::from(!reader.knows(&object));
                if gets > MOST_GETS || object.is_list() || object.fault().is_some() {
                    return Ok(None);
                }
                selected.push((object, item));
            }
        }
        self.gets = gets;
        let mut objects = Vec::new();
        for (object, item) in selected {
            match reader.fetch(&object)? {
                Ok(Found::Object(object)) => objects.push(as_listed(&object, item, budget)?),
                // The object was deleted after the list was read.
                Ok(_) => {}
                // The policy server may be allowed to list the kind and not to get it.
                Err(error) => {
                    if matches!(error, ClusterError::Forbidden) {
                        reader.volume.note_forbidden_gets();
                    }
                    return Ok(None);
                }
            }
        }
        Ok(Some(Found::List(objects.into())))
    }

    fn index(
        &mut self,
        list: &Reference,
        reader: &mut Reader<'_>,
    ) -> Result<Option<Rc<[Json]>>, Problem> {
        let metadata = FieldMask::metadata();
        if reader.knows(list) || reader.mask(list).as_ref() == Some(&metadata) {
            return Ok(None);
        }
        if let Some(index) = self.indexes.get(list) {
            return Ok(index.clone());
        }
        let Err(ClusterError::TooLarge(bytes)) = reader.ask_within(list, SMALL_LIST_BYTES)? else {
            return Ok(None);
        };
        let index = match reader.call(list, Some(&metadata), bytes / LEAST_SAVING)? {
            Ok(Found::List(index)) => Some(index),
            _ => None,
        };
        self.indexes.insert(list.clone(), index.clone());
        Ok(index)
    }
}

/// The object without what the host leaves out of a list's `item`.
fn as_listed(object: &Json, item: &Json, budget: &Budget) -> Result<Json, Problem> {
    let object = with_annotation(object, LAST_APPLIED, None, budget)?;
    let managers = metadata::field(item, "managedFields", budget)?.cloned();
    let object = path::with(&object, "/metadata/managedFields", managers, budget)?;
    match metadata::field(&object, "annotations", budget)? {
        Some(_) => Ok(object),
        None => {
            let empty = metadata::field(item, "annotations", budget)?.cloned();
            path::with(&object, "/metadata/annotations", empty, budget)
        }
    }
}
