#!/usr/bin/env bash
# Proves that the committed HEAD runs outside the checkout: from a fresh clone, from `npm pack`, and from a git URL.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Saves, wrecks and undoes in a new repository, with the tool that "$@" runs.
exercise() {
  local repo
  repo=$(mktemp -d "$work/repo.XXXXXX")
  git init -q "$repo"
  echo precious >"$repo/file.txt"
  "$@" -C "$repo" save -q -m before
  echo wrecked >"$repo/file.txt"
  "$@" -C "$repo" undo -q
  test "$(cat "$repo/file.txt")" = precious
}

exercise_installed() (
  export PATH="$1/bin:$PATH"
  cd "$work"
  test "$(command -v git-checkpoint)" = "$1/bin/git-checkpoint"
  exercise git checkpoint
  # This page is what `git checkpoint --help` opens.
  grep -q '^\.TH' "$1/lib/node_modules/git-checkpoint/dist/man/git-checkpoint.1"
  if [ -e "$1/share/man" ] && command -v man >/dev/null; then
    MANPAGER=cat git checkpoint --help | grep -c rollback >/dev/null
  fi
)

git clone -q "$source" "$work/clone"
(cd "$work/clone" && exercise npm start --silent --)
echo "ok: npm start in a fresh clone"

tarball=$work/$(cd "$work/clone" && npm pack --silent --pack-destination "$work" | tail -n 1)
rm -rf "$work/clone"
npm install --silent --global --prefix "$work/packed" "$tarball"
exercise_installed "$work/packed"
mkdir "$work/consumer"
(
  cd "$work/consumer"
  git init -q
  echo '{}' >package.json
  echo node_modules >.gitignore
  npm install --silent "$tarball"
  node --input-type=module -e '
    import { save } from "git-checkpoint";
    import { openReader } from "git-checkpoint/reader";
    const { id } = await save();
    const [latest] = await (await openReader({ dir: "." })).snapshots();
    process.exit(latest.id === id ? 0 : 1);'
)
echo "ok: installed from npm pack, as a command and as a library"

npm install --silent --global --install-links --prefix "$work/cloned" "git+file://$source#$(git -C "$source" rev-parse HEAD)"
exercise_installed "$work/cloned"
echo "ok: installed from a git URL"
