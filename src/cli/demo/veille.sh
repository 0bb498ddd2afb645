#!/bin/sh
# A scripted brain: whatever its mission says, it checks the links in notes/. The pauses are there to be watched.
set -eu
[ -z "${OPENCOMB_TASK:-}" ] || exec sed -n 's/^> \(Wrote .*\)/\1/p'
command -v curl > /dev/null || { echo "This bee needs curl; install it on the host." >&2; exit 1; }
echo "I am a script, not a model. Checking the links in notes/."
: > LINKS.md
for link in $(grep -ohE 'https?://[^ ]+' notes/*.md); do
    sleep 1
    code=$(curl --silent --output /dev/null --write-out '%{http_code}' --max-time 10 "$link" || true)
    case $code in
        200) outcome="works" ;;
        000) outcome="is out of my reach" ;;
        *) outcome="is broken ($code)" ;;
    esac
    echo "$link $outcome" | tee -a LINKS.md
done
echo "Wrote LINKS.md: $(grep -cv ' works$' LINKS.md) of $(grep -c . LINKS.md) links need a look."
