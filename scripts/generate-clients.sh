#!/usr/bin/env bash
# Generates a Python and a TypeScript client from openapi/openapi.json into the folder given.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export PATH="$root/.venv/bin:$PATH"
mkdir -p "$1/python" "$1/typescript"
cd "$1"

openapi-python-client generate --path "$root/openapi/openapi.json" --meta none \
  --config "$root/openapi/python.yaml" --output-path python/sluice_api --overwrite --fail-on-warning

cp "$root"/openapi/typescript/{package.json,package-lock.json,index.ts} typescript
cd typescript
npm ci --silent --no-audit --no-fund --prefer-offline
# Without this flag, a request field that has a default would be required.
npx openapi-typescript "$root/openapi/openapi.json" --default-non-nullable=false -o api.d.ts
