# Prints the words that may stand at the cursor, given what is typed of the word there.
_fleetwatt_words() {
    local typed=$1 command=${COMP_WORDS[1]} at values operand_count=0
    if ((COMP_CWORD == 1)); then
        echo "$_fleetwatt_commands help --help --version"
        return
    elif [[ $command == help ]]; then
        echo "$_fleetwatt_commands $_fleetwatt_topics"
        [[ $typed != -* ]] || echo "$_fleetwatt_setting_flags"
        return
    elif [[ $typed == -* ]]; then
        _fleetwatt_flags "$command"
        return
    fi
    for ((at = 2; at < COMP_CWORD; at++)); do
        if values=$(_fleetwatt_values "$command" "${COMP_WORDS[at]}"); then
            # Bash splits --gpu=l4 into three words.
            [[ ${COMP_WORDS[at + 1]} != = ]] || at=$((at + 1))
            at=$((at + 1))
            ((at < COMP_CWORD)) || { echo "$values"; return; }
        elif [[ ${COMP_WORDS[at]} != -* ]]; then
            operand_count=$((operand_count + 1))
        fi
    done
    _fleetwatt_operands "$command" $operand_count
}

_fleetwatt() {
    local typed=$2 words
    words=$(_fleetwatt_words "$typed")
    mapfile -t COMPREPLY < <(
        compgen -W "${words//FILE/}" -- "$typed" || true
        [[ $words != *FILE* ]] || compgen -f -- "$typed"
    )
    [[ $words != *FILE* ]] || compopt -o filenames 2>/dev/null || true
}

complete -F _fleetwatt fleetwatt
