#!/bin/sh
# Installs foreword from git, from its crate and from its wheel, and checks that each one runs
# `new`, `run` and `audit` outside the checkout. It checks the last commit, not the working tree.
# Needs cargo, git, and python3 with venv.
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' INT TERM HUP

# One target folder and the debug profile, so that the dependencies are built at most once.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$checkout/target}"
case $CARGO_TARGET_DIR in /*) ;; *) CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR ;; esac
export CARGO_INCREMENTAL=0

try() {
    binary=$scratch/$1/bin/foreword
    mkdir "$scratch/$1-project"
    (
        cd "$scratch/$1-project"
        "$binary" new first
        "$binary" run prereg/first.toml
        test -s results/first/verdict.json
        "$binary" audit
    )
    echo "ok: foreword installs from its $1"
}

# A copy of the last commit, on a branch even where CI has checked out a bare hash.
source=$scratch/source
git init --quiet "$source"
git -C "$source" fetch --quiet --update-shallow "$checkout" HEAD
git -C "$source" checkout --quiet -B packaged FETCH_HEAD

cargo install --debug --locked --git "file://$source" --root "$scratch/repository" foreword
try repository

(cd "$source" && cargo package --locked --no-verify)
version=$("$scratch/repository/bin/foreword" --version | cut -d ' ' -f 2)
tar -xzf "$CARGO_TARGET_DIR/package/foreword-$version.crate" -C "$scratch"
crate=$scratch/foreword-$version
# The archive's dates are fixed in the past, and cargo would take an earlier build for this one.
find "$crate" -type f -exec touch {} +
cargo install --debug --locked --path "$crate" --root "$scratch/crate"
try crate

python3 -m venv "$scratch/wheel"
"$scratch/wheel/bin/pip" install --quiet 'maturin>=1.9,<2'
(cd "$source" && "$scratch/wheel/bin/maturin" build --profile dev --out "$scratch/dist")
"$scratch/wheel/bin/pip" install --quiet --no-index "$scratch"/dist/foreword-*.whl
try wheel
