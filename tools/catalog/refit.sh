#!/usr/bin/env bash
# Fits the built-in cards and engines again from their priors, and keeps what the fit predicts.
# Usage: refit.sh PROGRAM DATA whole|quick JUDGEMENT.json
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bash tools/catalog/tables.sh "$2/measurements" "$scratch" >"$scratch/list"
xargs "$1" models/catalog "$3" <"$scratch/list" >"$4"
