//! Checks on a patch's result. They look only at what the patch added or changed.

mod envelope;
mod types;
mod unknown_field;

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::Json;
use serde_json::Value;

pub(crate) use self::envelope::envelope;
pub(crate) use self::types::{expected, mismatch};
pub use self::unknown_field::UnknownField;
use crate::document::origin;
use crate::identity::equal;
use crate::node::{Node, charge_list};
use crate::path::Dotted;
use crate::schema::Shape;
use crate::{Error, PathStep, Schema};

/// How many unknown fields get a position and a spelling suggestion, which are costly to find.
const EXPLAINED_FIELDS: usize = 16;
/// The cost of looking up the object's earlier value for a mistyped or unknown field.
const STEPS_PER_FINDING: usize = 64;

/// Refuses a value of the wrong type, and returns the fields that the schema does not know.
pub(crate) fn against_schema(
    before: &Json,
    after: &Node,
    document: &Value,
    prefix: &[PathStep],
    schema: &Schema,
    budget: &Budget,
) -> Result<Vec<UnknownField>, Error> {
    let mut walk = Walk {
        before,
        document,
        prefix,
        budget,
        path: Vec::new(),
        peers: BTreeMap::new(),
        unknown_fields: Vec::new(),
    };
    walk.check(after, schema)?;
    Ok(walk.unknown_fields)
}

enum Step {
    Key(Rc<str>),
    Index(usize),
}

/// A path with `None` for each index.
type Field = Vec<Option<Rc<str>>>;

struct Walk<'w> {
    before: &'w Json,
    document: &'w Value,
    /// The path from the whole object to `before`.
    prefix: &'w [PathStep],
    budget: &'w Budget,
    path: Vec<Step>,
    peers: BTreeMap<Field, Rc<[&'w Json]>>,
    unknown_fields: Vec<UnknownField>,
}

impl<'w> Walk<'w> {
    fn check(&mut self, node: &Node, schema: &Schema) -> Result<(), Error> {
        if self.path.len() > MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        self.budget.steps(4)?;
        let shape = schema.shape();
        if let Some(message) = mismatch(node, shape, self.budget)? {
            return self.wrong_type(node, message);
        }
        // A CRD may leave a type open and still describe fields.
        if shape == Shape::Anything && !schema.is_custom() && !schema.leads_to_pod_template() {
            return Ok(());
        }
        let is_brought = |node: &Node| !matches!(node, Node::Kept(_));
        if let Node::Given(Value::Object(members)) = node {
            return members.iter().try_for_each(|(key, member)| {
                self.budget.steps(2 + key.len() / 16)?;
                self.member(key.as_str().into(), &Node::Given(member), schema)
            });
        }
        match &*node.opened(self.budget)? {
            Node::Map(fields) => {
                for (key, member) in fields.iter().filter(|(_, member)| is_brought(member)) {
                    self.member(Rc::clone(key), member, schema)?;
                }
            }
            Node::List(items) => {
                let schema = schema.item();
                for (index, item) in items
                    .iter()
                    .enumerate()
                    .filter(|(_, item)| is_brought(item))
                {
                    self.path.push(Step::Index(index));
                    self.check(item, &schema)?;
                    self.path.pop();
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn member(&mut self, key: Rc<str>, member: &Node, parent: &Schema) -> Result<(), Error> {
        self.path.push(Step::Key(Rc::clone(&key)));
        match parent.field(&key) {
            field if field.is_unknown() => self.unknown_field(&key, member, parent)?,
            field => self.check(member, &field)?,
        }
        self.path.pop();
        Ok(())
    }

    fn wrong_type(&mut self, node: &Node, message: String) -> Result<(), Error> {
        let was_opened = matches!(node, Node::Map(_) | Node::List(_));
        for peer in self.peers()?.iter() {
            // Allow a wrong type that the object already had before the patch.
            if (was_opened && peer.kind() == node.kind())
                || equal(&Node::Kept(peer), node, self.budget)?
            {
                return Ok(());
            }
            self.budget.steps(1)?;
        }
        let place = Dotted(&self.steps()?).to_string();
        Err(Error::new(message)
            .named(place)
            .at(origin(node, self.document, self.budget)?))
    }

    fn unknown_field(&mut self, key: &str, node: &Node, parent: &Schema) -> Result<(), Error> {
        // The API server drops unknown fields, so one that the object has is newer than our table.
        if !self.peers()?.is_empty() {
            return Ok(());
        }
        let mut field = UnknownField::new(self.steps()?);
        if self.unknown_fields.len() < EXPLAINED_FIELDS {
            field.explain(
                key,
                origin(node, self.document, self.budget)?,
                parent,
                self.budget,
            )?;
        }
        self.unknown_fields.push(field);
        Ok(())
    }

    /// Returns the object's earlier values for this field. Looks in every item of each list on the
    /// path, because a patch may have shifted the items.
    fn peers(&mut self) -> Result<Rc<[&'w Json]>, Error> {
        self.budget.steps(STEPS_PER_FINDING)?;
        charge_list(self.path.len().saturating_mul(2), self.budget)?;
        let key = |step: &Step| match step {
            Step::Key(key) => Some(Rc::clone(key)),
            Step::Index(_) => None,
        };
        let field: Field = self.path.iter().map(key).collect();
        self.budget
            .scan(field.iter().flatten().map(|key| key.len()).sum())?;
        if let Some(peers) = self.peers.get(&field) {
            return Ok(Rc::clone(peers));
        }
        let mut peers = vec![self.before];
        for step in &field {
            let mut next = Vec::new();
            for peer in peers {
                match step {
                    Some(key) => next.extend(peer.get(key, self.budget)?),
                    None => next.extend(peer.items(self.budget)?.unwrap_or_default()),
                }
            }
            charge_list(next.len(), self.budget)?;
            peers = next;
        }
        Ok(Rc::clone(self.peers.entry(field).or_insert(peers.into())))
    }

    fn steps(&self) -> Result<Vec<PathStep>, Error> {
        let step = |step: &Step| match step {
            Step::Key(key) => self
                .budget
                .allocate(32 + key.len())
                .map(|()| (&**key).into()),
            Step::Index(index) => Ok((*index).into()),
        };
        let prefix = self.prefix.iter().cloned().map(Ok);
        Ok(prefix
            .chain(self.path.iter().map(step))
            .collect::<Result<_, Limit>>()?)
    }
}
