# The steps of a release. The workflow runs them in this order, and `release-tests` rehearses them.

DIST ?= $(CARGO_TARGET_DIR)/dist
VERSION := $(call annotation,version)
# The release is published only if each of these has its command, and each Linux one its layer.
PLATFORMS ?= x86_64-unknown-linux-gnu aarch64-unknown-linux-gnu x86_64-apple-darwin aarch64-apple-darwin
ARCHITECTURES := $(subst x86_64,amd64,$(subst aarch64,arm64,$(patsubst %-unknown-linux-gnu,%,$(filter %-linux-gnu,$(PLATFORMS)))))

.PHONY: release-check release-command release-files release-module release-publish release-tests

release-check: ## Check that TAG, the chart and the crates have the module's version, and that it has a home
	$(if $(findstring example.com/,$(OCI_URL)),$(error $(OCI_URL) is only an example: run make set-oci-url OCI_URL=HOST/PATH))
	$(if $(filter v$(VERSION),$(TAG)),,$(error the tag is '$(TAG)', but metadata.yml gives v$(VERSION)))
	@grep -qx 'version: $(VERSION)' chart/Chart.yaml && grep -qx 'module: $(IMAGE)' chart/values.yaml \
		&& grep -qx 'version = "$(VERSION)"' Cargo.toml \
		|| { echo 'chart/Chart.yaml, chart/values.yaml and Cargo.toml must have the version $(VERSION)' >&2; exit 1; }

release-command: $(CONTROLLER) ## Put this platform's command into DIST, and on Linux the controller's layer
	"$(CONTROLLER)" test examples
	mkdir -p "$(DIST)/files" "$(DIST)/layers"
	tar -czf "$(DIST)/files/inlay-v$(VERSION)-$$(rustc --print host-tuple).tar.gz" LICENSE -C "$(dir $(CONTROLLER))" inlay
	$(if $(filter Linux,$(shell uname)),scripts/image-layer.sh "$(CONTROLLER)" >"$(DIST)/layers/$(HOST_ARCHITECTURE).tar")

release-module: annotated-policy.wasm ## Put the module into DIST
	mkdir -p "$(DIST)/files"
	cp annotated-policy.wasm "$(DIST)/files/policy.wasm"

release-files: ## Add the chart, the image and the checksums to DIST, if all else is there
	$(call require,helm jq,kubernetes-helm jq)
	cd "$(DIST)" && ls files/policy.wasm $(PLATFORMS:%=files/inlay-v$(VERSION)-%.tar.gz) $(ARCHITECTURES:%=layers/%.tar)
	cp settings.schema.json "$(DIST)/files"
	helm package chart --destination "$(DIST)/files"
	scripts/image.sh "$(DIST)/image" $(ARCHITECTURES:%="$(DIST)/layers/%.tar")
	cd "$(DIST)/files" && sha256sum -- policy.wasm settings.schema.json *.tar.gz *.tgz >SHA256SUMS

release-publish: release-check release-files ## Push and sign what is in DIST, and make the GitHub release
	$(call require,cosign gh oras,cosign gh oras)
	scripts/publish.sh "$(DIST)" '$(IMAGE)' '$(CONTROLLER_IMAGE)'

release-tests: programs annotated-policy.wasm ## Rehearse a release against a registry on loopback
	$(call require,bats cosign helm jq oras python3,bats-core cosign jq kubernetes-helm oras python)
	@command -v docker-registry >/dev/null || { echo "'$@' needs Debian's package docker-registry" >&2; exit 1; }
	bats --print-output-on-failure tests/release.bats
