# make                build bin/crossview
# make demo           train and match on synthetic heads; needs no data
# make test           run the tests
# make install        install the command and its shell completions under PREFIX
# make dist           build release archives and their checksums in dist/
# make bench          run benchmarks through benchstat; BASE=FILE compares with an earlier run
# make accuracy       compare the methods on the data in CROSSVIEW_DATA; ARGS=-h lists the options
# make compare        time crossview against PyTorch and faiss; ARGS=-h lists the options
# make lint           check the Go, Python and shell code
# make fuzz           run each fuzz target for FUZZTIME
# make test-emulated  test the AVX-512 assembly on a CPU that lacks it
#
# PACKAGES narrows test, bench and fuzz. TAGS= leaves OpenBLAS out, and installs nothing.

SHELL := /usr/bin/env bash -euo pipefail

PACKAGES ?= ./...
BENCH ?= .
COUNT ?= 6
FUZZTIME ?= 30s
EMULATED ?= ./kernels ./blas
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

# Worked out on first use and then kept, since it may install OpenBLAS.
TAGS = $(eval TAGS := $(shell .ci/openblas-tag))$(TAGS)

BENCHSTAT := golang.org/x/perf/cmd/benchstat@v0.0.0-20260908200009-22c9c6c9d4da
PYTHON_FILES = $(shell find . -name '*.py' -not -path './.*')

.PHONY: build demo test test-emulated install completions dist bench accuracy compare lint fuzz clean

build:
	go build -tags '$(TAGS)' -o bin/crossview ./cmd/crossview

demo: build
	bin/crossview demo

test:
	go test -tags '$(TAGS)' $(PACKAGES)
	@CROSSVIEW_DATA= go test -tags '$(TAGS)' -v ./face/onnx | \
		awk '/^(---|===)/ {show = 0} !told && sub(/.*skipping the ONNX path:/, "The ONNX tests were skipped:") {show = told = 1} show'

test-emulated:
	for package in $(EMULATED); do .ci/emulate-avx512 $$package -test.short; done

completions:
	mkdir -p bin/completions
	go run ./cmd/crossview completion bash >bin/completions/crossview.bash
	go run ./cmd/crossview completion zsh >bin/completions/_crossview
	go run ./cmd/crossview completion fish >bin/completions/crossview.fish

install: build completions
	install -d '$(DESTDIR)$(PREFIX)'/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
	install -m 755 bin/crossview '$(DESTDIR)$(PREFIX)/bin'
	install -m 644 bin/completions/crossview.bash '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/crossview'
	install -m 644 bin/completions/_crossview '$(DESTDIR)$(PREFIX)/share/zsh/site-functions'
	install -m 644 bin/completions/crossview.fish '$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d'

dist: completions
	.ci/dist linux/amd64 linux/arm64 darwin/arm64

# OpenBLAS is left to pick its own kernels, as it does for the peers.
bench:
	mkdir -p bin
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE \
		go test -tags '$(TAGS)' -p 1 -timeout 0 -run '^$$' -bench '$(value BENCH)' -count $(COUNT) $(PACKAGES) | tee bin/bench.new
	go run $(BENCHSTAT) $(if $(BASE),'before=$(BASE)') after=bin/bench.new
	mv bin/bench.new bin/bench.txt

accuracy:
	@env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE go run -tags '$(TAGS)' ./internal/cmd/accuracy $(ARGS)

compare:
	@go run ./internal/cmd/peers -tags '$(TAGS)' $(ARGS)

lint:
	@if gofmt -l . | grep .; then echo 'These files need gofmt.' >&2; exit 1; fi
	go vet -tags '$(TAGS)' ./...
	golangci-lint run --build-tags '$(TAGS)'
	ruff check --no-cache $(PYTHON_FILES)
	mypy --cache-dir /dev/null --disallow-untyped-defs --ignore-missing-imports $(PYTHON_FILES)
	shellcheck .ci/* testdata/reference/{peer,python}

# go test fuzzes one target at a time, and lists a package's targets before its name.
fuzz:
	go test -list '^Fuzz' $(PACKAGES) | \
		awk '/^Fuzz/ {targets[n++] = $$1} /^ok/ {for (i = 0; i < n; i++) print $$2, targets[i]; n = 0}' | \
		while read -r package target; do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "$$package"; \
		done

clean:
	rm -rf bin dist
