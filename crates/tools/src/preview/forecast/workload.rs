//! An object with a pod template, and what its controller makes from that.

use inlay_kubernetes::{GroupVersionKind, POD_CONTROLLERS};
use serde_json::{Value, json};

use crate::input::embedded::{controller_of, instance};
use crate::objects::fields::{Fields, map_under};
use crate::policy::Policy;
use crate::simulate::User;

const USUAL_PLACE: &str = "/spec/template";

/// An object with a pod template.
pub struct Workload<'a> {
    object: &'a Value,
    /// The JSON pointer to the template.
    pub pointer: String,
}

impl<'a> Workload<'a> {
    /// Whether objects of the kind are known to have a pod template.
    pub fn is_kind<'p>(
        kind: &GroupVersionKind,
        policies: impl IntoIterator<Item = &'p Policy>,
    ) -> bool {
        let mut policies = policies.into_iter();
        policies.any(|it| it.settings.pod_template_of(kind).is_some())
    }

    /// The object as a workload, if the settings or its shape say that it is one.
    pub fn of<'p>(
        object: &'a Value,
        policies: impl IntoIterator<Item = &'p Policy>,
    ) -> Option<Self> {
        let (kind, mut policies) = (object.kind(), policies.into_iter());
        let stated = policies.find_map(|it| it.settings.pod_template_of(&kind));
        let pointer = stated.unwrap_or_else(|| USUAL_PLACE.to_owned());
        object.pointer(&format!("{pointer}/spec/containers"))?;
        Some(Self { object, pointer })
    }

    /// Whether a write that makes it `after` replaces its running Pods.
    pub fn rolls_out_to(&self, after: &Value) -> bool {
        let keeps_pods = [
            ("apps", "ReplicaSet"),
            ("", "ReplicationController"),
            ("batch", "Job"),
            ("batch", "CronJob"),
        ];
        self.is_changed_in(after)
            && !keeps_pods.iter().any(|(group, kind)| after.is(group, kind))
            && after.text("/spec/updateStrategy/type") != "OnDelete"
    }

    /// Whether `after` has another pod template.
    pub fn is_changed_in(&self, after: &Value) -> bool {
        self.object.pointer(&self.pointer) != after.pointer(&self.pointer)
    }

    /// Whether more Pods are to come from it, and no other workload stands for those.
    pub fn makes_pods(&self) -> bool {
        let object = self.object;
        let owners = object.items("/metadata/ownerReferences");
        let owner = owners
            .iter()
            .find(|it| it.get("controller") == Some(&json!(true)));
        let is_old_revision =
            owner.is_some() && object.pointer("/spec/replicas") == Some(&json!(0));
        let has_ended = object.items("/status/conditions").iter().any(|it| {
            matches!(it.text("/type"), "Complete" | "Failed") && it.text("/status") == "True"
        });
        let is_done = is_old_revision
            || (has_ended && object.is("batch", "Job"))
            || object.pointer("/metadata/deletionTimestamp").is_some();
        !is_done && owner.is_none_or(|it| !matches!(it.text("/kind"), "Deployment" | "CronJob"))
    }

    /// Who creates what is made from it.
    pub fn controller(&self) -> User {
        let account = controller_of(self.object);
        let name = format!("system:serviceaccount:kube-system:{account}");
        User::new(Some(&name), &[])
    }

    /// A CronJob's next Job.
    pub fn next_job(&self) -> Option<Value> {
        let template = self.object.pointer("/spec/jobTemplate")?.as_object()?;
        let mut job = instance(template, "batch/v1", "Job", self.object);
        set_controller(&mut job, self.object);
        self.object.is("batch", "CronJob").then_some(job)
    }

    /// Its next Pod, and the object that controls that: itself, or the ReplicaSet in between.
    pub fn next_pod(&self) -> Option<(Value, Value)> {
        let object = self.object;
        let template = object.pointer(&self.pointer)?;
        let mut pod = instance(template.as_object()?, "v1", "Pod", object);
        let controls_pods =
            POD_CONTROLLERS.contains(&(object.text("/apiVersion"), object.text("/kind")));
        let owner = match controls_pods {
            true => object.clone(),
            false => json!({
                "apiVersion": "apps/v1", "kind": "ReplicaSet",
                "metadata": {
                    "name": format!("{}-0", object.name()), "namespace": object.namespace(),
                    "labels": template.pointer("/metadata/labels"),
                    "ownerReferences": [reference_to(object)], "uid": uid_of(object),
                },
                "spec": {"selector": object.pointer("/spec/selector"), "template": template},
            }),
        };
        set_controller(&mut pod, &owner);
        let claims = object.items("/spec/volumeClaimTemplates").iter();
        let mut volumes = Vec::from_iter(claims.map(|claim| {
            let name = format!("{}-{}", claim.name(), pod.name());
            json!({"name": claim.name(), "persistentVolumeClaim": {"claimName": name}})
        }));
        if !volumes.is_empty() {
            let claimed = Vec::from_iter(volumes.iter().map(|it| it.text("/name").to_owned()));
            let own = pod.items("/spec/volumes").iter();
            let own = own.filter(|it| !claimed.iter().any(|name| name == it.text("/name")));
            volumes.extend(own.cloned());
            map_under(&mut pod, "spec")?.insert("volumes".into(), volumes.into());
        }
        Some((pod, owner))
    }
}

fn set_controller(object: &mut Value, owner: &Value) {
    if let Some(metadata) = map_under(object, "metadata") {
        metadata.insert("ownerReferences".into(), json!([reference_to(owner)]));
    }
}

fn reference_to(owner: &Value) -> Value {
    json!({
        "apiVersion": owner.text("/apiVersion"), "kind": owner.text("/kind"), "name": owner.name(),
        "uid": uid_of(owner), "controller": true,
    })
}

/// The object's UID. A Job that is yet to be made has none, and borrows its CronJob's.
fn uid_of(object: &Value) -> &str {
    match object.text("/metadata/uid") {
        "" => object.text("/metadata/ownerReferences/0/uid"),
        uid => uid,
    }
}
