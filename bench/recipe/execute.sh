#!/bin/bash
# Runs a command in the executor: yq finds its name, jq writes and reads the JSON, curl posts it.
set -euo pipefail
alias=$(yq -r '.services.executor.networks.inside.aliases[0]' /recipe/compose.yaml)
exec 3>&1
status=$(
  jq -cn '{command: $ARGS.positional}' --args -- "$@" |
    curl -fsS --noproxy '*' --data-binary @- "http://$alias:8080/execute" |
    jq -j '"\(.exitCode)\n", .output' | { read -r code && cat >&3 && echo "$code"; }
)
exit "$status"
