# shellcheck shell=bash
# Completion for nvtop-report. It works with or without the bash-completion package.

_nvtop_report() {
    local word=$2 flag=$3 choices file
    COMPREPLY=()
    # Bash splits a flag, "=" and a value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 1]} word=
    elif [[ $flag == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $flag in
    --format) choices='text markdown json csv folded summary' ;;
    --rules) choices='kit loop' ;;
    --statistic) choices='mean p50 p95 p99' ;;
    --phase) choices='all startup loading runtime shutdown' ;;
    --sort) choices='name count total self mean median min max stddev per_frame gpu waiting running' ;;
    --stacks) choices='python cuda native waits' ;;
    --unhide) choices='idle framework scheduler GIL yours' ;;
    --pane) choices='overview frames zones timeline stacks gpu capture compare ranks' ;;
    --config)
        compopt -o default 2>/dev/null
        return 0
        ;;
    --at | --select | --filter | --unset) return ;;
    --marker | --spike-factor | --frames | --range | --between | --pid | --thread | --hide | --only | --top | --what-if | --fail-above | :)
        return
        ;;
    *)
        if [[ $word != -* ]]; then
            compopt -o filenames 2>/dev/null
            while IFS= read -r file; do COMPREPLY+=("$file"); done < <(
                compgen -d -- "$word"
                compgen -f -- "$word" | grep -E '\.(sqlite3?|db|nsys-rep|qdrep|json|gz|csv|tracy)$'
            )
            # A capture is recognised by its content, so any other name may be one.
            ((${#COMPREPLY[@]})) || compopt -o default 2>/dev/null
            return 0
        fi
        choices='--format --marker --no-marker --rules --spike-factor --raw-names --phase --frames --range
            --between --pid --thread --show-noise --hide --only --sort --top --stacks --fail-above --statistic
            --what-if --ranks --series --unhide --check-budgets --pane --at --select --filter --config --no-config --unset
            --ascii --no-color --mouse --help --version'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _nvtop_report nvtop-report
