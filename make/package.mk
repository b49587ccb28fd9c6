# Targets that publish the module, and that write or check the files which go with it.

annotation = $(shell sed -n 's/^  io\.kubewarden\.policy\.$(1): //p' metadata.yml)
OCI_URL ?= $(call annotation,ociUrl)
IMAGE ?= $(OCI_URL):v$(call annotation,version)
# More flags for kwctl push or oras push, such as those for a registry without TLS.
PUSH_FLAGS ?=
INLAY ?= $(OFFLINE_INLAY)

.PHONY: artifacthub chart-schema deny deploy image lint-workflows push push-tests set-oci-url

image: ## Print the module's OCI reference
	@echo '$(IMAGE)'

set-oci-url: ## Name OCI_URL (HOST/PATH) as the module's home in every file
	git grep -lzF '$(call annotation,ociUrl)' \
		| xargs -0 perl -pi -e 's|\Q$(call annotation,ociUrl)\E|$(OCI_URL)|g'

push: annotated-policy.wasm ## Publish the module as IMAGE, with kwctl or else oras
	$(if $(findstring example.com/,$(IMAGE)),$(error $(IMAGE) is only an example: run make push IMAGE=HOST/PATH:TAG))
	$(if $(KWCTL),,$(call require,oras,oras))
	$(if $(KWCTL),$(KWCTL) push,scripts/oras-push.sh) annotated-policy.wasm '$(IMAGE:registry://%=%)' $(PUSH_FLAGS)

push-tests: annotated-policy.wasm $(if $(KWCTL),,testhost) ## Push to a registry on loopback, pull the module back and run it
	$(call require,bats jq oras python3,bats-core jq oras python)
	@command -v docker-registry >/dev/null || { echo "'$@' needs Debian's package docker-registry" >&2; exit 1; }
	KWCTL='$(KWCTL)' bats --print-output-on-failure tests/push.bats

deploy: ## Write deploy/ again for IMAGE, each file by the command in its heading
	for file in deploy/*.yaml; do \
		manifest=$$($(INLAY) $$(sed -n 's/^# inlay //p' $$file) --module '$(IMAGE)') || exit; \
		heading=$$(sed '/^# inlay /q' $$file); \
		printf '%s\n' "$$heading" "$$manifest" >$$file; \
	done

# $(call section,KEY) prints the entries under that key of metadata.yml, indented for a block.
section = sed -n '/^$(1):/,/^[^ ]/s/^  /    /p' metadata.yml

artifacthub: ## Copy the rules, the kinds and the form into artifacthub-pkg.yml
	{ sed '/^  kubewarden\/rules:/,$$d' artifacthub-pkg.yml; \
		echo '  kubewarden/rules: |'; $(call section,rules); \
		echo '  kubewarden/contextAwareResources: |'; $(call section,contextAwareResources); \
		echo '  kubewarden/questions-ui: |'; sed '/^#/d; s/^/    /' questions-ui.yml; \
	} >artifacthub-pkg.yml.new
	mv artifacthub-pkg.yml.new artifacthub-pkg.yml

chart-schema: ## Write the chart's schema again from settings.schema.json
	jq -f scripts/chart-schema.jq settings.schema.json >chart/values.schema.json

lint-workflows: ## Check the GitHub workflows, and the shell in them
	$(call require,actionlint shellcheck,actionlint shellcheck)
	actionlint
	shellcheck scripts/publish.sh

deny: ## Check the licences and sources of all dependencies
	$(call require,cargo-deny,cargo-deny)
	cargo deny --locked --workspace check licenses sources
