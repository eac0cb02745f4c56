#!/usr/bin/env bash
# usage: tests/install.sh PYTHON...
# Installs the last commit from a wheel and from git, and runs the README's commands outside the clone.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/data" .
sed -n 's/^\$ //p' "$root/README.md" > example.sh

git clone --quiet "$root" clone
"$root/.venv/bin/pip" wheel --quiet --no-deps --wheel-dir wheels ./clone
rm -rf clone

for python in "$@"; do
    "$python" -m venv --clear env
    for source in wheels/*.whl "git+file://$root"; do
        env/bin/pip install --quiet "$source"
        PATH="$work/env/bin:$PATH" bash -e example.sh > printed 2> said || { cat said; exit 1; }
        grep -q '^Adelie,0.999669$' printed
        grep -q '173 of 178 rows' printed
        env/bin/mrclassify nb-train data/penguins.csv --target species -q --stock --num-cores 1 | cmp - model.json
        env/bin/pip uninstall --quiet --yes mrclassify
        echo "ok: $(env/bin/python --version), $source"
    done
done
