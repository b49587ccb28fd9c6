//! [kubectl's JSONPath](https://kubernetes.io/docs/reference/kubectl/jsonpath/), for one expression.

mod parse;
mod step;
mod tree;

use inlay_budget::Budget;

pub use parse::PathError;
use step::Step;
pub use tree::{Match, Tree};

use crate::{Error, Json};

/// A JSONPath such as `.spec.containers[?(@.name=="web")].image`. Its braces are optional.
///
/// An absent key matches nothing, as under kubectl's `--allow-missing-template-keys`. A slice is
/// cut to its list's length, and a filter on several values passes if any of them does.
///
/// ```
/// use inlay_budget::Budget;
/// use inlay_json::{Json, JsonPath};
///
/// let pod = Json::parse(r#"{"spec":{"volumes":[{"name":"a"},{"hostPath":{}}]}}"#.into())?;
/// let found = JsonPath::parse(".spec.volumes[?(@.hostPath)]")?.matches(&pod, &Budget::new())?;
/// assert_eq!(found[0].pointer, "/spec/volumes/1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct JsonPath(Vec<Step>);

impl JsonPath {
    /// Reads an expression.
    pub fn parse(text: &str) -> Result<Self, PathError> {
        parse::steps(text).map(Self)
    }

    /// The first match.
    pub fn first(&self, root: &Json, budget: &Budget) -> Result<Option<Json>, Error> {
        Ok(self.select(root, budget)?.into_iter().next())
    }

    /// Every match, with its JSON pointer.
    pub fn matches(&self, root: &Json, budget: &Budget) -> Result<Vec<Match>, Error> {
        let root = Match {
            pointer: String::new(),
            value: root.clone(),
        };
        self.select(&root, budget)
    }

    /// Every match in any kind of tree.
    pub fn select<T: Tree>(&self, root: &T, budget: &Budget) -> Result<Vec<T>, Error> {
        step::follow(&self.0, root, budget)
    }
}
