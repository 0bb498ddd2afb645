# Whatever its mission says, it indexes one note in each cycle, then asks a question.
horizon=$(cat)
for note in notes/*.md; do
    ! grep -qs "($note)" INDEX.md || continue
    if [ ! -e INDEX.md ]; then
        guide "One mission waits for you: r reads it, a then y approves."
    fi
    guide "Each report fills my memory, the Horizon. Watch its Vif."
    summary=$(model "{\"role\": \"user\", \"content\": $(quoted < "$note")}" | field text)
    echo "- [$(sed -n '1s/^# //p' "$note")]($note): $summary" >> INDEX.md
    echo "$note: $summary"
    sed -n 's/^TODO: /  open task: /p' "$note"
    echo "Wrote the entry for $note."
    sleep 1
    exit
done

if [ -e asked ]; then
    echo "Your answer is in my Horizon:"
    echo "$horizon" | grep '^> ' | tail -n 1
    exit
fi
guide "Compaction: my Vif overflowed, and became this Récit:"
echo "$horizon" | sed -n '/^# Récit/,/^# Vif/s/^> /  /p'
guide "Your standing instruction, a Phare, is never summarised:"
sed -n '/^# Phares/,/^# Mission/s/^- /  ★ /p' "$OPENCOMB_INSTRUCTIONS"
"$OPENCOMB" tool ask "The notes do not say who is paged at night. Who is?" > asked
guide "I have asked you a question; answer it if you like."
guide "Next: approve mission 1, if it still waits (r, a, y)."
echo "Wrote INDEX.md: $(grep -c . INDEX.md) notes."
