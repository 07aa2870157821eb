#!/usr/bin/env bash
# Has a build of this program work in a small project, and stores all that it wrote in fixtures/<name>.
# Run it once for each release, and never over an old fixture.
#   scripts/write-fixture.sh <name> [<built checkout of that release>]
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
out=$project/fixtures/${1:?give the fixture a name, such as format-2}
release=$(cd "${2:-$project}" && pwd)
# Some stored files name their folder. The tests replace this one with their own.
work=/tmp/checkpoint-fixture
mkdir "$out" "$work"
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/home" "$work/repo"
ln -s "$release/dist/cli/git-checkpoint.cjs" "$work/bin/git-checkpoint"
cd "$work/repo"

env -i HOME="$work/home" PATH="$work/bin:$PATH" GIT_CONFIG_NOSYSTEM=1 bash -eu <<'STORY' >/dev/null
git config --global user.name Fixture
git config --global user.email fixture@example.com
git config --global gc.auto 0
git init -q -b main --template=
printf '.env\nbuild/\n*.db*\n' >.gitignore
seq 20 >a.txt
git add -A && git commit -qm "First commit"
git init -q -b main --template= lib
(cd lib && echo committed >f && git add f && git commit -qm "First commit")
echo KEY=first >.env && chmod 600 .env
printf 'SQLite format 3\0rows' >app.db && echo log >app.db-wal
mkdir build && echo built >build/named.js
git checkpoint init --global --agent claude

turn=0 call=0
send() { echo "{\"session_id\":\"c\",\"cwd\":\"$PWD\",\"prompt_id\":\"p$turn\",$2}" | git checkpoint hook claude "$1" global; }
prompt() { turn=$((turn + 1)); send UserPromptSubmit "\"prompt\":\"$1\""; }
stop() { send Stop '"last_assistant_message":"Done."'; }
use() {
  local fields="\"tool_name\":\"$1\",\"tool_input\":$2,\"tool_use_id\":\"t$((call += 1))\""
  send PreToolUse "$fields" && sh -c "$3" && send PostToolUse "$fields"
}
edit() { use Write "{\"file_path\":\"$PWD/$1\"}" "$2"; }
shell() { use Bash "{\"command\":\"$1\"}" "$1"; }

prompt "Edit two files"
edit a.txt "sed -i s/^2$/agent/ a.txt"
echo "by hand" >mine.txt
edit build/named.js "echo patched >build/named.js"
shell ls
shell "echo new >new.txt"
stop

prompt "Work in the library"
shell "echo agent >lib/f"
stop

prompt "Tidy up"
shell "rm .env app.db app.db-wal"
stop

prompt "A mistake"
shell "echo wrong >new.txt; echo wrong >lib/f; echo wrong >build/named.js"
stop
git checkpoint undo

prompt "Still at work"
send PreToolUse '"tool_name":"Bash","tool_input":{"command":"make"},"tool_use_id":"open"'
STORY

tar czf "$out/files.tar.gz" --owner=0 --group=0 --exclude=home/.cache -C "$work" home repo
