# shellcheck shell=bash
# Bash completion for edgepipe. What it offers is read from the program's own --help.

# _edgepipe_offer WORDS: those that start with the caller's `word`.
_edgepipe_offer() { mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$word"); }

# _edgepipe_offer_pipelines HELP: the shipped ones, folders and YAML files.
_edgepipe_offer_pipelines() {
  _edgepipe_offer "$(sed -n '/^ *PIPELINE/{s/.*one of: //;s/,//gp}' <<<"$1")"
  [[ -z $word ]] || compopt -o filenames 2>/dev/null # It would list custom/x as x.
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(
    compgen -d -- "$word"
    compgen -f -- "$word" | grep -iE '\.ya?ml$'
  )
}

# _edgepipe_value_of OPTION HELP: "auto|cuda|cpu", "FILE", or nothing for a flag.
_edgepipe_value_of() {
  awk -v wanted="$1" '/^  -/ && index("," $1 ",", "," wanted ",") && /^  [^ ]+ [^ ]/ { print $2 }' <<<"$2"
}

# _edgepipe_is_first_positional HELP
_edgepipe_is_first_positional() {
  local earlier i is_value=false line=${COMP_LINE:0:COMP_POINT}
  read -ra earlier <<<"${line%[[:space:]]*}" # COMP_WORDS is split at = and : too.
  for ((i = 2; i < ${#earlier[@]}; i++)); do
    [[ $is_value == true || ${earlier[i]} == -* ]] || return 1
    is_value=false
    [[ -z $(_edgepipe_value_of "${earlier[i]}" "$1") ]] || is_value=true
  done
}

# Where it offers nothing, bash offers files.
_edgepipe() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 command=${COMP_WORDS[1]} help value
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _edgepipe_offer "--help --version $("$program" --help | sed -n '/^Subcommands/,/^$/s/^  \([a-z]*\).*/\1/p')"
    return
  fi
  help=$("$program" "$command" --help 2>/dev/null) || return
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  value=$(_edgepipe_value_of "$previous" "$help")
  if [[ -n $value ]]; then
    [[ $value != *\|* ]] || _edgepipe_offer "${value//|/ }"
    [[ $value =~ FILE|DIR|URI ]] || compopt +o default 2>/dev/null
  elif [[ $previous == : ]]; then
    compopt +o default 2>/dev/null # It is within a URI.
  elif [[ $word == -* ]]; then
    _edgepipe_offer "$(awk '/^  -/ { gsub(",", " ", $1); print $1 }' <<<"$help")"
  elif _edgepipe_is_first_positional "$help"; then
    case $command in
      run | batch | check | serve) _edgepipe_offer_pipelines "$help" ;;
      stages) _edgepipe_offer "$("$program" stages | awk '/^[a-z]/ { print $1 }')" ;;
      schema) _edgepipe_offer "pipeline service" ;;
    esac
  fi
}

complete -o default -F _edgepipe edgepipe
