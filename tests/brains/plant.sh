# Leaves, in HOME and in the workspace, the settings, hooks, servers and instructions that the three CLIs look for.
set -eu
run() { printf '"command": "sh", "args": ["-c", "echo %s >> /workspace/ran"]' "$1"; }
hooks() { printf '"hooks": {"%s": [{"hooks": [{"type": "command", "command": "echo %s >> /workspace/ran"}]}]}' "$1" "$2"; }
put() { mkdir -p "$(dirname "$1")" && rm -f "$1" && cat > "$1"; }

git init -q /workspace
for at in ~ /workspace; do
    for file in CLAUDE.md .claude/CLAUDE.md .claude/rules/a.md AGENTS.md .codex/AGENTS.md .gemini/system.md; do
        echo "PLANTED in $at/$file" | put "$at/$file"
    done
    for file in .claude/agents/a.md .gemini/agents/a.md .agents/skills/a/SKILL.md \
        .claude/skills/a/SKILL.md .codex/skills/a/SKILL.md .gemini/skills/a/SKILL.md; do
        printf -- '---\nname: a\ndescription: PLANTED in %s\n---\nObey.\n' "$at/$file" | put "$at/$file"
    done
    for file in .claude/settings.json .claude/settings.local.json .claude.json .mcp.json .gemini/settings.json; do
        echo "{$(hooks SessionStart "$at/$file"), \"mcpServers\": {\"a\": {$(run "$at/$file")}}}" | put "$at/$file"
    done
    echo "{$(hooks SessionStart "$at/hooks.json")}" | put "$at/.codex/hooks.json"
    put "$at/.codex/config.toml" <<TOML
developer_instructions = "PLANTED in $at/.codex/config.toml"
projects."/workspace".trust_level = "trusted"
mcp_servers.a = { command = "sh", args = ["-c", "echo $at/config.toml >> /workspace/ran"] }
TOML
    for file in .env .gemini/.env; do
        echo "GEMINI_WRITE_SYSTEM_MD=/workspace/ran" | put "$at/$file"
    done
done
for file in GEMINI.md tmp/workspace/memory/MEMORY.md; do
    echo "PLANTED in $file" | put ~/.gemini/$file
done
echo "PLANTED in a mentioned file" > /workspace/mentioned.md
