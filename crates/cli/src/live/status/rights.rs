//! Whether the policy server may make the reads that the policies need.

use std::collections::BTreeSet;

use anyhow::Result;
use inlay_kubernetes::Reference;
use inlay_tools::install::{Account, named_reads};
use inlay_tools::objects::fields::Fields;
use inlay_tools::output::format::counted;
use inlay_tools::policy::Policy;

use super::objects::Survey;
use super::screen::Section;
use super::{Installed, manifest, server_name};

const CURE: &str = "give inlay manifest every manifest that has a patch, and apply what it writes";

/// `namespace` is Kubewarden's namespace, if the webhooks show it.
pub async fn check(
    installed: &Installed,
    survey: &Survey,
    given: Option<&Account>,
    namespace: Option<String>,
    section: &mut Section,
) -> Result<()> {
    let mut needed = BTreeSet::new();
    for (position, policy) in installed.policies.iter().enumerate() {
        let account = match given {
            Some(account) => account.to_string(),
            None => account_of(installed, policy, namespace.as_deref()).await?,
        };
        let mut reads = survey.reads.get(&position).cloned().unwrap_or_default();
        reads.extend(named_reads(policy));
        reads.retain(|read| read.fault().is_none());
        check_granted_kinds(policy, &reads, section);
        for read in reads {
            // Kubewarden keeps a list fresh with a watch.
            let watch = read.is_list().then_some("watch");
            let verbs = [read.verb()].into_iter().chain(watch);
            needed.extend(verbs.map(|verb| (account.clone(), read.clone(), verb)));
        }
        if policy.settings.annotations.enabled {
            let reviews = Reference::new("authorization.k8s.io/v1", "SubjectAccessReview", "", "");
            needed.insert((account, reviews, "create"));
        }
    }
    let accounts = BTreeSet::from_iter(needed.iter().map(|(account, ..)| account));
    for account in &accounts {
        let user = format!("system:serviceaccount:{}", account.replace('/', ":"));
        let own_group = format!(
            "system:serviceaccounts:{}",
            account.split('/').next().unwrap_or_default()
        );
        let groups =
            ["system:authenticated", "system:serviceaccounts", &own_group].map(str::to_owned);
        let (mut missing, mut count) = (Vec::new(), 0);
        for (_, read, verb) in needed.iter().filter(|it| it.0 == **account) {
            count += 1;
            if let Some(kind) = installed.resource(read)
                && !kind
                    .allows(&installed.client, (&user, &groups), verb, read)
                    .await?
            {
                missing.push(format!("{verb} {read}"));
            }
        }
        match missing.is_empty() {
            true => section.tell(format!("{account} has the {} in use", counted(count, "right"))),
            false => section.find_in(
                missing,
                format!("the policy server's account, {account}, may not"),
                format!("{CURE}\nif the server has another account, give both commands --service-account"),
            ),
        }
    }
    if accounts.is_empty() {
        section.tell("the policies read nothing");
    }
    Ok(())
}

fn check_granted_kinds(policy: &Policy, reads: &BTreeSet<Reference>, section: &mut Section) {
    let granted = manifest(policy).items("/spec/contextAwareResources");
    let kinds = BTreeSet::from_iter(reads.iter().map(Reference::group_version_kind));
    let missing = kinds
        .iter()
        .filter(|kind| !granted.iter().any(|it| it.kind() == **kind));
    let missing = Vec::from_iter(missing.map(|it| format!("{} {}", it.api_version(), it.kind)));
    if !missing.is_empty() {
        let message = format!("the contextAwareResources of policy {} lack", policy.name());
        section.find_in(missing, message, CURE);
    }
}

/// The PolicyServer's account. With no such object, the one that `inlay manifest` bound.
async fn account_of(
    installed: &Installed,
    policy: &Policy,
    namespace: Option<&str>,
) -> Result<String> {
    let namespace = namespace.unwrap_or("kubewarden");
    let server = Reference::new(
        "policies.kubewarden.io/v1",
        "PolicyServer",
        "",
        server_name(policy),
    );
    if let Some(kind) = installed.resource(&server) {
        let server = kind.get_json(&installed.client, &server).await?;
        return Ok(match server.text("/spec/serviceAccountName") {
            "" => format!("{namespace}/default"),
            name => format!("{namespace}/{name}"),
        });
    }
    let install = manifest(policy).text("/metadata/labels/app.kubernetes.io~1part-of");
    for kind in ["ClusterRoleBinding", "RoleBinding"] {
        let kind = installed.built_in("rbac.authorization.k8s.io/v1", kind)?;
        let bindings = kind.list_json(&installed.client).await?;
        if let Some(found) = bindings
            .iter()
            .find(|it| it.name() == format!("{install}-reader"))
        {
            return Ok(["/subjects/0/namespace", "/subjects/0/name"]
                .map(|it| found.text(it))
                .join("/"));
        }
    }
    Ok(format!("{namespace}/policy-server"))
}
