#!/usr/bin/env bash
# Installs the Python package into new environments outside the checkout, from a wheel and from a git URL, and tests each.
# It needs a python with pip, setuptools, numpy, ml_dtypes, safetensors and pytest, which those environments borrow.
set -euo pipefail
cd "$(dirname "$0")/.."
repo=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A repository of the working tree, so that what is not yet committed is tested too.
mkdir "$work/source"
git ls-files -z --cached --others --exclude-standard | tar --null -T - --ignore-failed-read -c | tar -x -C "$work/source"
git -C "$work/source" init -q
git -C "$work/source" add -A
git -C "$work/source" -c user.name=check -c user.email=check@localhost commit -qm check

cd "$work"
python -m pip wheel -q --no-build-isolation --no-deps -w wheels ./source/python
for origin in wheel git; do
	python -m venv --system-site-packages --without-pip "$origin"
done
PATH=/nonexistent wheel/bin/python -m pip install -q --no-index --no-deps wheels/lockstep_gpu-*-py3-none-manylinux_*.whl # with no Go
git/bin/python -m pip install -q --no-build-isolation --no-deps "git+file://$work/source#subdirectory=python"
rm -rf source

for origin in wheel git; do
	echo "the package from $origin:"
	"$origin/bin/python" -B -m pytest -q -rs -p no:cacheprovider "$repo/python/tests"
done
