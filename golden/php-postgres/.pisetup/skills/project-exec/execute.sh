#!/bin/sh
# Written by pisetup; `pisetup generate` renews it.
#
# Runs a command in the project's own environment as if it were local: input,
# output, signals and exit status all pass through. Status 255 with a message
# means that the command could not be delivered.

client=/pi-shared/pisetup-executor

if [ ! -x "$client" ]; then
  echo "application environment is not configured" >&2
  exit 255
fi
exec "$client" exec -- "$@"
