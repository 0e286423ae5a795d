#!/usr/bin/env bash
# Sign in with a person's help, over REST alone. Usage: with_curl.sh URL
set -euo pipefail

api() { curl --silent --show-error --fail-with-body -H "Authorization: Bearer $HANDOVER_TOKEN" "$HANDOVER_URL/api/v1$1" "${@:2}"; }

api /spaces -d '{"name": "portal"}' >/dev/null
api /spaces/portal/tools/navigate -d "{\"url\": \"$1\"}" >/dev/null
api /spaces/portal/hand-off -d '{"instruction": "Please sign in", "reason": "auth"}' >/dev/null
while api "/spaces/portal/control?wait=50" | grep -q '"status": "pending"'; do :; done
api /spaces/portal/tools/snapshot -X POST
api /spaces/portal/complete -X POST >/dev/null
