//! Tells a requester when a patch has overruled a value that they have just set.

use inlay_budget::Budget;
use inlay_json::Json;

use super::claims::Claims;
use super::record::is_unrecorded_form_of;
use crate::object::secrecy::Secrets;
use crate::object::{metadata, path};
use crate::problem::Problem;

/// An update whose result differs from what was sent.
pub(crate) struct Overruling<'o> {
    pub stored: &'o Json,
    pub sent: &'o Json,
    pub claims: &'o Claims,
    pub secrets: &'o Secrets,
    pub budget: &'o Budget,
}

impl Overruling<'_> {
    /// A warning about the first of the patch's `changed` fields that the request changed too.
    ///
    /// A manifest's values are meant to be overruled. `last_sent` gives the stored object as it
    /// was before its last run.
    pub fn warning(
        &self,
        changed: &[String],
        last_sent: impl Fn() -> Result<Json, Problem>,
    ) -> Result<Option<Problem>, Problem> {
        let Self {
            stored,
            sent,
            claims,
            budget,
            ..
        } = *self;
        let mut placeholders = None;
        for field in changed {
            let Some(value) = path::find(sent, field, budget)? else {
                continue;
            };
            if path::same_at(field, stored, sent, budget)?
                || claims.has_last_applied(sent, field)?
                || claims.has_applied(sent, field)?
            {
                continue;
            }
            let placeholders = match &placeholders {
                Some(known) => known,
                None => placeholders.insert(last_sent()?),
            };
            let placeholder = path::find(placeholders, field, budget)?;
            if placeholder
                .map(|it| is_unrecorded_form_of(it, value, budget))
                .transpose()?
                == Some(true)
            {
                continue;
            }
            let mut warning = Problem::new(format!(
                "the patch sets {}, so your change there is overruled; change the patch or its source",
                path::shown(self.secrets.shown(field))
            ));
            let managers = metadata::field(stored, "managedFields", budget)?;
            if managers.is_some_and(|it| it.text().contains("\"Apply\"")) {
                warning = warning.followed_by(
                    "your write still takes the field from its manager, so the next server-side \
                     apply that sets it needs --force-conflicts",
                );
            }
            return Ok(Some(warning));
        }
        Ok(None)
    }
}
