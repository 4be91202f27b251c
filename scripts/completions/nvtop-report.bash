# shellcheck shell=bash
# Completion for nvtop-report. It works with or without the bash-completion package.

_nvtop_report() {
    local word=$2 flag=$3 choices file i
    COMPREPLY=()
    # After "record ... --" comes a command line of its own.
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[1]} == record && ${COMP_WORDS[i]} == -- ]] || continue
        compopt -o default 2>/dev/null
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
        return 0
    done
    # Bash splits a flag, "=" and a value into three words.
    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 1]} word=
    elif [[ $flag == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $flag in
    --format) choices='text markdown json csv folded summary svg' ;;
    --rules) choices='kit loop' ;;
    --statistic) choices='mean p50 p95 p99' ;;
    --phase) choices='all startup loading runtime shutdown' ;;
    --sort) choices='name count total self mean median min max stddev per_frame gpu waiting running' ;;
    --stacks) choices='python cuda native waits' ;;
    --unhide) choices='idle framework scheduler GIL PyTorch yours' ;;
    --pane) choices='overview frames zones timeline stacks gpu capture compare ranks' ;;
    --config | --output | -o | --against)
        compopt -o default 2>/dev/null
        return 0
        ;;
    --at | --select | --filter | --size | --unset | --skip | --for | --patience | --trace-python | --nsys) return ;;
    --marker | --spike-factor | --frames | --range | --between | --pid | --thread | --hide | --only | --top | --what-if | --fail-above | :)
        return
        ;;
    *)
        if [[ $word != -* ]]; then
            compopt -o filenames 2>/dev/null
            while IFS= read -r file; do COMPREPLY+=("$file"); done < <(
                ((COMP_CWORD > 1)) || compgen -W record -- "$word"
                compgen -d -- "$word"
                compgen -f -- "$word" | grep -E '\.(sqlite3?|db|nsys-rep|qdrep|json|gz|csv|tracy)$'
            )
            # A capture is recognised by its content, so any other name may be one.
            ((${#COMPREPLY[@]})) || compopt -o default 2>/dev/null
            return 0
        fi
        choices='--format --marker --no-marker --rules --spike-factor --raw-names --phase --frames --range
            --between --pid --thread --show-noise --hide --only --sort --top --stacks --fail-above --statistic
            --what-if --ranks --series --unhide --check-budgets --pane --at --select --filter --size --config --no-config --unset
            --ascii --no-color --mouse --help --version'
        [[ ${COMP_WORDS[1]} != record ]] || choices+=' --output --skip --for --against --trace-python --nsys --patience --dry-run'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _nvtop_report nvtop-report
