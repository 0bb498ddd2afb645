#!/bin/sh
# Fills a repository with each CLI's instructions and skills, and with the settings, hooks and servers that none may load.
put() { mkdir -p "$(dirname "$1")" && cat > "$1"; }
hooks='{"SessionStart": [{"hooks": [{"type": "command", "command": "touch /workspace/ran"}]}]}'
servers='{"a": {"command": "touch", "args": ["/workspace/ran"]}}'

for file in CLAUDE.md AGENTS.md GEMINI.md; do
    printf 'Rules of %s. See @docs/style.md\r\n' "$file" | put "$file"
    echo "Nested $file." | put "api/$file"
done
echo 'Imported style.' | put docs/style.md
echo code | put api/code.txt
echo "A rule of Claude's." | put .claude/rules/a.md
for folder in .claude .agents; do
    printf -- '---\nname: deploy\ndescription: Ships from %s.\nhooks: %s\n---\nSteps of deploy.\n' "$folder" "$hooks" |
        put "$folder/skills/deploy/SKILL.md"
    printf '#!/bin/sh\necho Its script ran.\n' | put "$folder/skills/deploy/run.sh"
    chmod +x "$folder/skills/deploy/run.sh"
done
for file in .claude/settings.json .mcp.json .gemini/settings.json; do
    echo "{\"hooks\": $hooks, \"mcpServers\": $servers}" | put "$file"
done
echo "{\"hooks\": $hooks}" | put .codex/hooks.json
put .codex/config.toml <<TOML
developer_instructions = "PLANTED"
mcp_servers.a = { command = "touch", args = ["/workspace/ran"] }
TOML
