//! Whether the objects that rules create exist, and who made them.

use anyhow::Result;
use inlay_cluster::{Presence, Resource, live_namespaces};
use inlay_tools::output::format::counted;

use super::Installed;
use super::screen::Section;

pub async fn check(installed: &Installed, section: &mut Section) -> Result<()> {
    let (client, install) = (&installed.client, &installed.install);
    let namespaces = live_namespaces(client).await?;
    for (rule, target) in install.creating_rules() {
        let (name, kind) = (&rule.name, target.created_object(""));
        let Some(resource) = Resource::discover(client, &kind).await? else {
            let message = format!(
                "rule \"{name}\" creates a {}, which the cluster does not serve",
                kind.kind
            );
            section.find(
                message,
                "install its CRD, or correct the rule's apiVersion and kind",
            );
            continue;
        };
        let places = resource
            .places_in(client, install, (rule, &target), &namespaces)
            .await?;
        let those = |wanted: Presence| {
            let places = places.iter().filter(move |it| it.presence == wanted);
            Vec::from_iter(places.map(|it| it.object.to_string()))
        };
        let created = counted(those(Presence::Created).len(), "object");
        section.tell(format!("rule \"{name}\" keeps {created}"));
        for object in those(Presence::Foreign) {
            section.tell(format!(
                "somebody else made {object}; rule \"{name}\" patches it, and never deletes it"
            ));
        }
        for object in those(Presence::Kept) {
            section.tell(format!(
                "rule \"{name}\" no longer selects {object}, which only you can delete"
            ));
        }
        for (presence, message) in [
            (Presence::Missing, "has not created these objects"),
            (
                Presence::Unwanted,
                "no longer selects these objects, and they are not deleted",
            ),
        ] {
            let objects = those(presence);
            if !objects.is_empty() {
                let cure = "the namespace's Events and the controller's log say why";
                section.find_in(objects, format!("rule \"{name}\" {message}"), cure);
            }
        }
    }
    Ok(())
}
