#!/bin/sh
# The start of each scripted brain. The pauses are there to be watched.
set -eu

# As a summariser, it keeps the line of each report that says what was done.
[ -z "${OPENCOMB_TASK:-}" ] || exec sed -n 's/^> \(Wrote .*\)/\1/p'

# A line for the visitor.
guide() { echo "» $*"; sleep 2; }

# Standard input, as a JSON string.
quoted() { printf '"'; tr '\t"\\' '   ' | while IFS= read -r line; do printf '%s\\n' "$line"; done; printf '"'; }

# model MESSAGES   Calls the model through the door, with the placeholder key, and prints the reply.
model() {
    curl --silent --show-error --fail --header "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages" \
        --data "{\"max_tokens\": 100, \"system\": $(quoted < "$OPENCOMB_INSTRUCTIONS"), \"messages\": [$1]}"
}

# field NAME   That text field of the reply on standard input.
field() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }

