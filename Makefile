# One setting for every build, so that the product and the sandbox's programs share Go's cache.
export CGO_ENABLED := 0

GOLANGCI_LINT_VERSION := v2.15.0
CONTROLLER_GEN_VERSION := v0.21.0
KWOK_VERSION := v0.8.0

GOLANGCI_LINT := bin/tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
CONTROLLER_GEN := bin/tools/controller-gen-$(CONTROLLER_GEN_VERSION)/controller-gen
KWOK := bin/tools/kwok-$(KWOK_VERSION)/kwok
FUZZTIME ?= 30s
BENCH ?= .
# The linter runs all of go vet's checks, so the tests need not run some of them again.
TEST := go test -count=1 -vet=off
RACE := CGO_ENABLED=1 $(TEST) -race -timeout 20m
GENERATED := api config templates docs/reference internal/pool/autoscaling internal/drivers/example/api

VERSION ?= v0.1.0
# No image is published, so the default leads nowhere.
REGISTRY ?= nodeyard.invalid
ARCHS ?= amd64 arm64
ONLY ?= manifests manager sandbox
DIST ?= dist

.DEFAULT_GOAL := help
.PHONY: help build assets demo demo-picture release publish lint-workflows test test-sandbox test-packages test-e2e test-release test-guest test-server test-model test-faults test-race test-quick bench fuzz lint vet generate check-generated

help: ## Show these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/nodeyard
	@echo "Building bin/nodeyard (the first build takes a few minutes)"
	@go build -o bin/nodeyard ./cmd/nodeyard

assets: build ## Build the programs that the sandbox runs
	@bin/nodeyard sandbox assets --kubemark >/dev/null

demo: build ## Start the sandbox, and create one cluster on all four back ends
	@bin/nodeyard demo

demo-picture: build ## Record the demo, and redraw the README's picture
	go run ./hack/demopicture -nodeyard bin/nodeyard -out docs/demo.svg

release: ## Write manifests, binaries, images and the sandbox's programs to DIST: see docs/install/release.md
	go run ./hack/release -version '$(VERSION)' -registry '$(REGISTRY)' -archs '$(ARCHS)' -only '$(ONLY)' -out '$(DIST)' $(if $(PUSH),-push)

# The tag's name never passes through make or a shell. Without a REGISTRY, the images go to the owner's on GitHub.
publish: ## Build the tag in GITHUB_REF_NAME, push its images, and release it on GitHub: see docs/install/publish.md
	go run ./hack/release -publish -registry '$(filter-out nodeyard.invalid,$(REGISTRY))' -archs '$(ARCHS)' -only '$(ONLY)' -out '$(DIST)'

# The sandbox's tests mostly wait, so the others run beside them.
test: ## Run all tests but the long scenarios: test-sandbox and test-packages
	@$(MAKE) --no-print-directory -j 2 test-sandbox test-packages

test-sandbox: assets ## Run the short tests in a sandbox
	$(TEST) -timeout 30m ./test/sandbox

test-packages: assets ## Run the tests of all other packages
	@packages=$$(go list ./...) && $(TEST) -timeout 30m $$(echo "$$packages" | grep -v '/test/sandbox$$')
	@[ -n "$$NODEYARD_REFERENCE_DATA" ] || echo "The tests against vendors' files were skipped: see docs/develop/testing.md."

test-e2e: assets ## Run the long scenarios in a sandbox
	NODEYARD_E2E=1 $(TEST) -timeout 120m -run '^TestLong' -v ./test/sandbox
	@[ -n "$$NODEYARD_REFERENCE_DATA" ] || echo "The tests against vendors' files were skipped: see docs/develop/testing.md."

test-release: ## Build two releases, and install, upgrade and run them as a user would
	$(MAKE) release DIST=bin/release/first VERSION=v0.1.0 ONLY='manifests manager sandbox'
	$(MAKE) release DIST=bin/release/next VERSION=v0.1.1 ONLY='manifests manager' ARCHS="$$(go env GOARCH)"
	NODEYARD_RELEASES='$(CURDIR)/bin/release' $(TEST) -timeout 60m -run '^TestRelease' -v ./test/sandbox

test-guest: build ## Boot real guests under QEMU; the first run builds their image, and needs root
	hack/guest-image.sh bin/guest "$$(bin/nodeyard sandbox assets)"
	NODEYARD_GUEST_IMAGE='$(CURDIR)/bin/guest' $(TEST) -timeout 90m -run '^TestRealGuest' -v ./test/sandbox

