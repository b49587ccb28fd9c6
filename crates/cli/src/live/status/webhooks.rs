//! Whether each policy has a webhook, as the policy describes it and in the right order.

use anyhow::Result;
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::format::counted;
use serde_json::Value;

use super::screen::Section;
use super::{Installed, manifest};

/// What Kubewarden's releases put before a ClusterAdmissionPolicy's name in the path that is called.
const PREFIXES: [&str; 2] = ["clusterwide-", "kw.cap."];

/// Gives the namespace of the Service that the webhooks call, if they call one.
pub async fn check(installed: &Installed, section: &mut Section) -> Result<Option<String>> {
    let kind = installed.built_in(
        "admissionregistration.k8s.io/v1",
        "MutatingWebhookConfiguration",
    )?;
    let mut configurations = kind.list_json(&installed.client).await?;
    // This is the order in which the API server calls them.
    configurations.sort_by(|one, other| one.name().cmp(other.name()));
    let webhooks = Vec::from_iter(configurations.iter().flat_map(|it| it.items("/webhooks")));
    let (mut namespace, mut last) = (None, None);
    for policy in &installed.policies {
        let (name, wanted) = (policy.name(), manifest(policy));
        let own = webhooks
            .iter()
            .enumerate()
            .filter(|(_, it)| calls(it, name));
        let (position, webhook) = match Vec::from_iter(own).as_slice() {
            [only] => *only,
            [] => {
                section.find(
                    format!("no webhook calls policy {name}, so objects are stored without it"),
                    format!("kubectl describe clusteradmissionpolicy {name}, and read the log of Kubewarden's controller"),
                );
                continue;
            }
            several => {
                let names = several.iter().map(|(_, it)| it.text("/name").to_owned());
                let message = format!("several webhooks call policy {name}, so it runs twice");
                section.find_in(
                    names.collect(),
                    message,
                    "delete the one that an earlier Kubewarden left",
                );
                continue;
            }
        };
        compare(name, wanted, webhook, section);
        if let Some((_, earlier)) = last.replace((position, name)).filter(|it| it.0 > position) {
            section.find(
                format!("policy {name} is called before {earlier}, and must come after it"),
                "have Kubewarden make all of Inlay's webhooks again, so that their names sort alike",
            );
        }
        let service = Some(webhook.text("/clientConfig/service/namespace"));
        namespace = namespace.or(service.filter(|it| !it.is_empty()).map(str::to_owned));
    }
    if section.is_sound() {
        let count = counted(installed.policies.len(), "webhook");
        section.tell(format!(
            "{count}, in order and with the policies' matchConditions"
        ));
    }
    Ok(namespace)
}

fn calls(webhook: &Value, policy: &str) -> bool {
    let targets = ["/clientConfig/service/path", "/clientConfig/url"].map(|it| webhook.text(it));
    let mut ids = targets
        .iter()
        .filter_map(|it| Some(it.rsplit_once("/validate/")?.1));
    ids.any(|id| {
        PREFIXES
            .iter()
            .any(|it| id.strip_prefix(it) == Some(policy))
    })
}

fn compare(name: &str, policy: &Value, webhook: &Value, section: &mut Section) {
    let conditions = policy.items("/spec/matchConditions");
    let mut resources = policy
        .items("/spec/rules")
        .iter()
        .flat_map(|it| it.items("/resources"));
    if conditions != webhook.items("/matchConditions") {
        section.find(
            format!("the webhook of policy {name} lacks the policy's matchConditions"),
            "upgrade Kubewarden, and restart its controller so that it writes the webhook again",
        );
    } else if conditions.is_empty() && resources.any(|it| it == "*" || it == "*/*") {
        section.find(
            format!("policy {name} has no matchConditions, so every write waits for it"),
            "apply what inlay manifest writes, to a Kubewarden whose CRD has matchConditions",
        );
    }
    let requests = |rules: &[Value]| {
        let fields = ["apiGroups", "apiVersions", "resources", "operations"];
        Vec::from_iter(
            rules
                .iter()
                .map(|rule| fields.map(|it| rule.get(it).cloned())),
        )
    };
    if requests(policy.items("/spec/rules")) != requests(webhook.items("/rules")) {
        section.find(
            format!("the webhook of policy {name} is for other requests than the policy"),
            "restart Kubewarden's controller, so that it writes the webhook again",
        );
    }
}
