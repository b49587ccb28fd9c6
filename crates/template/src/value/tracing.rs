//! Reads and passes on the provenance of values.

use inlay_budget::{Budget, Limit};

use super::{Data, Depth, Provenance, REDACTED, Str, Value};

impl Value {
    /// The value's own provenance, without that of its items or members.
    #[inline]
    pub(crate) fn provenance(&self, budget: &Budget) -> Provenance {
        let mut provenance = self.1.clone();
        if let Data::Map(map) = &self.0 {
            provenance.inherit(&map.acquired(), budget);
        }
        provenance
    }

    /// Returns the value with `provenance` added, for a value taken or made from another.
    #[inline]
    pub(crate) fn inheriting(mut self, provenance: &Provenance, budget: &Budget) -> Self {
        self.1.inherit(provenance, budget);
        self
    }

    /// Calls `visit` on the value and on each value in it. JSON that has not been read is skipped,
    /// since nothing can have been made from it.
    pub(crate) fn for_each_part(
        &self,
        budget: &Budget,
        visit: &mut dyn FnMut(&Value),
    ) -> Result<(), Limit> {
        self.visit_parts(Depth::default(), budget, visit)
    }

    fn visit_parts(
        &self,
        depth: Depth,
        budget: &Budget,
        visit: &mut dyn FnMut(&Value),
    ) -> Result<(), Limit> {
        visit(self);
        let mut inner = |part: &Value| part.visit_parts(depth.deeper(budget)?, budget, visit);
        match &self.0 {
            Data::List(list) => list.read_items().iter().try_for_each(inner),
            Data::Map(map) => map.read_values().iter().try_for_each(&mut inner),
            _ => Ok(()),
        }
    }

    /// What a message may show of a value that is secret.
    pub(crate) fn redacted(&self) -> Str {
        self.1
            .redacted()
            .map_or_else(|| REDACTED.into(), |text| text.clone().into())
    }
}
