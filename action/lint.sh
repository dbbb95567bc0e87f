#!/usr/bin/env bash
# Runs actionlint on the workflows, on those in docs/maintainers.md, and through them on action.yml.
# `make lint-workflows` installs actionlint and runs this.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git init -q "$copy"
cp -R .github action.yml "$copy"
mkdir -p "$copy/.github/workflows"
awk -v folder="$copy/.github/workflows" '
    /^```/ { file = $0 == "```yaml" ? folder "/docs-line-" NR ".yml" : ""; next }
    file { sub("OWNER/gputriage@[A-Z]+", "./"); print > file }
    file { found = 1 }
    END { exit !found }
' docs/maintainers.md
cd "$copy"
actionlint
