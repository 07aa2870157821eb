# Completion of git checkpoint for zsh. Load it after compinit with: eval "$(git checkpoint completion zsh)"

# Zsh's completion of git calls a function of this name for `git checkpoint`, with any -C in opt_args.
_git-checkpoint() {
  local -a found place
  (( ${+opt_args[-C]} )) && place=(-C ${(Q)opt_args[-C]})
  found=(${(f)"$(git checkpoint completion zsh -- $place "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}

compdef _git-checkpoint git-checkpoint
zstyle -a ':completion:*:*:git:*' user-commands _checkpoint_commands
zstyle ':completion:*:*:git:*' user-commands $_checkpoint_commands checkpoint:'snapshots, undo and session notes'
unset _checkpoint_commands
