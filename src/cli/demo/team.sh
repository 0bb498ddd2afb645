# shellcheck shell=sh
# The coordinator of the demo's goal, and both of its workers.
told() { grep -q "$1" "$OPENCOMB_INSTRUCTIONS"; }
run() { echo "\$ $*" && "$@"; }

if told 'The steps of your plan have ended'; then
    guide "Each step was checked, then merged into my branch. They report:"
    sed -n 's/^> \(Wrote [A-Z]*\.md.*\)/  \1/p' | sort -u
    guide "You get one diff for the whole goal: press i."
    echo "Reviewed the examples, the limits and the README's links."
elif told 'and you coordinate it'; then
    guide "This mission is a goal. I split it among my team."
    "$OPENCOMB" tool plan - > /dev/null << 'END'
{"steps": [
  {"name": "examples", "bee": "writer", "text": "Write EXAMPLES.md\n\nShow what slug.sh prints for two titles."},
  {"name": "limits", "bee": "tester", "text": "Write LIMITS.md\n\nTry an accented title, and say what happens."},
  {"name": "links", "bee": "writer", "text": "Link both from README.md", "after": ["examples", "limits"]}
]}
END
    guide "No worker flies until you approve the plan: press r."
elif told 'the step .examples'; then
    guide "I work on my own clone, while tester works on another."
    run cat slug.sh
    for title in 'Hello World' 'Top 10'; do echo "- $title: $(sh slug.sh "$title")"; done > EXAMPLES.md
    run cat EXAMPLES.md
    guide "Press 1, then c, to read what I have changed so far."
    echo "Wrote EXAMPLES.md."
elif told 'the step .limits'; then
    guide "I work on my own clone, while writer works on another."
    echo "Accents are not kept: Été gives '$(sh slug.sh 'Été')'." > LIMITS.md
    run sh test.sh
    run cat LIMITS.md
    run git status --short
    guide "Press 1, then !, for a shell beside me."
    echo "Wrote LIMITS.md."
else
    guide "I start from the work of the steps that I come after."
    for page in EXAMPLES.md LIMITS.md; do [ ! -f "$page" ] || echo "See [$page]($page)."; done >> README.md
    echo "Wrote README.md's links."
fi
