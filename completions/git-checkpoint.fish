# Completion of git checkpoint for fish. Load it with: git checkpoint completion fish | source

function __git_checkpoint_complete
    set -l words (commandline -opc)
    set -l first (contains -i -- checkpoint $words; or echo 1)
    set -e words[1..$first]
    set -l typed (commandline -ct)
    git checkpoint completion fish -- $words "$typed" 2>/dev/null
end

complete -c git-checkpoint -f -n 'not contains -- -- (commandline -opc)' -a '(__git_checkpoint_complete)'
complete -c git -f -n '__fish_seen_subcommand_from checkpoint; and not contains -- -- (commandline -opc)' -a '(__git_checkpoint_complete)'
