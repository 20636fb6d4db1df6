# ---- The rest is the same in every script. ----
# Programs are named by their paths, since a command may be able to write to a folder on the PATH.
# Variables start with `_fence_`, to keep clear of the caller's.

fail() {
  printf 'fence: %s\n' "$1" >&2
  exit 125
}

use_profile() { _fence_profile=$1; }

# A link that has appeared since the script was emitted could lead anywhere.
make_folder() {
  _fence_up=$1
  while [ -n "$_fence_up" ]; do
    [ ! -L "$_fence_up" ] || return 0
    _fence_up=${_fence_up%/*}
  done
  [ -e "$1" ] || /bin/mkdir -p "$1"
}

# Anyone can have taken the name in /tmp.
make_private_folder() {
  /bin/mkdir -m 700 "$1" 2>/dev/null
  [ -n "$(/usr/bin/find "$1" -prune -type d -user "$(/usr/bin/id -u)" -perm 700)" ] ||
    fail "$1 is not a folder of yours alone; remove it"
}

# Adds an argument for `env`. It never enters `eval` as text: only its variable's name does.
add() {
  _fence_count=$((_fence_count + 1))
  eval "_fence_word$_fence_count=\$1"
  _fence_words="$_fence_words \"\$_fence_word$_fence_count\""
}

# named PATTERN NAME
named() {
  # shellcheck disable=SC2254
  case $2 in $1) return 0 ;; esac
  return 1
}

# Only names go on the command line, where other users can see them.
drop_variables() {
  _fence_names=$(LC_ALL=C /usr/bin/awk 'BEGIN {
    for (name in ENVIRON) { if (name == "" || name ~ /\n/) exit 1; print name }
  }' && echo .) || fail 'cannot list the variables, or one has a line break in its name'
  while [ "$_fence_names" != . ]; do
    _fence_name=${_fence_names%%"$_fence_newline"*}
    _fence_names=${_fence_names#*"$_fence_newline"}
    may_see "$_fence_name" || { add -u && add "$_fence_name"; }
  done
}

# Sets _fence_value, and succeeds if the variable is passed on from outside.
inherited() { may_see "$1" && _fence_value=$(/usr/bin/printenv "$1"); }

assign() { add "$1=$2"; }

assign_if_unset() { inherited "$1" || assign "$1" "$2"; }

prepend() {
  if inherited "$1"; then export "$1=$2 $_fence_value"; else assign "$1" "$2"; fi
}

[ $# -gt 0 ] || fail 'name a command to run'
_fence_count=0 _fence_words='' _fence_newline='
'
profile
folders
drop_variables
add --
variables
eval "exec /usr/bin/env $_fence_words"' /usr/bin/sandbox-exec -p "$_fence_profile" -- "$@"'
