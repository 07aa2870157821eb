#!/usr/bin/env bash
# Proves that the committed HEAD runs outside the checkout: from a fresh clone, from `npm pack`, and from a git URL.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME=$work/cache
max_megabytes=30
oldest_node=20.19.0

fail() {
  echo "error: $1" >&2
  exit 1
}

check_size() {
  local kilobytes
  kilobytes=$(du -sk "$1" | cut -f 1)
  [ "$kilobytes" -le $((max_megabytes * 1024)) ] || fail "the install takes $kilobytes KB, over $max_megabytes MB"
  echo "ok: the install takes $((kilobytes / 1024)) MB"
}

# Fails if npm would warn, on the oldest Node, about a package of the project in this folder.
check_engines() {
  local misfits
  misfits=$(npm query ":attr(engines, [node]):not(:semver($oldest_node, :attr(engines, [node])))" --package-lock-only |
    node -p 'JSON.parse(fs.readFileSync(0, "utf8")).map(({ pkgid }) => pkgid).join(" ")')
  [ -z "$misfits" ] || fail "these packages do not support Node $oldest_node: $misfits"
}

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
  check_size "$1"
  test ! -e "$1/lib/node_modules/git-checkpoint/dist/cli/bytecode"
  # This page is what `git checkpoint --help` opens.
  grep -q '^\.TH' "$1/lib/node_modules/git-checkpoint/dist/man/git-checkpoint.1"
  if [ -e "$1/share/man" ] && command -v man >/dev/null; then
    MANPAGER=cat git checkpoint --help | grep -c rollback >/dev/null
  fi
)

git clone -q "$source" "$work/clone"
(cd "$work/clone" && check_engines)
(cd "$work/clone" && exercise npm start --silent --)
echo "ok: npm start in a fresh clone"

tarball=$work/$(cd "$work/clone" && npm pack --silent --pack-destination "$work" | tail -n 1)
rm -rf "$work/clone"
npm install --silent --global --ignore-scripts --prefix "$work/packed" "$tarball"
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
  check_engines
  printf '%s\n' 'export * as library from "git-checkpoint";' 'export * as reader from "git-checkpoint/reader";' >types.mts
  node "$source/node_modules/typescript/bin/tsc" --noEmit --strict --module nodenext --lib es2023 \
    --typeRoots "$source/node_modules/@types" --types node types.mts
)
echo "ok: installed from npm pack, as a command and as a library"

npm install --silent --global --install-links --prefix "$work/cloned" "git+file://$source#$(git -C "$source" rev-parse HEAD)"
exercise_installed "$work/cloned"
echo "ok: installed from a git URL"
