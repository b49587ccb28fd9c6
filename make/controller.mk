# The controller's image and benchmark.

CONTROLLER_IMAGE ?= $(OCI_URL)-controller:v$(call annotation,version)
HOST_ARCHITECTURE := $(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
RELEASE_INLAY := $(CARGO_TARGET_DIR)/release/inlay
# The build of the command that goes into the image, or is measured.
CONTROLLER ?= $(RELEASE_INLAY)
LAYERS := $(CARGO_TARGET_DIR)/layers
# One layer for each platform of the image, named ARCHITECTURE.tar.
CONTROLLER_LAYERS ?= $(LAYERS)/$(HOST_ARCHITECTURE).tar

.PHONY: bench-controller controller-image controller-layer image-tests push-controller $(RELEASE_INLAY)

$(RELEASE_INLAY):
	cargo build --locked --release -p inlay-cli

controller-image: ## Print the OCI reference of the controller's image
	@echo '$(CONTROLLER_IMAGE)'

controller-layer: $(CONTROLLER) ## Pack the command for the controller's image, on Linux
	mkdir -p "$(LAYERS)"
	scripts/image-layer.sh "$(CONTROLLER)" >"$(LAYERS)/$(HOST_ARCHITECTURE).tar"

push-controller: $(if $(filter file,$(origin CONTROLLER_LAYERS)),controller-layer) ## Publish the controller as CONTROLLER_IMAGE
	$(if $(findstring example.com/,$(CONTROLLER_IMAGE)),$(error $(CONTROLLER_IMAGE) is only an example: run make push-controller CONTROLLER_IMAGE=HOST/PATH:TAG))
	$(call require,jq oras,jq oras)
	scripts/image.sh "$(CARGO_TARGET_DIR)/image" $(CONTROLLER_LAYERS)
	oras cp --from-oci-layout "$(CARGO_TARGET_DIR)/image:image" '$(CONTROLLER_IMAGE)' $(PUSH_FLAGS)

image-tests: programs ## Push the controller's image to a registry on loopback, pull it back and run it
	$(call require,bats jq oras python3,bats-core jq oras python)
	@command -v docker-registry >/dev/null || { echo "'$@' needs Debian's package docker-registry" >&2; exit 1; }
	bats --print-output-on-failure tests/image.bats

bench-controller: $(CONTROLLER) annotated-policy.wasm ## Measure the controller on TARGETS objects (10,000), on Linux
	cargo build $(WORKSPACE) --profile measure --bin inlay-testhost
	INLAY="$(CONTROLLER)" MEASURED_TESTHOST="$(CARGO_TARGET_DIR)/measure/inlay-testhost" \
		bats --setup-suite-file cluster-tests/setup_suite.bash bench/controller
