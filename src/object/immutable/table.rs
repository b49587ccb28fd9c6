//! The fields that the API server does not let an update change freely.
//!
//! `cluster-tests/immutable.bats` checks this table against the API server.

use inlay_kubernetes::GroupVersionKind;

use super::conditions::Condition::{self, *};

/// A field, and the conditions that must all hold for it to change. An entry for a nested field
/// overrides its parent's entry. `*` is any list item.
type Field = (&'static str, &'static [Condition]);

const NEVER: &[Condition] = &[Never];
const ALWAYS: &[Condition] = &[];
const ONCE: &[Condition] = &[Unset];
const UNLESS_FLAGGED: &[Condition] = &[WasNot("/immutable", "true")];
const SELECTOR: Field = ("/spec/selector", NEVER);

const BOUND: Condition = Was("/status/phase", "Bound");
const GATED: Condition = Has("/spec/schedulingGates/0");
const UNSTARTED: &[Condition] = &[Was("/spec/suspend", "true"), Lacks("/status/startTime")];
const NO_ADDRESS: Condition = Becomes("/spec/type", "ExternalName");

pub(super) fn fields_of(kind: &GroupVersionKind) -> &'static [Field] {
    let entry = FIELDS.iter().find(|(group, name, _)| kind.is(group, name));
    entry.map_or(&[], |entry| entry.2)
}

