//! Objects with an index, so that many cases can share a long file.

use std::collections::BTreeMap;

use inlay_kubernetes::GroupVersionKind;

use super::document::Document;
use crate::objects::fields::Fields;

/// Objects as they are written, in the order of their files.
#[derive(Default)]
pub(crate) struct Objects {
    all: Vec<Document>,
    /// By name, and then by the namespace that is written.
    by_name: BTreeMap<String, BTreeMap<String, Vec<usize>>>,
    by_namespace: BTreeMap<String, Vec<usize>>,
    by_kind: BTreeMap<GroupVersionKind, Vec<usize>>,
    /// The CRDs, and one object of each kind that names a namespace.
    describing: Vec<usize>,
    /// Whether the objects are inline in a case, and so override same-named objects from files.
    pub overrides: bool,
}

impl Objects {
    pub fn new(all: Vec<Document>) -> Self {
        let (mut objects, mut in_a_namespace) = (Self::default(), BTreeMap::new());
        for (index, Document { value, .. }) in all.iter().enumerate() {
            let (name, namespace) = (value.name().to_owned(), value.namespace().to_owned());
            if value.is_crd() {
                objects.describing.push(index);
            } else if !namespace.is_empty() {
                in_a_namespace.insert(value.kind(), index);
            }
            let namesakes = objects.by_name.entry(name).or_default();
            for indexes in [
                namesakes.entry(namespace.clone()).or_default(),
                objects.by_namespace.entry(namespace).or_default(),
                objects.by_kind.entry(value.kind()).or_default(),
            ] {
                indexes.push(index);
            }
        }
        objects.describing.extend(in_a_namespace.into_values());
        Self { all, ..objects }
    }

    pub fn all(&self) -> &[Document] {
        &self.all
    }

    /// The objects from which the plurals and scopes of kinds are learnt.
    pub fn describing(&self) -> impl Iterator<Item = &Document> {
        self.at(&self.describing)
    }

    pub fn of_kind(&self, kind: &GroupVersionKind) -> impl Iterator<Item = &Document> + use<'_> {
        self.at(self.by_kind.get(kind).into_iter().flatten())
    }

    /// Those that are written with this namespace and name. `None` stands for any.
    pub fn find(&self, namespace: Option<&str>, name: Option<&str>) -> Vec<&Document> {
        let lists: Vec<&Vec<usize>> = match (namespace, name.map(|name| self.by_name.get(name))) {
            (None, None) => return self.all.iter().collect(),
            (Some(namespace), None) => Vec::from_iter(self.by_namespace.get(namespace)),
            (_, Some(None)) => Vec::new(),
            (Some(namespace), Some(Some(namesakes))) => Vec::from_iter(namesakes.get(namespace)),
            (None, Some(Some(namesakes))) => namesakes.values().collect(),
        };
        self.at(lists.into_iter().flatten()).collect()
    }

    fn at<'a>(
        &'a self,
        indexes: impl IntoIterator<Item = &'a usize>,
    ) -> impl Iterator<Item = &'a Document> {
        indexes.into_iter().filter_map(|index| self.all.get(*index))
    }
}
