#!/usr/bin/env bash
# Installs the command and builds an importing program outside the checkout, from
# a module zip and from a git URL. It takes HEAD, and uses no CUDA toolkit.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
module=github.com/lockstep/lockstep
version=v0.0.1
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
(cd "$repo" && go mod download)
others="file://$(go env GOMODCACHE)/cache/download,$(go env GOPROXY)"
cd "$scratch"

git init -q --bare origin.git
git -C origin.git fetch -q --update-shallow "$repo" HEAD:refs/heads/main
git -C origin.git tag $version main
mkdir -p "proxy/$module/@v"
zip=$scratch/proxy/$module/@v/$version
git -C origin.git archive --prefix="$module@$version/" -o "$zip.zip" main
git -C origin.git show main:go.mod >"$zip.mod"
echo "{\"Version\": \"$version\"}" >"$zip.info"
echo $version >"proxy/$module/@v/list"

check() {
	export GOMODCACHE=$scratch/$1/cache GOBIN=$scratch/$1/bin GOFLAGS=-trimpath GONOSUMDB='*'
	mkdir -p "$1/program"
	cd "$1/program"
	go install "$module/cmd/lockstep@$version"
	"$GOBIN/lockstep" version | grep -F $version
	"$GOBIN/lockstep" conform --run torch/recorded | grep -F ' 0 failed'

	cat >main.go <<GO
package main

import (
	"fmt"

	"$module/philox"
)

func main() { fmt.Printf("%08x\n", philox.New(0, 0, 0).Uint32()) }
GO
	go mod init program
	go get "$module/philox@$version"
	[ "$(CGO_ENABLED=0 go run .)" = 6627e8d5 ]
	if CGO_ENABLED=1 go list -deps . | grep -E 'gonum|cobra|pflag|progressbar|runtime/cgo'; then exit 1; fi
	echo "$1: the command installs, and a program that imports philox needs no cgo, plotting or command-line library"
}

(GOPROXY="file://$scratch/proxy,$others" check zip)
(GOPROXY=$others GONOPROXY=$module GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$scratch/origin.git.insteadOf" GIT_CONFIG_VALUE_0="https://$module" check git)
