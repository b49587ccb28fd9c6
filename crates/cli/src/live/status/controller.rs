//! Whether a controller is at work, and reaches every annotated object.

use std::collections::BTreeSet;

use anyhow::Result;
use inlay_controller::{Ledger, lease_holder};
use inlay_tools::install::FollowedAnnotations;

use super::Installed;
use super::objects::Survey;
use super::screen::Section;

pub async fn check(installed: &Installed, survey: &Survey, section: &mut Section) -> Result<()> {
    let policies = installed.policies.iter();
    let controlled = Vec::from_iter(
        policies
            .clone()
            .filter(|it| it.settings.controller.is_some()),
    );
    let controllers = controlled.iter().flat_map(|it| &it.settings.controller);
    for namespace in BTreeSet::from_iter(controllers.map(|it| it.account().namespace)) {
        match lease_holder(&installed.client, &namespace).await? {
            Some(holder) => {
                section.tell(format!("{holder} holds the Lease in namespace {namespace}"))
            }
            None => section.find(
                format!(
                    "no replica holds the Lease in namespace {namespace}, so no source is followed"
                ),
                format!("kubectl -n {namespace} logs -l app.kubernetes.io/name=inlay-controller"),
            ),
        }
        let entries = Ledger::new(&installed.client, &namespace).read().await?;
        for failed in entries.holds() {
            let causes = Vec::from_iter(failed.causes.iter().map(String::as_str));
            section.find(
                format!(
                    "{} failed to roll out, so the rest of the change of {} is held",
                    failed.object,
                    causes.join(" or ")
                ),
                "correct the source, or let the change go on with inlay resume",
            );
        }
    }
    let alone = policies.filter(|it| it.settings.controller.is_none());
    let rules = alone
        .flat_map(|it| &it.settings.rules)
        .filter(|rule| rule.follow);
    let rules = Vec::from_iter(rules.map(|rule| rule.name.clone()));
    if !rules.is_empty() {
        let cure = "add controller to the settings, and apply what inlay manifest writes";
        section.find_in(
            rules,
            "these rules have follow, and their policy has no controller",
            cure,
        );
    }
    if controlled.is_empty() {
        section.tell("there is none, so a source's change arrives with its readers' next write");
        return Ok(());
    }
    let followed = FollowedAnnotations::of(&controlled);
    let objects = survey.annotated.iter().map(|each| &each.object);
    let unfollowed = objects.filter(|it| {
        !followed.covers(
            it.resource.group(),
            it.resource.plural(),
            &it.reference.namespace,
        )
    });
    let unfollowed = Vec::from_iter(unfollowed.map(|it| it.reference.to_string()));
    if !unfollowed.is_empty() {
        section.find_in(
            unfollowed,
            "these annotated objects are out of the controller's reach",
            "give inlay manifest their manifests, or add their namespaces to controller.namespaces",
        );
    }
    Ok(())
}
