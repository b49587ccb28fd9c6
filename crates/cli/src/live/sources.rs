//! A live cluster as the policy would read it, for commands that simulate admission of its objects.

use std::thread;

use inlay_cluster::{Discovery, FailedRequest, Live};
use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use inlay_tools::input::Document;
use inlay_tools::objects::fields::Fields;
use inlay_tools::policy::Policy;
use inlay_tools::simulate::{Authorizer, Simulator, User};

/// Whoever makes an object's next write. No rule excludes this name by chance.
const ANY_WRITER: &str = "inlay-any-writer";

/// Reads as the kubeconfig's user, and asks the cluster about shares.
pub struct Sources<'a> {
    pub live: &'a mut Live,
    /// Rights that are given in files, beside the cluster's.
    pub granted: Option<&'a Authorizer>,
}

/// The named user, or else one who may read all that is shared.
pub fn writer(user: Option<&str>, groups: &[String]) -> User {
    User::new(Some(user.unwrap_or(ANY_WRITER)), groups)
}

/// A simulator that knows the cluster's kinds.
pub fn simulator(
    policies: Vec<Policy>,
    namespace: &str,
    inputs: &[Document],
    discovery: &Discovery,
) -> Simulator {
    let mut simulator = Simulator::new(policies, Some(namespace.to_owned()), inputs, []);
    // A generated value must not differ between two admissions that are compared.
    simulator.seed = Some(0);
    for each in discovery.preferred() {
        let kinds = &mut simulator.kinds;
        kinds.learn(
            each.group(),
            each.kind(),
            each.plural(),
            each.is_namespaced(),
        );
    }
    simulator
}

/// The rights that the roles and bindings among `documents` give.
pub fn granted_by(documents: &[Document], simulator: &Simulator) -> Authorizer {
    let rbac = documents.iter().filter(|it| is_rbac(&it.value.reference()));
    Authorizer::of_cluster(rbac.cloned().collect(), simulator)
}

pub fn is_rbac(object: &Reference) -> bool {
    object.group() == "rbac.authorization.k8s.io"
}

impl Sources<'_> {
    /// What the kubeconfig's user could not find out since the last call. The policy may be able to.
    pub fn take_failures(&mut self) -> Vec<String> {
        let failed = self.live.take_failed_requests().into_iter();
        // A name may have been made from a Secret, and the API server's words repeat it.
        let described = failed.map(|request| match request {
            FailedRequest::CrdForbidden(crd) => format!("you may not read {crd}"),
            FailedRequest::Read(read, error) if error.is_forbidden() => {
                format!(
                    "you may not {} the {} that it reads",
                    read.verb(),
                    read.kind
                )
            }
            FailedRequest::Read(read, error) => match error.code() {
                Some(code) => format!(
                    "cannot read a {}: the API server answered {code}",
                    read.kind
                ),
                None => format!("cannot read a {}: {error}", read.kind),
            },
            FailedRequest::Review(kind, error) => format!("cannot make a {kind}: {error}"),
        });
        let mut described = Vec::from_iter(described);
        described.dedup();
        described
    }

    /// Uses a new thread, since [`Live`] blocks on its own runtime, which an async thread may not.
    fn ask<T: Send>(
        &mut self,
        question: impl FnOnce(&mut Live) -> Result<T, ClusterError> + Send,
    ) -> Result<T, ClusterError> {
        let live = &mut *self.live;
        let answer = thread::scope(|scope| scope.spawn(|| question(live)).join());
        answer.unwrap_or_else(|_| Err(ClusterError::Failed("the read was cut short".into())))
    }
}

impl Cluster for Sources<'_> {
    fn get(&mut self, object: &Reference) -> Result<String, ClusterError> {
        self.ask(|live| live.get(object))
    }

    fn list(&mut self, objects: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        self.ask(|live| live.list(objects, extent))
    }

    fn can_i(&mut self, review: &AccessReview<'_>) -> Result<bool, ClusterError> {
        let is_granted = self.granted.is_some_and(|granted| granted.allows(review));
        match is_granted || review.user == ANY_WRITER {
            true => Ok(true),
            false => self.ask(|live| live.can_i(review)),
        }
    }
}
