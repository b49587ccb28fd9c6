//! The pacer with workloads that are written by hand, and a clock that is a number.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use inlay_cluster::rollout::{Causes, Pacer, Phase, Restart, Time, Turn};
use inlay_kubernetes::Reference;
use serde_json::{Value, json};

struct Cluster {
    pacer: Pacer,
    stored: BTreeMap<String, Value>,
    now: Time,
}

fn healthy(kind: &str, name: &str) -> Value {
    json!({
        "kind": kind, "metadata": {"uid": name, "generation": 1},
        "spec": {"replicas": 2, "template": {"spec": {"containers": [{"image": "first"}]}}},
        "status": {"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2},
    })
}

fn with_image(mut object: Value, image: &str) -> Value {
    object["spec"]["template"]["spec"]["containers"][0]["image"] = image.into();
    let generation = object["metadata"]["generation"].as_u64().unwrap();
    object["metadata"]["generation"] = (generation + 1).into();
    object
}

impl Cluster {
    /// Healthy Deployments, and two places.
    fn new() -> Self {
        let names = ["a", "b", "c", "d"].into_iter();
        Self {
            pacer: Pacer::new(NonZeroUsize::new(2).unwrap(), Vec::new()),
            stored: names
                .map(|it| (it.into(), healthy("Deployment", it)))
                .collect(),
            now: 0,
        }
    }

    fn object(&mut self, name: &str) -> &mut Value {
        self.stored.get_mut(name).unwrap()
    }

    fn ask(&mut self, name: &str, cause: &str, image: &str) -> Turn {
        let before = &self.stored[name];
        let restart = Restart::of(before, &with_image(before.clone(), image)).unwrap();
        let object = Reference::new("apps/v1", "Deployment", "shop", name);
        let causes = Causes::from([cause.to_owned()]);
        (self.pacer).admit((&object, "deployments"), &restart, causes, self.now)
    }

    fn write(&mut self, name: &str, cause: &str, image: &str) -> Turn {
        let turn = self.ask(name, cause, image);
        if turn == Turn::Go {
            *self.object(name) = with_image(self.stored[name].clone(), image);
        }
        self.pass(1);
        turn
    }

    fn pass(&mut self, seconds: u64) {
        self.now += seconds;
        for rollout in self.pacer.rollouts().to_vec() {
            let stored = self.stored.get(&rollout.object.name);
            self.pacer.observe(&rollout, stored, self.now);
        }
    }

    fn report(&mut self, name: &str, mut status: Value) {
        status["observedGeneration"] = self.stored[name]["metadata"]["generation"].clone();
        self.object(name)["status"] = status;
        self.pass(1);
    }

    fn succeed(&mut self, name: &str) {
        self.report(name, healthy("Deployment", name)["status"].clone());
    }

    fn fail(&mut self, name: &str, at: &str) {
        let conditions = json!([{"reason": "ProgressDeadlineExceeded", "lastUpdateTime": at}]);
        let status = json!({"replicas": 3, "updatedReplicas": 1, "availableReplicas": 2, "conditions": conditions});
        self.report(name, status);
    }

    /// Both places are taken by workloads that the image `bad` has broken.
    fn held() -> Self {
        let mut cluster = Self::new();
        for name in ["a", "b"] {
            assert_eq!(cluster.write(name, "source", "bad"), Turn::Go);
        }
        ["a", "b"].iter().for_each(|it| cluster.fail(it, "noon"));
        assert_eq!(cluster.write("c", "source", "bad"), Turn::Held);
        cluster
    }
}

#[test]
fn the_next_starts_when_one_has_only_new_pods_that_are_available() {
    let mut cluster = Cluster::new();
    let turns = ["a", "b", "c"].map(|it| cluster.write(it, "source", "new"));
    assert_eq!(turns, [Turn::Go, Turn::Go, Turn::Wait]);
    let with_old_pod = json!({"replicas": 3, "updatedReplicas": 2, "availableReplicas": 2});
    cluster.report("a", with_old_pod);
    assert_eq!(cluster.write("c", "source", "new"), Turn::Wait);
    cluster.succeed("a");
    let turns = ["c", "d"].map(|it| cluster.write(it, "source", "new"));
    assert_eq!(turns, [Turn::Go, Turn::Wait]);
}

#[test]
fn a_failure_holds_its_own_change_though_a_place_is_free() {
    let mut cluster = Cluster::new();
    cluster.write("a", "source", "bad");
    cluster.fail("a", "noon");
    assert_eq!(cluster.write("b", "source", "bad"), Turn::Held);
    assert_eq!(cluster.write("c", "another source", "new"), Turn::Go);
    assert_eq!(cluster.write("c", "source", "bad"), Turn::Held);
}

#[test]
fn a_correction_reaches_the_broken_first_and_the_rest_once_they_recover() {
    let mut cluster = Cluster::held();
    assert_eq!(cluster.write("c", "source", "good"), Turn::Held);
    let turns = ["a", "b", "c"].map(|it| cluster.write(it, "source", "good"));
    assert_eq!(turns, [Turn::Go, Turn::Go, Turn::Wait]);
    // The status still shows the verdict on the rollout before.
    cluster.fail("a", "noon");
    assert_eq!(cluster.write("c", "source", "good"), Turn::Wait);
    cluster.succeed("a");
    assert_eq!(cluster.write("c", "source", "good"), Turn::Go);
    cluster.fail("b", "one o'clock");
    assert_eq!(cluster.write("d", "source", "good"), Turn::Held);
}

#[test]
fn a_hold_outlasts_the_process_and_what_becomes_of_the_broken() {
    let mut cluster = Cluster::held();
    let saved = serde_json::to_string(cluster.pacer.rollouts()).unwrap();
    cluster.pacer = Pacer::new(NonZeroUsize::MAX, serde_json::from_str(&saved).unwrap());
    cluster.stored.remove("a");
    cluster.object("b")["spec"]["replicas"] = 0.into();
    cluster.pass(10_000);
    assert_eq!(cluster.write("c", "source", "bad"), Turn::Held);
    let phases = Vec::from_iter(cluster.pacer.rollouts().iter().map(|it| it.phase));
    assert_eq!(phases, [Phase::Deleted, Phase::Failed]);
}

#[test]
fn one_that_was_unhealthy_takes_no_place_and_holds_nothing() {
    let mut cluster = Cluster::new();
    cluster.object("c")["status"]["availableReplicas"] = 1.into();
    let turns = ["a", "b", "c"].map(|it| cluster.write(it, "source", "new"));
    assert_eq!(turns, [Turn::Go; 3]);
    cluster.fail("c", "noon");
    cluster.succeed("a");
    assert_eq!(cluster.write("d", "source", "new"), Turn::Go);
}

#[test]
fn a_rollout_that_nobody_reports_on_fails_ten_minutes_after_its_last_progress() {
    let mut cluster = Cluster::new();
    cluster.write("a", "source", "new");
    cluster.pass(500);
    cluster.report("a", json!({"updatedReplicas": 1, "availableReplicas": 1}));
    cluster.pass(600);
    assert_eq!(cluster.pacer.rollouts()[0].phase, Phase::Rolling);
    cluster.pass(1);
    assert_eq!(cluster.pacer.rollouts()[0].phase, Phase::Failed);
}

#[test]
fn a_place_is_kept_for_a_write_under_way_and_freed_if_none_comes() {
    let mut cluster = Cluster::new();
    cluster.ask("a", "source", "new");
    cluster.pass(80);
    assert_eq!(cluster.pacer.rollouts().len(), 1);
    cluster.pass(20);
    assert_eq!(cluster.pacer.rollouts(), []);
}

#[test]
fn what_replaces_no_pod_is_no_restart() {
    let restarts = |kind: &str, key: &str, value: Value| {
        let mut before = healthy(kind, "a");
        before["spec"][key] = value;
        Restart::of(&before, &with_image(before.clone(), "new")).is_some()
    };
    let partition = |at: u32| json!({"rollingUpdate": {"partition": at}});
    assert!(restarts("StatefulSet", "updateStrategy", partition(1)));
    assert!(!restarts("StatefulSet", "updateStrategy", partition(2)));
    assert!(!restarts(
        "StatefulSet",
        "updateStrategy",
        json!({"type": "OnDelete"})
    ));
    assert!(!restarts("Deployment", "paused", true.into()));
    assert!(!restarts("Deployment", "replicas", 0.into()));
    assert!(!restarts("ReplicaSet", "replicas", 2.into()));
    let (before, mut after) = (healthy("Deployment", "a"), healthy("Deployment", "a"));
    after["metadata"]["labels"] = json!({"team": "shop"});
    assert!(Restart::of(&before, &after).is_none());
}

#[test]
fn a_daemon_set_is_read_by_its_own_counts() {
    let status = |updated: u32| json!({"observedGeneration": 1, "desiredNumberScheduled": 3, "numberAvailable": 3, "updatedNumberScheduled": updated});
    let mut cluster = Cluster::new();
    *cluster.object("a") = healthy("DaemonSet", "a");
    cluster.object("a")["status"] = status(3);
    cluster.write("a", "source", "new");
    cluster.report("a", status(2));
    assert_eq!(cluster.pacer.rollouts().len(), 1);
    cluster.report("a", status(3));
    assert_eq!(cluster.pacer.rollouts(), []);
}
