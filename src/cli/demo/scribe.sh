#!/bin/sh
# A scripted brain: whatever its mission says, it indexes notes/. The pauses are there to be watched.
set -eu
[ -z "${OPENCOMB_TASK:-}" ] || exec sed -n 's/^> \(Wrote .*\)/\1/p'
echo "I am a script, not a model. My Phares:"
sed -n '/^# Phares/,/^# Mission/s/^- /  ★ /p' "$OPENCOMB_INSTRUCTIONS"
echo "I remember $(grep -c '^## ' || true) earlier reports."
echo "# Index" > INDEX.md
for note in notes/*.md; do
    sleep 1
    title=$(sed -n '1s/^# //p' "$note")
    words=$(($(wc -w < "$note")))
    printf '\n## %s (%s words)\n' "$title" "$words" >> INDEX.md
    sed -n 's/^TODO: /- [ ] /p' "$note" >> INDEX.md
    echo "$note: \"$title\", $words words"
    sed -n 's/^TODO: /  open task: /p' "$note"
done
echo "Wrote INDEX.md: $(grep -c '^## ' INDEX.md) notes, $(grep -c '^- ' INDEX.md) open tasks."
