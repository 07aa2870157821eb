#!/usr/bin/env bash
# Has a build of this program work in a small project, and stores all that it wrote in fixtures/<name>.
# Run it once for each release, and never over an old fixture.
#   scripts/write-fixture.sh <name> <story> [<built checkout of that release>]
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
out=$project/fixtures/${1:?give the fixture a name, such as format-2}
story=$project/scripts/fixture-stories/${2:?name a story in scripts/fixture-stories, such as calls}.sh
release=$(cd "${3:-$project}" && pwd)
# Some stored files name their folder. The tests replace this one with their own.
work=/tmp/checkpoint-fixture
mkdir "$out" "$work"
trap 'rm -rf "$work"' EXIT
mkdir "$work/bin" "$work/home" "$work/repo"
ln -s "$release/dist/cli/git-checkpoint.cjs" "$work/bin/git-checkpoint"
cd "$work/repo"

env -i HOME="$work/home" PATH="$work/bin:$PATH" GIT_CONFIG_NOSYSTEM=1 story="$story" bash -eu <<'STORY' >/dev/null
git config --global user.name Fixture
git config --global user.email fixture@example.com
git config --global gc.auto 0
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

. "$story"
STORY

tar czf "$out/files.tar.gz" --owner=0 --group=0 --exclude=home/.cache -C "$work" home repo
