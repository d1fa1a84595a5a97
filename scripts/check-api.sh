#!/usr/bin/env bash
# Fails if anything that the last release exported is gone or changed.
# With the argument "record", it takes the present API as the released one.
set -euo pipefail
cd "$(dirname "$0")/.."
released=testdata/released.api.gz
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
apidiff() { go run golang.org/x/exp/cmd/apidiff -m "$@"; }

if [ "${1:-}" = record ]; then
	GOFLAGS=-trimpath apidiff -w "$scratch/api" "$module"
	gzip -9nc "$scratch/api" >$released
	exit
fi
gzip -dc $released >"$scratch/api"
# apidiff lists the changes, and succeeds whatever they are.
apidiff -incompatible "$scratch/api" "$module" >"$scratch/changes" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
# The version of generated code is no name of the API, and is meant to change.
sed -i '\|backend/kernelrt.Version: value changed|d' "$scratch/changes"
if [ -s "$scratch/changes" ]; then
	cat "$scratch/changes" >&2
	exit 1
fi
echo "the released API is intact"
