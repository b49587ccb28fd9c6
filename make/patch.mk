# Targets that hold crates/patch against Kubernetes' own programs, which must be on PATH:
#   micromamba install -c conda-forge etcd kubernetes-server kubernetes-client

.PHONY: schema-table apply-cases strategic-differential json-patch-tests

schema-table: ## Regenerate the table of built-in kinds from the kube-apiserver on PATH
	KUBE_APISERVER_FLAGS='--runtime-config=api/all=true --feature-gates=AllAlpha=true,AllBeta=true' \
		scripts/control-plane.sh python3 -B crates/patch/tools/schema_table.py crates/patch/src/schema/table.rs

apply-cases: ## Record the server-side apply cases again from the kube-apiserver on PATH
	scripts/control-plane.sh python3 -B crates/patch/tools/apply_cases.py test_data/cases/apply.jsonl

strategic-differential: ## Compare fresh strategic merge cases with kubectl (SEED=n repeats a run)
	cargo test $(WORKSPACE) --test patch -- --ignored --nocapture kubectl_differential

json-patch-tests: ## Run the public RFC 6902 suite from the checkout that JSON_PATCH_TESTS names
	JSON_PATCH_TESTS='$(abspath $(JSON_PATCH_TESTS))' \
		cargo test $(WORKSPACE) --test patch -- --ignored public_suite
