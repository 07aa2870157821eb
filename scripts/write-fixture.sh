#!/usr/bin/env bash
# Writes what this version stores to fixtures/<name>. Run it once for each new format, and never over an old fixture.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
out=$project/fixtures/${1:?give the fixture a name, such as format-2}
mkdir "$out"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/repo"
ln -s "$project/dist/cli/git-checkpoint.cjs" "$work/bin/git-checkpoint"
cd "$work/repo"

env -i HOME="$work" PATH="$work/bin:$PATH" GIT_CONFIG_NOSYSTEM=1 bash -eu <<'STORY' >/dev/null
git init -q -b main
git config user.name Fixture
git config user.email fixture@example.com
echo '*.txt text' >.gitattributes
echo 'secret.env' >.gitignore
echo committed >a.txt
git add -A && git commit -qm "First commit"
git checkpoint init --agent claude

echo staged >a.txt && git add a.txt && printf 'raw\r\n' >a.txt
echo key >key && chmod 600 key && ln -s a.txt link
git checkpoint --name details -m "Staged work, raw bytes, a private file and a link"

echo '{"session_id":"c","prompt":"Edit a"}' | git checkpoint hook claude UserPromptSubmit
echo 'by the agent' >a.txt
echo '{"session_id":"c","compact_summary":"A summary"}' | git checkpoint hook claude PostCompact
echo '{"session_id":"c"}' | git checkpoint hook claude Stop

git checkpoint start 20260101-source --goal "The goal"
echo design >.agent-sessions/20260101-source/design.md
git checkpoint save --did "The work" --next "The step" --file design.md --stage plan
echo '{goalCompletion: Unclear, findings: [{title: A finding, severity: Low}]}' | git checkpoint review --from -
git checkpoint handoff source 20260101-target
for gate in approved changed rejected pending; do git checkpoint gate open $gate --reason Confirm --artifact a.txt; done
git checkpoint approve approved
git checkpoint request-changes changed -m "A comment"
git checkpoint reject rejected
git checkpoint rollback details --code
STORY

git bundle create -q "$out/refs.bundle" --all
rm -r .git/checkpoint/cache .git/hooks/*.sample
tar czf "$out/files.tar.gz" --owner=0 --group=0 --exclude=.git/objects --exclude=.git/refs --exclude=.git/logs .
