# Benchmarks. ARGS goes to the program: `make bench ARGS=machineset` runs the rows with that in
# their name, and ARGS=--help lists the options. INLAY_MODULE=FILE measures another build.

INLAY_MODULE ?= policy.wasm
BASELINES := "$(CARGO_TARGET_DIR)/$(WASM_TARGET)/release/examples"
BENCH := "$(CARGO_TARGET_DIR)/measure/inlay-bench" --module $(INLAY_MODULE)

GO_LIBRARIES ?= /usr/share/gocode
GO_PACKAGES := golang-github-masterminds-sprig-dev golang-github-evanphx-json-patch-dev golang-k8s-sigs-yaml-dev
GO_BENCH := "$(CARGO_TARGET_DIR)/bench-go"

.PHONY: baselines bench bench-cli bench-go bench-program soak

bench: $(INLAY_MODULE) baselines bench-program ## Time the module beside two baseline modules, and on its costliest inputs
	$(BENCH) measure --baselines $(BASELINES) $(ARGS)

bench-cli: ## Time the command at two sizes, and beside the kyverno that is on PATH
	cargo build --locked --release -p inlay-cli
	python3 -B bench/cli.py "$(CARGO_TARGET_DIR)/release/inlay" $(shell command -v kyverno)

bench-go: ## Time admission natively, beside a Go program that takes patch-operator's steps
	$(call require,go,go)
	@CGO_ENABLED=0 GO111MODULE=off GOPATH=$(GO_LIBRARIES) go build -o $(GO_BENCH) ./bench/go || { \
		echo "Debian has the Go libraries: apt-get install $(GO_PACKAGES)" >&2; exit 1; }
	cargo run --locked --release -p inlay-bench-native -- $(GO_BENCH)

soak: $(INLAY_MODULE) bench-program ## Send 20,000 good, broken and runaway requests through the module
	$(BENCH) soak $(ARGS)

bench-program:
	cargo build $(WORKSPACE) --profile measure --bin inlay-bench

baselines: wasm-target
	cargo build --locked --release --target $(WASM_TARGET) -p inlay-baselines --examples
