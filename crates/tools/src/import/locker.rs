//! Makes a ResourceLocker's template, whose index 0 is the first source, work in a rule.
//!
//! Indexes can be computed, and dot can be ranged over or passed on. So the template is not
//! rewritten: it is put in a block whose dot, and `$`, is the list without the target.

use inlay_budget::Budget;
use inlay_policy::parse_template;

const OPENING: &str =
    "{{- block \"resource-locker\" (rest .) }}{{/* index 0 is the first source */}}\n";
const CLOSING: &str = "{{ end }}";

/// The template is known to parse.
pub fn without_the_target(template: &str) -> String {
    if !template.contains("{{") {
        return template.to_owned();
    }
    // A definition cannot stand inside a block.
    let (mut body, mut definitions) = (template.to_owned(), String::new());
    while let Some((before, definition, after)) = first_definition(&body) {
        definitions.push_str(definition);
        body = format!("{before}{}{after}", stand_in(definition));
    }
    format!("{OPENING}{body}{CLOSING}{definitions}")
}

fn parses(text: &str) -> bool {
    parse_template(text, &Budget::new()).is_ok()
}

/// Splits the template around its first `define`. The parser is used to skip a `define` in a string
/// or a comment, and to find the matching `end`.
fn first_definition(template: &str) -> Option<(&str, &str, &str)> {
    template.match_indices("{{").find_map(|(start, _)| {
        let (before, rest) = template.split_at_checked(start)?;
        let action = rest
            .strip_prefix("{{")?
            .trim_start_matches('-')
            .trim_start();
        if !action.starts_with("define") || !parses(before) {
            return None;
        }
        let mut ends = rest
            .match_indices("}}")
            .filter_map(|(end, _)| rest.split_at_checked(end + 2));
        let (definition, after) = ends.find(|(definition, _)| parses(definition))?;
        Some((before, definition, after))
    })
}

/// A comment that trims the text around it as the definition did.
fn stand_in(definition: &str) -> String {
    let left = if definition.starts_with("{{-") {
        "- "
    } else {
        ""
    };
    let right = if definition.ends_with("-}}") {
        " -"
    } else {
        ""
    };
    format!("{{{{{left}/* defined below */{right}}}}}")
}
