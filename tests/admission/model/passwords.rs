//! Random histories of a Secret with a generated password, which changes only when asked to.

use data_encoding::BASE64;
use fastrand::Rng;
use serde_json::{Value, json};

use super::server::{self, content};
use crate::harness::*;

const INLAY: &str = "system:serviceaccount:inlay:controller";
const HISTORIES: u64 = 40;
const STEPS: u32 = 40;

/// One commit of the Secret's manifest.
#[derive(Clone, Copy, Default)]
struct Commit {
    version: u8,
    length: u8,
    regenerate: u32,
}

struct History {
    is_by_rule: bool,
    /// The length in the rule, which is not rolled back with a manifest.
    length: u8,
    stored: Value,
    seconds: u32,
}

impl History {
    fn template(length: u8) -> String {
        format!(
            "stringData: {{password: {{{{ randAlphaNum {} }}}} }}",
            20 + length
        )
    }

    fn manifest(&self, commit: Commit) -> Value {
        let secret = object("v1", "Secret", json!({"data": {"user": "YXBw"}}));
        let mut secret = secret.with("metadata.labels.version", commit.version.to_string());
        if commit.regenerate > 0 {
            secret = secret.annotated(REGENERATE, &commit.regenerate.to_string());
        }
        match self.is_by_rule {
            true => secret,
            false => secret
                .patched_by(&Self::template(commit.length))
                .annotated(TYPE, "defaults"),
        }
    }

    fn write(&mut self, user: &str, sent: &Value) {
        let mut settings = json!({"controller": {"serviceAccount": "inlay/controller"}});
        if self.is_by_rule {
            settings["rules"] = json!([{
                "name": "password", "follow": true, "defaults": Self::template(self.length),
                "targetObjectRef": {"apiVersion": "v1", "kind": "Secret"},
            }]);
        }
        let mut world = World::default().with_settings(&settings.to_string());
        let answer = match self.stored.is_null() {
            true => world.create(user, sent),
            false => world.update(user, &self.stored, sent),
        };
        self.stored = answer.object();
    }

    fn update(&mut self, user: &str, sent: &Value) {
        self.write(
            user,
            &server::update(&self.stored, sent, user, self.seconds),
        );
    }

    fn apply(&mut self, method: u8, commit: Commit) {
        let (manifest, stored) = (self.manifest(commit), &self.stored);
        match method {
            0 => self.write(
                TENANT,
                &server::apply_server_side(stored, &manifest, "gitops", self.seconds),
            ),
            1 => self.update(TENANT, &server::apply_client_side(stored, &manifest)),
            _ => self.update(TENANT, &manifest),
        }
    }

    fn password(&self) -> String {
        let encoded = self.stored["data"]["password"].as_str().unwrap();
        String::from_utf8(BASE64.decode(encoded.as_bytes()).unwrap()).unwrap()
    }
}

#[test]
fn a_generated_password_lasts_as_long_as_its_secret() {
    for seed in 0..HISTORIES {
        let mut rng = Rng::with_seed(seed);
        let mut history = History {
            is_by_rule: seed % 2 == 0,
            length: 0,
            stored: Value::Null,
            seconds: 0,
        };
        let mut commits = vec![Commit::default()];
        history.apply(rng.u8(..3), commits[0]);
        let mut password = history.password();
        assert_eq!(password.len(), 20);
        for step in 1..STEPS {
            history.seconds = step;
            let (last, method, action) = (*commits.last().unwrap(), rng.u8(..3), rng.u8(..8));
            match action {
                0 | 1 => {
                    history.length = rng.u8(..3);
                    commits.push(Commit {
                        version: rng.u8(..),
                        length: history.length,
                        ..last
                    });
                    history.apply(method, *commits.last().unwrap());
                    let first = content(&history.stored);
                    history.apply(method, *commits.last().unwrap());
                    assert_eq!(
                        content(&history.stored),
                        first,
                        "seed {seed}, step {step}: drift"
                    );
                }
                // A rollback brings earlier values of the annotation with it.
                2 => history.apply(method, *rng.choice(&commits).unwrap()),
                3 => {
                    let backup = std::mem::take(&mut history.stored);
                    history.update(ADMIN, &backup);
                }
                4 => history.update(INLAY, &history.stored.clone()),
                5 => {
                    password = format!("by-hand-{step}");
                    let encoded = BASE64.encode(password.as_bytes());
                    history.update(COLLEAGUE, &history.stored.with("data.password", encoded));
                }
                6 => history.update(
                    COLLEAGUE,
                    &history.stored.with("data", json!({"user": "YXBw"})),
                ),
                _ => {
                    commits.push(Commit {
                        regenerate: step,
                        ..last
                    });
                    history.apply(method, *commits.last().unwrap());
                    assert_ne!(
                        history.password(),
                        password,
                        "seed {seed}, step {step}: not regenerated"
                    );
                    password = history.password();
                }
            }
            assert_eq!(
                history.password(),
                password,
                "seed {seed}, step {step}, action {action}"
            );
            let receipts = history.stored["metadata"].to_string();
            assert!(
                !receipts.contains(&password)
                    && !receipts.contains(&BASE64.encode(password.as_bytes()))
            );
        }
    }
}
