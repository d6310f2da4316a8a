# Bash completion for cudawhy. It works with or without the bash-completion package.
# All words come from `cudawhy --dump-options`, so they match the program that was typed.

# Adds what compgen finds. The last argument is the word so far.
_cudawhy_add() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "${@:1:$#-1}" -- "${!#}")
}

_cudawhy_add_paths() {
    compopt -o filenames 2>/dev/null
    _cudawhy_add "$@"
}

_cudawhy_add_commands() {
    if [[ $1 == */* ]]; then _cudawhy_add_paths -c "$1"; else _cudawhy_add -c "$1"; fi
}

# Completes the word $2. $1 is "KIND WORD...", from a struct completion in the program's tables.
_cudawhy_complete() {
    local kind=${1%% *} words=${1#* } word=$2 earlier=
    case $kind in
    word) _cudawhy_add -W "$words" "$word" ;;
    word-list)
        [[ $word == *,* ]] && earlier=${word%,*},
        compopt -o nospace 2>/dev/null
        _cudawhy_add -P "$earlier" -W "$words" "${word##*,}"
        ;;
    file) _cudawhy_add_paths -f "$word" ;;
    directory) _cudawhy_add_paths -d "$word" ;;
    command) _cudawhy_add_commands "$word" ;;
    python) _cudawhy_add_commands "$word" && _cudawhy_add_paths -d "$word" ;;
    pid) _cudawhy_add -W "$(compgen -G '/proc/[0-9]*' | cut -d/ -f3)" "$word" ;;
    esac
}

# Fills the tables that _cudawhy declares. $1 is the program as typed.
_cudawhy_read_tables() {
    local type name kind words value_name subcommand spelling
    while IFS=$'\037' read -r type name kind words value_name _; do
        case $type in
        info) info_options+=" $name" ;;
        subcommand) subcommand=$name operands[$name]="$kind $words" ;;
        option)
            options[$subcommand]+=" $name"
            for spelling in ${value_name:+$name}; do
                values[$subcommand$spelling]="$kind $words"
            done
            ;;
        esac
    done < <("${1/#\~\//$HOME/}" --dump-options 2>/dev/null </dev/null)
}

_cudawhy() {
    local IFS=$' \t\n' word=${2-${COMP_WORDS[COMP_CWORD]}} info_options=''
    # By subcommand: how to complete its operands, and its options. By subcommand and option: how
    # to complete the value, for options that take one.
    local -A operands=() options=() values=()
    local subcommand=run index=1 pending='' has_options=1
    COMPREPLY=()
    _cudawhy_read_tables "${COMP_WORDS[0]}"
    if ((COMP_CWORD == 1)); then
        _cudawhy_add -W "${!operands[*]}" "$word"
        [[ $word == -* ]] && _cudawhy_add -W "$info_options" "$word"
        [[ $word ]] || return 0
    elif [[ " ${!operands[*]} " == *" ${COMP_WORDS[1]} "* ]]; then
        subcommand=${COMP_WORDS[1]} index=2
    fi

    # Skips the options before the cursor, and stops at the traced command if there is one.
    # `pending` is set while an option waits for its value. Bash splits --format=json in three.
    for (( ; index < COMP_CWORD; index++)); do
        if [[ $pending ]]; then
            [[ ${COMP_WORDS[index]} == = ]] || pending=
            continue
        fi
        case $has_options${COMP_WORDS[index]} in
        1--) has_options=0 ;;
        1-*) pending=${values[$subcommand${COMP_WORDS[index]}]-} ;;
        *) [[ $subcommand == run ]] && break ;;
        esac
    done

    if [[ $pending ]]; then
        _cudawhy_complete "$pending" "${word#=}"
    elif ((index == COMP_CWORD && has_options)) && [[ $word == -* ]]; then
        _cudawhy_add -W "${options[$subcommand]-}" "$word"
    elif ((index == COMP_CWORD)); then
        _cudawhy_complete "${operands[$subcommand]-file}" "$word"
    elif declare -F _command_offset >/dev/null; then
        # The arguments of the traced command get that command's own completion.
        _command_offset "$index"
    else
        _cudawhy_add_paths -f "$word"
    fi
    return 0
}

complete -F _cudawhy cudawhy
