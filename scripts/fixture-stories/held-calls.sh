# Calls that rules have held: two approved commands, one of which was shown masked, and an edit with a made-up key.
git init -q -b main --template=
cat >.checkpoint.yaml <<'RULES'
policy:
  - { on: command, match: ["npm publish*"], reason: Publish }
  - { on: edit, paths: [keys], reason: Keys }
RULES
git add -A && git commit -qm "First commit"
git checkpoint init --global --agent claude

ask() { send PreToolUse "\"tool_name\":\"$1\",\"tool_input\":$2" | sed 's/.*checkpoint approve \([^`]*\).*/\1/'; }
git checkpoint approve "$(ask Bash '{"command":"npm publish"}')"
git checkpoint approve "$(ask Bash '{"command":"TOKEN=\"$(cat t; ./other)\" npm publish"}')"
key=$(ssh-keygen -q -t rsa -b 2048 -m PEM -N '' -f ../key && sed 's/$/\\n/' ../key | tr -d '\n' && rm ../key*)
ask Write "{\"file_path\":\"$PWD/keys/deploy\",\"content\":\"$key\"}"