test-server: ## Test a driver against your own server, within one pool: see docs/develop/testing.md
	$(if $(and $(BACKEND),$(POOL)),,$(error This makes and destroys real machines. Give BACKEND and POOL, as docs/develop/testing.md says))
	$(TEST) -timeout 0 -run '^TestYourServer$$' -v ./test/server -backend '$(BACKEND)' -pool '$(POOL)' -credentials '$(if $(CREDENTIALS),$(shell realpath -m -- $(CREDENTIALS)))'

test-model: ## Check the lifecycle's rules in every state of a small world, and that each safeguard would be missed
	$(TEST) -timeout 60m -v ./internal/lifecycle/model ./internal/lifecycle/image ./internal/lifecycle/reuse -full

test-faults: ## Play 10,000 random schedules of faults, and check that each safeguard would be missed
	$(TEST) -timeout 120m -v ./test/faults -schedules 10000 -sabotage

test-race: ## Run the race detector on the code that shares memory between goroutines
	$(RACE) ./internal/driver/... ./internal/drivers/... ./internal/sandbox/sim/... ./internal/sandbox/guest ./internal/sandbox/network ./internal/sandbox/podrunner
	$(RACE) ./test/faults -run 'Campaign$$' -schedules 16
	$(RACE) ./test/lifecycle ./test/pools -run 'ACrowdOf|AtRestNothingIsWrittenAndOnePoll|OfTwoPools|AnUnreachableClusterLoses'

fuzz: ## Fuzz each parser for FUZZTIME
	@grep -ro --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		echo "$$name in $${file%/*}"; go test -run NONE -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "./$${file%/*}" || exit; \
	done

bench: build $(KWOK) ## Run the benchmarks that match BENCH, and write their figures into docs/develop
	go mod download sigs.k8s.io/kwok@$(KWOK_VERSION)
	$(if $(PROFILES),mkdir -p '$(PROFILES)')
	$(TEST) -timeout 4h -v ./test/bench -bench '$(BENCH)' -benchtime 1x -results '$(CURDIR)/docs/develop/performance.json' \
		-nodeyard '$(CURDIR)/bin/nodeyard' -kwok '$(CURDIR)/$(KWOK)' -kwok-source "$$(go env GOMODCACHE)/sigs.k8s.io/kwok@$(KWOK_VERSION)" -profiles '$(abspath $(PROFILES))'
	go test -count=1 ./test/bench/report -update

test-quick: ## Run the tests that need no sandbox
	go test -short ./...

lint: $(GOLANGCI_LINT) ## Run the linter on all code, with go vet's checks
	$(GOLANGCI_LINT) run

lint-workflows: ## Check .github/workflows with the actionlint on PATH, which .ci/run installs
	actionlint .github/workflows/*.yaml

vet: ## Run only go vet, which is quicker than the linter
	go vet ./...

generate: $(CONTROLLER_GEN) ## Regenerate deep copies, CRDs, RBAC, templates and the generated pages of docs/reference
	rm -f config/crd/*.yaml
	$(CONTROLLER_GEN) object crd rbac:roleName=nodeyard-manager paths=./api/... paths=./internal/manager/... \
		output:crd:dir=config/crd output:rbac:dir=config/rbac
	$(CONTROLLER_GEN) object paths=./internal/pool/autoscaling paths=./internal/drivers/example/api
	go run ./hack/crdversions config/crd/*.yaml
	go run ./hack/templates templates docs/reference/class-variables.md
	rm -rf docs/reference/api
	go run ./hack/apidocs docs/reference
	go run ./hack/clidocs docs/reference

check-generated: ## Fail if generated files or go.mod are out of date
	@before=$$(find $(GENERATED) -type f | sort | xargs sha256sum); \
	$(MAKE) --no-print-directory generate || exit; \
	if [ "$$before" != "$$(find $(GENERATED) -type f | sort | xargs sha256sum)" ]; then \
		echo "Generated files were out of date. They have been rewritten: commit them." >&2; exit 1; \
	fi
	go mod tidy -diff

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(CONTROLLER_GEN):
	GOBIN=$(abspath $(@D)) go install sigs.k8s.io/controller-tools/cmd/controller-gen@$(CONTROLLER_GEN_VERSION)

$(KWOK):
	GOBIN=$(abspath $(@D)) go install sigs.k8s.io/kwok/cmd/kwok@$(KWOK_VERSION)