/// By group and kind.
#[rustfmt::skip]
const FIELDS: &[(&str, &str, &[Field])] = &[
    ("", "ConfigMap", &[("/binaryData", UNLESS_FLAGGED), ("/data", UNLESS_FLAGGED), ("/immutable", UNLESS_FLAGGED)]),
    ("", "Node", &[("/spec/podCIDR", ONCE), ("/spec/podCIDRs", ONCE), ("/spec/providerID", ONCE)]),
    ("", "PersistentVolume", &[
        ("/spec", NEVER),
        ("/spec/accessModes", ALWAYS),
        ("/spec/capacity", ALWAYS),
        ("/spec/claimRef", ALWAYS),
        ("/spec/csi/controllerExpandSecretRef", ONCE),
        ("/spec/mountOptions", ALWAYS),
        ("/spec/nodeAffinity", ONCE),
        ("/spec/persistentVolumeReclaimPolicy", ALWAYS),
        ("/spec/storageClassName", ALWAYS),
        ("/spec/volumeAttributesClassName", ALWAYS),
    ]),
    ("", "PersistentVolumeClaim", &[
        ("/metadata/annotations/volume.beta.kubernetes.io~1storage-class", NEVER),
        ("/spec", NEVER),
        ("/spec/resources/requests/storage", &[BOUND, Either(&[Grows, Exceeds("/status/capacity/storage")])]),
        ("/spec/storageClassName", ONCE),
        ("/spec/volumeAttributesClassName", &[BOUND]),
        ("/spec/volumeName", ONCE),
    ]),
    ("", "Pod", &[
        ("/spec", NEVER),
        ("/spec/activeDeadlineSeconds", &[Either(&[Unset, Falls])]),
        ("/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution", &[GATED]),
        ("/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution", &[GATED, Narrows]),
        ("/spec/containers/*/image", ALWAYS),
        ("/spec/initContainers/*/image", ALWAYS),
        ("/spec/nodeSelector", &[GATED, OnlyGains("")]),
        ("/spec/schedulingGates", &[OnlyLoses]),
        ("/spec/tolerations", &[OnlyGains("tolerationSeconds")]),
    ]),
    ("", "ResourceQuota", &[("/spec/scopes", NEVER)]),
    ("", "Secret", &[("/data", UNLESS_FLAGGED), ("/immutable", UNLESS_FLAGGED), ("/type", NEVER)]),
    ("", "Service", &[
        ("/spec/clusterIP", &[Either(&[Unset, NO_ADDRESS])]),
        ("/spec/clusterIPs", &[Either(&[Unset, NO_ADDRESS, KeepsFirst])]),
        ("/spec/healthCheckNodePort", &[Either(&[
            Unset, BecomesNot("/spec/type", "LoadBalancer"), BecomesNot("/spec/externalTrafficPolicy", "Local"),
        ])]),
        ("/spec/ipFamilies", &[Either(&[Unset, NO_ADDRESS, KeepsFirst, Was("/spec/clusterIP", "None")])]),
        ("/spec/loadBalancerClass", &[Either(&[
            WasNot("/spec/type", "LoadBalancer"), BecomesNot("/spec/type", "LoadBalancer"),
        ])]),
    ]),
    ("apiextensions.k8s.io", "CustomResourceDefinition", &[
        ("/spec/group", NEVER), ("/spec/names/kind", NEVER), ("/spec/names/plural", NEVER), ("/spec/scope", NEVER),
    ]),
    ("apps", "ControllerRevision", &[("/data", NEVER)]),
    ("apps", "DaemonSet", &[SELECTOR]),
    ("apps", "Deployment", &[SELECTOR]),
    ("apps", "ReplicaSet", &[SELECTOR]),
    ("apps", "StatefulSet", &[
        ("/spec/podManagementPolicy", NEVER), SELECTOR, ("/spec/serviceName", NEVER),
        ("/spec/volumeClaimTemplates", NEVER),
    ]),
    ("batch", "Job", &[
        ("/spec/backoffLimitPerIndex", NEVER),
        ("/spec/completionMode", NEVER),
        ("/spec/completions", &[Was("/spec/completionMode", "Indexed"), Equals("/spec/parallelism")]),
        ("/spec/managedBy", NEVER),
        ("/spec/podFailurePolicy", NEVER),
        SELECTOR,
        ("/spec/successPolicy", NEVER),
        ("/spec/template", NEVER),
        ("/spec/template/metadata/annotations", UNSTARTED),
        ("/spec/template/metadata/labels", UNSTARTED),
        ("/spec/template/spec/affinity/nodeAffinity", UNSTARTED),
        ("/spec/template/spec/nodeSelector", UNSTARTED),
        ("/spec/template/spec/schedulingGates", UNSTARTED),
        ("/spec/template/spec/tolerations", UNSTARTED),
    ]),
    ("certificates.k8s.io", "CertificateSigningRequest", &[("/spec", NEVER)]),
    ("discovery.k8s.io", "EndpointSlice", &[("/addressType", NEVER)]),
    ("networking.k8s.io", "IPAddress", &[("/spec/parentRef", NEVER)]),
    ("networking.k8s.io", "IngressClass", &[("/spec/controller", NEVER)]),
    ("networking.k8s.io", "ServiceCIDR", &[("/spec/cidrs", &[KeepsFirst, Lacks("/spec/cidrs/1")])]),
    ("node.k8s.io", "RuntimeClass", &[("/handler", NEVER)]),
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", &[("/roleRef", NEVER)]),
    ("rbac.authorization.k8s.io", "RoleBinding", &[("/roleRef", NEVER)]),
    ("resource.k8s.io", "ResourceClaim", &[("/spec", NEVER)]),
    ("resource.k8s.io", "ResourceClaimTemplate", &[("/spec", NEVER)]),
    ("resource.k8s.io", "ResourceSlice", &[("/spec/driver", NEVER), ("/spec/nodeName", NEVER), ("/spec/pool/name", NEVER)]),
    ("scheduling.k8s.io", "PriorityClass", &[("/preemptionPolicy", NEVER), ("/value", NEVER)]),
    ("storage.k8s.io", "CSIDriver", &[("/spec/attachRequired", NEVER), ("/spec/volumeLifecycleModes", NEVER)]),
    ("storage.k8s.io", "CSIStorageCapacity", &[("/nodeTopology", NEVER), ("/storageClassName", NEVER)]),
    ("storage.k8s.io", "StorageClass", &[
        ("/parameters", NEVER), ("/provisioner", NEVER), ("/reclaimPolicy", NEVER), ("/volumeBindingMode", NEVER),
    ]),
    ("storage.k8s.io", "VolumeAttachment", &[("/spec", NEVER)]),
    ("storage.k8s.io", "VolumeAttributesClass", &[("/driverName", NEVER), ("/parameters", NEVER)]),
];
