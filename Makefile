# `make help` lists the targets: each is the `##` comment on its rule.

CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR

WASM_TARGET := wasm32-wasip1
BUILT_MODULE := "$(CARGO_TARGET_DIR)/$(WASM_TARGET)/release/inlay_policy.wasm"
TESTHOST := "$(CARGO_TARGET_DIR)/debug/inlay-testhost"
MANIFESTS := Cargo.toml fuzz/Cargo.toml
# Cargo resolves features for the packages that a command selects. Every check selects them all, so
# that the checks share one build of each dependency.
WORKSPACE := --locked --workspace
# The command without its cluster client, which is most of its build.
OFFLINE_INLAY := cargo run --locked -p inlay-cli --no-default-features --
DEMO := examples/machineset
# Kubewarden's own tool if it is installed. Without it, the test host stands in.
KWCTL ?= $(shell command -v kwctl)

# $(call require,PROGRAMS,PACKAGES) stops, saying where to get them, unless PROGRAMS are on PATH.
require = @for program in $(1); do command -v $$program >/dev/null || { \
	echo "$$program is not on PATH. conda-forge has all that '$@' needs:"; \
	echo "  micromamba create -y -p ~/inlay-tools -c conda-forge $(2)"; \
	echo "  export PATH=~/inlay-tools/bin:\$$PATH"; exit 1; } >&2; done

.DEFAULT_GOAL := policy.wasm
.DELETE_ON_ERROR:
.PHONY: clean cluster-tests demo demo-wasm e2e-tests fmt help lint programs test testhost wasm-target

# Cargo knows best what is stale, so it always runs; the copy keeps its date if nothing changed.
# Built as a cdylib alone, since beside an rlib it would get no link-time optimisation.
policy.wasm: wasm-target ## Build the module
	cargo rustc --locked --release --target $(WASM_TARGET) -p inlay-policy --lib --crate-type cdylib
	@cmp -s $(BUILT_MODULE) $@ || cp $(BUILT_MODULE) $@

annotated-policy.wasm: policy.wasm metadata.yml README.md | $(if $(KWCTL),,testhost) ## Build the module to publish
	$(or $(KWCTL),$(TESTHOST)) annotate -m metadata.yml -u README.md -o $@ policy.wasm

demo: ## Fill a MachineSet's placeholders with the inlay command, and show the changed lines
	$(OFFLINE_INLAY) preview $(DEMO)/machineset.yaml --cluster $(DEMO)/infrastructure.yaml \
		--settings $(DEMO)/settings.yaml --output diff

demo-wasm: policy.wasm testhost ## Do the same with the module under wasmtime, and show its host calls
	@$(TESTHOST) demo --object $(DEMO)/machineset.yaml --cluster $(DEMO)/infrastructure.yaml \
		--settings-path $(DEMO)/settings.yaml policy.wasm

test: policy.wasm ## Test the crates, and the module under wasmtime
	cargo test $(WORKSPACE)

e2e-tests: annotated-policy.wasm $(if $(KWCTL),,testhost) ## Test the annotated module under kwctl, or else the test host
	$(call require,bats jq,bats-core jq)
	bats e2e.bats

cluster-tests: programs annotated-policy.wasm ## Test the module as the webhook of a throw-away API server
	$(call require,bats etcd helm jq kube-apiserver kube-controller-manager kubectl kustomize openssl python3,bats-core etcd jq kubernetes-client kubernetes-helm kubernetes-server kustomize openssl python)
	bats --print-output-on-failure cluster-tests
	bats --print-output-on-failure --setup-suite-file cluster-tests/setup_suite.bash cluster-tests/upgrade

lint: wasm-target ## Check formatting, and run clippy natively and for wasm
	for manifest in $(MANIFESTS); do cargo fmt --all --check --manifest-path $$manifest || exit; done
	cargo clippy $(WORKSPACE) --all-targets -- -D warnings
	cargo clippy --locked --target $(WASM_TARGET) -p inlay-policy -p inlay-baselines --lib --examples -- -D warnings
	cargo clippy --locked --manifest-path fuzz/Cargo.toml --no-default-features -- -D warnings

fmt: ## Format the code
	for manifest in $(MANIFESTS); do cargo fmt --all --manifest-path $$manifest || exit; done

clean: ## Remove all that was built
	cargo clean
	rm -f policy.wasm annotated-policy.wasm

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][^ ]*:.*## / { printf "  %-24s%s\n", $$1, $$2 }' $(MAKEFILE_LIST)

programs:
	cargo build $(WORKSPACE) --bins --tests

testhost:
	cargo build $(WORKSPACE) --bin inlay-testhost

wasm-target:
	@test -d "$$(rustc --print target-libdir --target $(WASM_TARGET))" \
		|| rustup target add $(WASM_TARGET)

-include make/*.mk
