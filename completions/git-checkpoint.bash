# Completion of git checkpoint for bash. Load it with: eval "$(git checkpoint completion bash)"

# Git's own completion calls a function of this name for `git checkpoint`, with any -C in __git_C_args.
_git_checkpoint() {
  local first=1 word
  if [[ ${COMP_WORDS[0]} != *git-checkpoint ]]; then
    while ((first < COMP_CWORD)) && [[ ${COMP_WORDS[first]} != checkpoint ]]; do first=$((first + 1)); done
    first=$((first + 1))
  fi
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$word ")
  done < <(git checkpoint completion bash -- "${__git_C_args[@]}" "${COMP_WORDS[@]:first:COMP_CWORD-first}" "${COMP_WORDS[COMP_CWORD]}" 2>/dev/null)
}

complete -o default -o nospace -F _git_checkpoint git-checkpoint
