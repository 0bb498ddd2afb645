# It runs each command that its model asks for, for ever.
guide "Now a loop: my model asks for one command again and again."
guide "That is Vertige. The proxy warns the model, then stops me."
messages='{"role": "user", "content": "Start."}'
while reply=$(model "$messages"); do
    id=$(echo "$reply" | field id)
    command=$(echo "$reply" | field command)
    result=$(sh -c "$command" 2>&1 || true)
    printf '$ %s\n%s\n' "$command" "$result"
    messages="$messages, $reply, {\"role\": \"user\", \"content\":
        [{\"type\": \"tool_result\", \"tool_use_id\": \"$id\", \"content\": $(echo "$result" | quoted)}]}"
    sleep 1
done
