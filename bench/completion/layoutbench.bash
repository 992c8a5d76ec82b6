# Completion of layoutbench for bash. The command itself says what may come next: a word and its meaning on
# each line, or `:files` or `:folders`.
_layoutbench() {
  # COMP_WORDS would cut `aosoa:float4` in three, so the line is split here.
  local line=${COMP_LINE:0:COMP_POINT} words word
  read -ra words <<< "$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local kept=${words[-1]%"$2"} # bash replaces only the end of the last word
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      :files) compopt -o default ;;
      :folders) compopt -o dirnames ;;
      *)
        COMPREPLY+=("${word#"$kept"}")
        [[ $word == *: ]] && compopt -o nospace
        ;;
    esac
  done < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2> /dev/null)
}
complete -F _layoutbench layoutbench
