# docs/development.md explains each target.
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
STRIPPED = -trimpath -ldflags '-s -w -X main.release=$(VERSION)'

.PHONY: build install test test-kernels test-builds lint kernels ptx check-ptx programs check-api check-abi exhaustive exhaustive-kmath fuzz suite cpu-peer gpu-bundle dist check-dist check-install check-python check-walkthrough slurm

build:
	go build $(STRIPPED) -o build/lockstep ./cmd/lockstep

PREFIX ?= /usr/local
install: build
	scripts/install-library.sh "$(DESTDIR)$(PREFIX)"
	install -D build/lockstep "$(DESTDIR)$(PREFIX)/bin/lockstep"

test:
	go test -v ./...

# The packages whose kernels only tests use. A plain go test generates those itself; a test for another machine takes the overlay.
TEST_KERNELS = $(dir $(shell grep -rl --include=lockstep_gen.go testkernels.Placeholder .))
OVERLAY = -overlay build/testkernels/overlay.json
test-kernels:
	go run ./cmd/internal/gentestkernels build/testkernels $(TEST_KERNELS)

# The other ways in which Go can compile the arithmetic. Any package may have some but the commands and the compiler's driver.
# The random programs are slow to build, so they are run apart, and only where Go fuses.
# The two that take longest come first, so that no core is idle at the end.
LIBRARIES = ./conformance/cases ./reduce $(shell go list ./... | grep -Ev '/cmd/[^/]*$$|/compiler$$|/differential$$|/derive$$')
test-builds: test-kernels
	GOAMD64=v3 go test ./cmd/internal/compiler/differential -first 300 -programs 50
	go test ./cmd/internal/compiler/differential -first 350 -programs 50 -goarch arm64
	GOAMD64=v3 go test $(OVERLAY) $(LIBRARIES)
	CGO_ENABLED=0 go test -tags purego $(OVERLAY) $(LIBRARIES)
	GOARCH=arm64 go test -timeout 40m -exec qemu-aarch64-static $(OVERLAY) $(LIBRARIES)
	GOEXPERIMENT=cgocheck2 go test -race $(OVERLAY) -run 'Contract|Goroutines|EndsAQueue|BehindAQueue|Short|Driver|Batches|Twin|AtOnce|Lowest|InputPhotons' ./backend/... ./conformance/... ./qcerenkov ./event

lint:
	go vet ./...
	GOARCH=arm64 go vet ./...
	golangci-lint run ./...
	ruff check .
	ruff format --check python
	cd python && mypy
	mypy --strict --ignore-missing-imports benchmarks

kernels:
	go generate -run lockstep-gen ./...

ptx:
	go generate ./...

programs:
	go test -v -timeout 0 ./cmd/internal/compiler/differential -programs 20000

check-ptx: test-kernels
	scripts/check-ptx.sh

check-api:
	go run ./cmd/internal/checkapi

check-abi:
	$${NVCC:-nvcc} -std=c++17 -c -o /dev/null backend/cuda/testdata/abi_check.cu

exhaustive:
	LOCKSTEP_REQUIRE_GPU=1 LOCKSTEP_EXHAUSTIVE=1 go test -v -timeout 2h -run TestMathOnAllInputs ./conformance/cases

exhaustive-kmath:
	LOCKSTEP_EXHAUSTIVE=1 go test -v -timeout 0 -run 'AgainstMathBig|Float32' ./kmath

FUZZTIME ?= 20s
fuzz:
	for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep ^Fuzz); do \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done

suite:
	go test -p 1 -timeout 0 -run '^$$' -bench 'GPU|CPU' ./benchmarks/suite ./benchmarks/programs

cpu-peer:
	scripts/cpu-peer.sh

gpu-bundle: test-kernels
	scripts/gpu-bundle.sh

dist:
	scripts/dist.sh $(VERSION)

check-dist: dist
	scripts/check-dist.sh

check-install:
	scripts/check-install.sh

check-python:
	scripts/check-python.sh

check-walkthrough:
	scripts/check-walkthrough.sh

slurm: build
	go build -o build/dose ./examples/dose
	scripts/slurm-test.sh build/lockstep build/dose
