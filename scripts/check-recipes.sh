#!/usr/bin/env bash
# Runs the recipes of docs/recipes.md on scratch copies, and lints all Python.
#
#   scripts/check-recipes.sh target/release/foreword
#
# Needs Python 3.11, rustc and a package index; its environment is kept in target/recipes-venv. With
# FOREWORD_REAL_DATA set, it also reads the real lm-evaluation-harness logs in that folder.
set -euo pipefail

if (($# != 1)); then
  echo "usage: $0 PATH_TO_FOREWORD" >&2
  exit 2
fi
binary=$(realpath "$1")
real_data=${FOREWORD_REAL_DATA:+$(realpath "$FOREWORD_REAL_DATA")}
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# expect CODES ARGUMENT...: runs foreword, whose exit code must be one of the digits in CODES.
expect() {
  local codes=$1 code=0
  shift
  "$binary" --json "$@" >"$scratch/out.json" 2>"$scratch/out.txt" || code=$?
  if [[ $codes != *$code* ]]; then
    cat "$scratch/out.txt" >&2
    echo "foreword $* exited $code, not one of [$codes]" >&2
    exit 1
  fi
}

# holds EXPRESSION: a Python expression about `out`, the JSON that foreword last printed.
holds() {
  if ! python3 -c "import json, sys; out = json.load(sys.stdin); sys.exit(not ($1))" <"$scratch/out.json"; then
    cat "$scratch/out.txt" >&2
    echo "false: $1" >&2
    exit 1
  fi
}

# Enters a fresh copy of a recipe, without what an earlier run by hand left in it.
enter() {
  cd "$(mktemp -d -p "$scratch")"
  tar -C "$root/examples/$1" --exclude={results,logs,bin,.foreword} -c . | tar -x
}

prepare_python() {
  cd "$root"
  local venv=$root/target/recipes-venv
  python3 -m venv "$venv"
  PATH=$venv/bin:$PATH
  pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 \
    -r examples/gym-policies/requirements.txt -r examples/llm-logs/requirements.txt
  ruff check --no-cache examples benches
  ruff format --no-cache --check examples/*/*.py benches/*.py benches/*/*.py
  mypy examples/*/*.py
  mypy benches/*.py benches/*/*.py
}

gym_policies() {
  enter gym-policies
  expect 0 check
  expect 0 run prereg/pendulum.toml
  holds 'out["evidence"] == "fresh" and out["units"]["analysed"] < out["units"]["planned"]'
  expect 0 audit
  echo "# edited" >>worker.py
  expect 4 run prereg/pendulum.toml
}

inspect_logs() {
  enter llm-logs
  expect 0 check prereg/inspect.toml
  expect 0 freeze prereg/inspect.toml
  expect 6 run prereg/inspect.toml
  python3 mock_eval.py
  expect 0 run prereg/inspect.toml
  holds 'out["evidence"] == "external" and out["estimates"]["gain"]["n"] == 80'
  local accuracy='import json, sys
print(json.load(sys.stdin)["results"]["scores"][0]["metrics"]["accuracy"]["value"])'
  local base tuned
  base=$(cat logs/inspect/base/*.json | python3 -c "$accuracy")
  tuned=$(cat logs/inspect/tuned/*.json | python3 -c "$accuracy")
  holds "abs(out['estimates']['gain']['value'] - ($tuned - $base)) < 1e-9"
  expect 0 audit
}

# harness_log ARM FIRST LAST: under strict matching, the arm gets questions FIRST to LAST right.
harness_log() {
  mkdir -p "logs/lm-eval/$1/org__$1"
  local row='{"doc_id": %d, "doc": {"question": "?"}, "resps": [["a"]], "filter": "%s", '
  row+='"metrics": ["exact_match"], "doc_hash": "d%d", "target_hash": "t%d", "exact_match": %d.0}\n'
  for id in {0..1318}; do
    printf "$row" "$id" strict-match "$id" "$id" $((id >= $2 && id <= $3))
    printf "$row" "$id" flexible-extract "$id" "$id" 1
  done >"logs/lm-eval/$1/org__$1/samples_gsm8k_2025-01-01T00-00-00.000000.jsonl"
}

harness_logs() {
  enter llm-logs
  harness_log base 0 699
  harness_log tuned 60 839
  expect 0 run prereg/lm-eval.toml
  holds 'out["evidence"] == "retrospective"'
  holds '[out["estimates"]["gain"][key] for key in ("n", "wins", "losses")] == [1319, 140, 60]'
  expect 0 audit
}

real_harness_logs() {
  enter llm-logs
  mkdir logs
  cp -r --no-preserve=mode "$real_data/lm-eval" logs/
  # Three questions cannot give a bound, but they can be described.
  expect 2 run prereg/lm-eval.toml
  sed -i 's/^pass = .*/&\nprimary = false/' prereg/lm-eval.toml
  expect 0 run prereg/lm-eval.toml
  holds '[out["estimates"]["gain"][key] for key in ("n", "wins", "losses")] == [3, 0, 1]'
  expect 0 audit
}

speed_gate() {
  enter speed-gate
  mkdir bin
  rustc --edition 2024 -O -o bin/base "$root/examples/drop7/main.rs"
  rustc --edition 2024 -C opt-level=s -o bin/head "$root/examples/drop7/main.rs"
  expect 0 check
  # A pass, a fail, no answer and a refusal all depend on timing, so any will do.
  expect 0134 run prereg/speed.toml --results "$scratch/gate"
  expect 0 audit "$scratch/gate/speed"
  test ! -e results
}

for step in prepare_python gym_policies inspect_logs harness_logs ${real_data:+real_harness_logs} speed_gate; do
  "$step"
  echo "ok: $step"
done
