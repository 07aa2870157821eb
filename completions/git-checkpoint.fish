# Completion of git checkpoint for fish. Load it with: git checkpoint completion fish | source

function __git_checkpoint_complete
    set -l words (commandline -opc)
    set -l first (contains -i -- checkpoint $words; or echo 1)
    set -l place
    if set -l at (contains -i -- -C $words[1..$first])
        set place -C $words[(math $at + 1)]
    end
    set -e words[1..$first]
    set -l typed (commandline -ct)
    set -l found (git checkpoint completion fish -- $place $words "$typed" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$typed"
    end
end

complete -c git-checkpoint -f -n 'not contains -- -- (commandline -opc)' -a '(__git_checkpoint_complete)'
complete -c git -f -n '__fish_seen_subcommand_from checkpoint; and not contains -- -- (commandline -opc)' -a '(__git_checkpoint_complete)'
