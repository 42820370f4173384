# .ci/tools installs the linter and the end-to-end tests' programs here.
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/klogspan/tools
export PATH := $(TOOLS)/bin:$(PATH)

# The modules under e2e/tools only pin other projects' programs.
MODULES := $(dir $(wildcard ./go.mod */go.mod))
# Extra flags for go test, as in: make e2e TESTFLAGS='-race -run Jaeger'
TESTFLAGS :=

.PHONY: build test lint lint-web e2e tools otelcol bench

build:
	CGO_ENABLED=0 go build -trimpath -o bin/klogspan ./cmd/klogspan

test:
	go test $(TESTFLAGS) ./...
	cd collector && go test $(TESTFLAGS) ./...

lint:
	@! git ls-files '*.go' | xargs gofmt -l | sed 's/^/needs gofmt: /' | grep .
	for module in $(MODULES); do (cd $$module && golangci-lint run --allow-parallel-runners ./...) || exit; done

# The report page's types, style and unit tests, and that its committed bundle is built from its source.
lint-web:
	cd internal/output/report/web && npm ci --no-audit --no-fund && npm run check

# The first run builds Jaeger, which takes several minutes. -count=1 is needed
# because go test does not know that these tests depend on the binary.
e2e:
	cd e2e && go test -count=1 -timeout 30m $(TESTFLAGS) ./...

# About twenty minutes, on a machine that is doing nothing else.
.PHONY: bench-follow
bench-follow:
	cd e2e && go test -run '^$$' -bench '^BenchmarkFollow' -benchtime 1x -timeout 1h $(TESTFLAGS) .

tools:
	.ci/tools $(TOOLS)

# The plain manifest is the chart's output. make e2e checks that it is current.
.PHONY: manifest
MANIFEST := deploy/kubernetes/daemonset.yaml
manifest:
	helm template klogspan deploy/helm/klogspan --namespace kube-system \
		--set endpoint=http://otel-collector.observability:4317 >$(MANIFEST).tmp
	{ echo '# Made from deploy/helm/klogspan by make manifest. In a copy, set the image and'; \
	  echo '# the endpoint, then: kubectl apply -f daemonset.yaml'; \
	  grep -v -e '^---' -e '^# Source:' $(MANIFEST).tmp; } >$(MANIFEST)
	rm $(MANIFEST).tmp

# A Collector with the connector: bin/otelcol/otelcol-klogspan. The first build takes several minutes.
otelcol:
	mkdir -p bin
	go tool -modfile=e2e/tools/otelcol/go.mod builder --config collector/builder.yaml

# Flags go in BENCHFLAGS, as in: make bench BENCHFLAGS='-rows busy,audit -scale 0.1'
bench: build otelcol
	go run ./bench $(BENCHFLAGS)

.PHONY: api record-release completions fuzz
api:
	api/check

record-release: api
	api/check record
	go test ./cmd/klogspan -run TestContract -record

completions:
	mkdir -p bin/completions
	for shell in bash zsh fish; do go run ./cmd/klogspan completion $$shell >bin/completions/klogspan.$$shell || exit; done

# Left to itself, a slow target spends its whole minute shrinking one input.
FUZZTIME := 1m
fuzz:
	git grep -o '^func Fuzz\w*' -- '*_test.go' | while IFS=: read -r file name; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "^$${name#func }$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x || exit; \
	done
