#!/usr/bin/env bash
# Runs the tests on the oldest and the newest git and on the current Node LTS, all from conda-forge.
# Arguments go to vitest. VERSIONS_DIR is where the programs are kept; delete it to get newer ones.
# With reftable, the tests that damage ref files are skipped, those of `doctor --fix` among them.
set -euo pipefail
cd "$(dirname "$0")/.."
# Not below HOME: under root some tests run as nobody, who could not reach them there.
programs=${VERSIONS_DIR:-${TMPDIR:-/tmp}/git-checkpoint-versions}
# The newest line of Node that is in long-term support.
node_lts=${NODE_LTS:-26}

if ! command -v micromamba >/dev/null; then
  echo "error: micromamba is not on the PATH; install it and run this again" >&2
  exit 1
fi

install() {
  local prefix=$programs/$1
  shift
  [ -e "$prefix/.complete" ] && return
  echo "Installing $* in $prefix" >&2
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  touch "$prefix/.complete"
}

install git-oldest 'git=2.34'
install git-newest git git-lfs
install "node-$node_lts" "nodejs=$node_lts"

vitest_arguments=("$@")
results=()
status=0

# Takes a git, a ref format, and a Node other than the usual one. One failure does not stop the other runs.
suite() {
  local path=$programs/$1/bin:${3:+$programs/$3/bin:}$PATH format=$2 name outcome=passed
  name="$(PATH=$path git --version), $format, Node $(PATH=$path node --version)"
  name+=$(PATH=$path git lfs version 2>/dev/null | sed 's/ .*//; s/^/, /' || true)
  echo "== $name"
  PATH=$path TEST_REF_FORMAT=$format npm test -- ${vitest_arguments[@]+"${vitest_arguments[@]}"} ||
    outcome=FAILED status=1
  results+=("$outcome: $name")
}

suite git-oldest files
suite git-newest reftable
suite git-newest files "node-$node_lts"

printf '%s\n' "${results[@]}"
exit "$status"
