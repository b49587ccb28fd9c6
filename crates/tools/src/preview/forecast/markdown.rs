//! A plan as a comment on a pull request.

use super::report::Forecast;
use crate::output::format::{counted, printable};

/// GitHub takes a comment of 65,536 characters.
const LONGEST_COMMENT: usize = 60_000;

impl Forecast {
    /// The counts come first. What a comment has no room for is left out, the least urgent first.
    pub fn to_markdown(&self) -> String {
        let mut text = format!("### Inlay's plan\n\n{}.\n\n", self.summary());
        for (index, row) in self.table().iter().enumerate() {
            text += &format!("| {} |\n", row.join(" | "));
            if index == 0 {
                text += &format!("|{}\n", " --- |".repeat(row.len()));
            }
        }
        let consequences = self.consequences();
        for (index, (object, consequence)) in consequences.iter().enumerate() {
            let lines = consequence.messages.iter().flat_map(|it| it.lines());
            let body = String::from_iter(lines.map(|line| format!("# {line}\n")));
            let details = format!(
                "\n<details><summary><code>{}</code> {}</summary>\n\n{}\n</details>\n",
                escaped(&object.to_string()),
                escaped(&consequence.to_string()),
                fenced(&(body + &consequence.diff)),
            );
            if text.len() + details.len() > LONGEST_COMMENT {
                let rest = counted(consequences.len() - index, "more effect");
                text += &format!("\nThere is no room for {rest}. `-o json` lists them all.\n");
                break;
            }
            text += &details;
        }
        printable(&text)
    }
}

fn escaped(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    text.replace('\n', " ")
}

/// Uses a fence longer than any in the text, which comes from an object and may be a tenant's.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}diff\n{text}{fence}\n")
}

#[cfg(test)]
mod tests {
    use inlay_kubernetes::Reference;

    use super::*;
    use crate::preview::forecast::{Consequence, Effect};

    #[test]
    fn a_long_plan_fits_a_comment_and_keeps_its_refusals_and_its_counts() {
        let mut forecast = Forecast::default();
        for index in 0..2000 {
            let effect = [Effect::ChangesNow, Effect::Refused][index / 1999];
            let name = Reference::new("v1", "ConfigMap", "shop", &format!("app-{index}"));
            let consequence = Consequence::new(effect, Vec::new(), vec!["``` <b>".into()]);
            forecast.objects.insert(name, vec![consequence]);
        }
        let text = forecast.to_markdown();
        assert!(text.len() < 65_536 && text.contains("There is no room for"));
        assert!(text.contains("| shop | 1 | 1999 |"));
        assert!(
            text.contains(
                "app-1999</code> would be refused</summary>\n\n````diff\n# ``` <b>\n````"
            )
        );
    }
}
