# shellcheck shell=sh
# It tells its scenes apart by its instructions, and by what its clone already holds.
told() { grep -q "$1" "$OPENCOMB_INSTRUCTIONS"; }
replace() { sed "$2" "$1" > .new && mv .new "$1"; }
commit() { git add --all && git commit --quiet --message "$1"; }

if [ ! -f slug.sh ]; then
    guide "The bees and their model are scripts; all else is real."
    guide "Without a project, I cannot show a check or a merge."
    sed -n 's/^No project: /  /p' "$OPENCOMB_INSTRUCTIONS"
    echo "Wrote nothing."
    sleep 4
elif ! grep -q 'tr -cd' slug.sh; then
    guide "The bees and their model are scripts; all else is real."
    guide "I work on a clone of slug, a project: a small Git repository."
    replace slug.sh "s/^printf.*/& | tr -cd '[:alpha:][:space:]-'/"
    commit "Drop punctuation"
    guide "I will say that the tests pass. The supervisor checks that."
    echo "Wrote the filter. All the tests pass."
elif told 'That check has failed' && ! grep -q alnum slug.sh; then
    guide "The check was red, and its output has come back to me:"
    sed -n 's/^> \(FAILED.*\)/  \1/p' | tail -n 1
    guide "My filter dropped digits too. I mend it, and am checked again."
    replace slug.sh 's/alpha/alnum/'
    commit "Keep digits"
    echo "Wrote the mend."
elif ! grep -q Punctuation README.md; then
    guide "Green. The demo, in your place, then asked for a rework:"
    sed -n '/^The operatrice has read your work/{n;n;s/^/  /p;}' "$OPENCOMB_INSTRUCTIONS"
    printf '\nPunctuation is dropped.\n' >> README.md
    commit "Say that punctuation is dropped"
    guide "Next it merges: the result is checked, then pushed to main."
    echo "Wrote a line in README.md."
elif ! grep -q 'tr -s' slug.sh; then
    guide "Last, my earlier mission is merged, so I start from it:"
    git log --format='  %h %s'
    replace slug.sh 's/^printf.*/& | tr -s -/'
    echo "expect 'Rock & Roll' rock-roll" >> test.sh
    commit "Squeeze dashes"
    guide "This mission is yours to merge, rework or discard: press i."
    guide "The alerts, the question and the refused host are there too."
    guide "? lists the keys. q quits, and removes all of this."
    echo "Wrote the change, and a test in test.sh."
else
    guide "Being a script, I can only note your words in TODO.md."
    sed -n '/^The operatrice has read your work/{n;n;s/^/- /p;}' "$OPENCOMB_INSTRUCTIONS" > TODO.md
    commit "Note what is asked" || true
    echo "Wrote TODO.md."
fi
