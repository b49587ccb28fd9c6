//! The sizes beyond which an object could be stored but never updated.

use inlay_budget::Budget;
use inlay_json::{Json, Members};

use super::metadata;
use crate::problem::Problem;

const KIB: usize = 1024;
/// Kubewarden takes requests of 2 MiB, and an UPDATE holds the object twice. The margin is for
/// the rest of the request and for what the API server adds to `metadata`.
const LARGEST_OBJECT: usize = 1008 * KIB;
/// The API server's limit on an object's annotations, keys included.
const LARGEST_ANNOTATIONS: usize = 256 * KIB;
/// The API server writes `<`, `>` and `&` as escapes of this many bytes.
const ESCAPE_SIZE: usize = 6;

/// Fails if `patched` is too large to be updated and `sent` is not. If both are, the patch is not
/// the cause, and the problem is given as a warning.
pub(crate) fn check(
    sent: &Json,
    patched: &Json,
    budget: &Budget,
) -> Result<Option<Problem>, Problem> {
    if annotations_are_too_large(patched, budget)? && !annotations_are_too_large(sent, budget)? {
        return Err(Problem::new(format!(
            "with the patch's result and its receipt, the annotations would take more than the \
             API server's {} KiB; shorten them, or apply server-side, which keeps no copy of the \
             manifest in an annotation",
            LARGEST_ANNOTATIONS / KIB
        )));
    }
    let size = size_in_request(patched);
    if size <= LARGEST_OBJECT {
        return Ok(None);
    }
    let problem = Problem::new(format!(
        "the patched object takes {} KiB as JSON, and one above {} KiB is too large to be updated \
         later: Kubewarden takes requests of 2 MiB, and an update holds the object twice; split \
         the object",
        size.div_ceil(KIB),
        LARGEST_OBJECT / KIB
    ));
    match size_in_request(sent) > LARGEST_OBJECT {
        true => Ok(Some(problem)),
        false => Err(problem),
    }
}

/// Exact only near the limit, since counting takes a pass over the text.
fn size_in_request(object: &Json) -> usize {
    if object.size() <= LARGEST_OBJECT / ESCAPE_SIZE {
        return object.size();
    }
    let text = object.text();
    // Summing into a `u8`, a short chunk at a time, lets the compiler vectorise the loop.
    let in_run = |run: &[u8]| {
        let is_escaped = |byte: &u8| u8::from(matches!(byte, b'<' | b'>' | b'&'));
        usize::from(run.iter().map(is_escaped).sum::<u8>())
    };
    let escaped: usize = text.as_bytes().chunks(128).map(in_run).sum();
    text.len() + escaped * (ESCAPE_SIZE - 1)
}

fn annotations_are_too_large(object: &Json, budget: &Budget) -> Result<bool, Problem> {
    let annotations = metadata::field(object, "annotations", budget)?;
    let Some(annotations) = annotations.filter(|all| all.size() > LARGEST_ANNOTATIONS) else {
        return Ok(false);
    };
    budget.scan(annotations.size())?;
    let members = annotations
        .members(budget)?
        .into_iter()
        .flat_map(Members::iter);
    let sizes = members.map(|(key, value)| key.len() + value.as_str().map_or(0, |text| text.len()));
    Ok(sizes.sum::<usize>() > LARGEST_ANNOTATIONS)
}
