# shellcheck shell=sh disable=SC2016,SC2154,SC2254
# ---- The rest is the same in every script. It needs bwrap, and of other programs only POSIX's. ----
# Names start with `_` to keep clear of the caller's variables. A path never enters `eval` as text:
# it is stored in a numbered variable, and only that variable's name does.

fail() {
  printf 'fence: %s\n' "$1" >&2
  exit 125
}

# ---- Matching

# named PATTERN NAME
named() {
  case $2 in *[!\ -~]*) case $1 in *\?*) named_by_character '' "$1" "$2"; return ;; esac ;; esac
  case $2 in $1) return 0 ;; esac
  return 1
}

# named_by_character DONE REST NAME. The shell's `?` is a byte; ours is a character of up to four.
named_by_character() {
  case $2 in
    *\?*)
      set -- "$1${2%%\?*}" "${2#*\?}" "$3"
      case $1 in *\[\\) named_by_character "$1?" "$2" "$3"; return ;; esac
      case $3 in $1*) ;; *) return 1 ;; esac
      for _character in "[!$_high]" "$_two$_more" "$_three$_more$_more" "$_four$_more$_more$_more"; do
        named_by_character "$1$_character" "$2" "$3" && return
      done ;;
    *) case $3 in $1$2) return 0 ;; esac ;;
  esac
  return 1
}

# covers BASE STEPS PATH
covers() {
  case $3/ in "$1"/*) ;; *) return 1 ;; esac
  [ -z "$2" ] || { _rest=$3/ && fits "$2" "${_rest#"$1"/}"; }
}

# fits STEPS NAMES, each with a slash after it
fits() {
  case $1 in
    '') return 0 ;;
    '**/'*) fits "${1#*/}" "$2" || { [ -n "$2" ] && fits "$1" "${2#*/}"; } ;;
    *) [ -n "$2" ] && named "${1%%/*}" "${2%%/*}" && fits "${1#*/}" "${2#*/}" ;;
  esac
}

# ---- Gathering the places

# BusyBox's realpath knows no `--`, so no name may look like an option.
real() { case $1 in /*) realpath "$1" ;; *) realpath "./$1" ;; esac; } 2>/dev/null

# Sets _real, and succeeds if the path leads through a link.
through_link() {
  _real=$1 _up=$1
  while [ -n "$_up" ] && [ ! -L "$_up" ]; do _up=${_up%/*}; done
  [ -n "$_up" ] && _real=$(real "$1" && echo .) && _real=${_real%??}
  [ -n "$_up" ]
}

# record KIND PATH [TARGET]. Sorts by depth, and at one depth puts what closes last.
record() {
  _count=$((_count + 1)) _depth=0 _up=${2%/}
  while [ -n "$_up" ]; do _depth=$((_depth + 2)) _up=${_up%/*}; done
  case $1 in close-*) _depth=$((_depth + 1)) ;; esac
  [ "$_depth" -le "$_deepest" ] || _deepest=$_depth
  eval "_kind$_count=\$1 _path$_count=\$2 _target$_count=\${3-} _level$_depth=\"\${_level$_depth-} $_count\""
}

# open ACCESS PATH [make]. A link that has appeared since the script was emitted opens nothing.
open() {
  through_link "$2" && return
  [ -e "$2" ] || [ "${3-}" != make ] || mkdir -p -- "$2" 2>/dev/null
  [ ! -e "$2" ] || record "$1" "$2"
}

# close ACCESS PATH [hold | hold-in-folder]
close() {
  if through_link "$2"; then
    case $_real in /dev/* | /proc/* | '') return ;; esac
    set -- "$1" "$_real"
  fi
  case ${3-} in hold) hold "$2" ;; hold-in-folder) [ ! -d "${2%/*}" ] || hold "$2" ;; esac
  [ ! -e "$2" ] || record "close-$1" "$2"
}

relink() { record link "$1" "$2"; }

# Only a mount keeps a missing path from being made, and a mount needs a folder on the machine.
# Removing that folder would lift the deny in every sandbox that uses it, so each user keeps a marker
# inside: `.fencec-PID-LENGTH`, where LENGTH is that of the topmost path that was made for it.
hold() {
  _up=$1 _made=9999
  while [ -n "$_up" ] && [ ! -e "$_up" ]; do _made=${#_up} _up=${_up%/*}; done
  if [ "$_up" = "$1" ]; then
    [ -d "$1" ] || return 0
    _markers=
    # A placeholder of `fencec run` is shared in the same way.
    if [ -f "$1/.gitignore" ] && read -r _row 2>/dev/null <"$1/.gitignore"; then
      case $_row in '# `fencec run` '*) _markers=yes _made=${#1} ;; esac
    fi
    for _entry in "$1"/.fencec-*-*; do
      if [ ! -d "$_entry" ] || [ -L "$_entry" ]; then continue; fi
      _markers=yes _made=${_entry##*-} _owner=${_entry%-*}
      [ -d "/proc/${_owner##*-}" ] || unmark "$_entry"
    done
    for _entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
      [ -z "$_markers" ] && { [ -e "$_entry" ] || [ -L "$_entry" ]; } && return
    done
  fi
  # Git leaves a folder alone that holds only ignored files.
  if mkdir -p -- "$1/.fencec-$$-$_made" && { echo '*' >"$1/.fencec-$$-$_made/.gitignore"; }; then
    _holds=$((_holds + 1))
    eval "_marker$_holds=\$1/.fencec-\$\$-\$_made"
  else
    record close-read "${_up:-/}"
  fi 2>/dev/null
}

unmark() { rm -f -- "$1/.gitignore" && rmdir -- "$1"; } 2>/dev/null

release() {
  while [ "$_holds" -gt 0 ]; do
    eval "_up=\$_marker$_holds"
    _holds=$((_holds - 1)) _made=${_up##*-}
    unmark "$_up"
    while _up=${_up%/*} && [ "${#_up}" -ge "$_made" ] && rmdir -- "$_up"; do :; done 2>/dev/null
  done
}

# search open|read|hide BASE STEPS RULE
search() {
  _closes=$1 _rule=$4 _up=$2
  while [ -n "$_up" ] && [ ! -e "$_up" ]; do _up=${_up%/*}; done
  if [ -d "$_up/" ] && [ ! -x "$_up/" ]; then walk "$_up" "$3"; else walk "$2" "$3"; fi
}

# walk PATH STEPS. `**` follows no link. A folder that cannot be listed may hold a match, so it is closed.
# So is one whose files might be too deep to name.
walk() {
  if [ -z "$2" ] || [ "$2" = '**/' ]; then found "${1:-/}"; return; fi
  [ -d "$1/" ] || return 0
  case $1 in /proc | /sys | /dev) return ;; esac
  if [ ! -r "$1/" ] || [ ! -x "$1/" ] || [ "${#1}" -gt 3700 ]; then
    [ "$_closes" = open ] || close "$_closes" "$1"
    return
  fi
  case $2 in
    '**/'*)
      find_quickly "$1" "${2#*/}" && return
      walk "$1" "${2#*/}"
      for _entry in "$1"/*/ "$1"/.[!.]*/ "$1"/..?*/; do
        [ ! -d "$_entry" ] || [ -L "${_entry%/}" ] || walk "${_entry%/}" "$2"
      done ;;
    *)
      case ${2%%/*} in
        *[*?[]*)
          for _entry in "$1"/* "$1"/.[!.]* "$1"/..?*; do
            ! named "${2%%/*}" "${_entry##*/}" || step "$_entry" "${2#*/}"
          done ;;
        *) step "$1/${2%%/*}" "${2#*/}" ;;
      esac ;;
  esac
}

# find_quickly FOLDER STEPS does the walk beneath a last `**` with find, and fails if that met any
# trouble. Each path starts with two slashes, which no line inside a name can.
find_quickly() {
  case ${1:+named}:$2 in :* | *'**/'* | *\?* | *\[*) return 1 ;; esac
  _found=$(find "/$1" -name "${2%%/*}" 2>/dev/null && echo //) || return 1
  _candidate=
  while IFS= read -r _row; do
    case $_row in //*) ;; *) _candidate="$_candidate
$_row"; continue ;; esac
    [ "${#_candidate}" -le 3700 ] || return 1
    if [ "${_candidate:-$1}" != "$1" ]; then
      if [ -x "${_candidate%/*}/" ]; then step "$_candidate" "${2#*/}"; else walk "${_candidate%/*}" "$2"; fi
    fi
    _candidate=${_row#/}
  done <<END
$_found
END
  return 0
}

step() { if [ -e "$1" ] || [ -L "$1" ]; then walk "$1" "$2"; fi; }

found() {
  _matches=$((_matches + 1))
  [ "$_matches" -le "$_most_places" ] || fail "wildcards match over $_most_places paths, too many to mount: $_rule"
  if ! may_read "$1"; then _access=hide; elif may_write "$1"; then _access='write'; else _access='read'; fi
  if [ "$_closes" = open ]; then
    [ "$_access" = hide ] || open "$_access" "$1"
  else
    [ "$_access" = write ] || close "$_access" "$1"
  fi
}

# A read-only mount does not keep a command from connecting, so each socket is shown or masked.
socket() {
  through_link "$1"
  [ -S "$_real" ] || return 0
  if may_connect "$_real"; then record socket "$_real"; else record close-socket "$_real"; fi
}

sockets() {
  _rows=$(cat /proc/net/unix 2>/dev/null) _last=
  while read -r _ _ _ _ _ _ _ _row; do
    case $_row in "$_last") ;; /*) socket "$_row" ;; esac
    _last=$_row
  done <<END
$_rows
END
}

# ---- Turning them into mounts

# Sets _outer and _access to the mount that holds a path.
around() {
  for _outer in $_folders; do
    eval "_top=\$_path$_outer _access=\$_kind$_outer"
    case $1/ in "${_top%/}"/*) return ;; esac
  done
  _outer=0 _top=/ _access=none
}

# Decides whether place number $1 needs a mount.
choose() {
  eval "_kind=\$_kind$1 _path=\$_path$1"
  case $_masked in *"//$_path//"*) return ;; esac
  around "$_path"
  case $_kind:$_access in
    close-*:hide | close-read:read | "$_access:$_access" | link:read | link:write) return ;;
    close-socket:private | close-self:private | close-self:read) return ;;
    close-read:* | close-self:*) _kind='read' ;;
    close-*) _kind=hide ;;
  esac
  eval "_kind$1=\$_kind _inner$_outer=yes"
  _chosen="$_chosen $1"
  if [ "$_kind" = link ] || { [ "$_kind" = hide ] && [ ! -d "$_path" ]; }; then
    _masked="$_masked//$_path//"
  elif [ -d "$_path" ] || [ "$_kind" = private ]; then
    _folders="$1 $_folders"
  fi
  # The folders in between are pinned inside a writable mount, and made inside a hidden one.
  _up=${_path%/*}
  while [ "${#_up}" -gt "${#_top}" ]; do
    case $_between in *"//$_up//"*) break ;; esac
    _between="$_between//$_up//" _count=$((_count + 1))
    eval "_path$_count=\$_up _between$_outer=\"$_count \${_between$_outer-}\""
    _up=${_up%/*}
  done
}

add() {
  for _word; do
    _words=$((_words + 1))
    eval "_word$_words=\$_word"
    _arguments="$_arguments \"\$_word$_words\""
  done
}

mount_place() {
  eval "_kind=\$_kind$1 _path=\$_path$1 _target=\$_target$1 _inner=\${_inner$1-} _list=\${_between$1-}"
  case $_kind in
    private) add --perms 1777 --tmpfs "$_path" ;;
    device) add --dev-bind-try "$_path" "$_path" ;;
    link) add --symlink "$_target" "$_path" ;;
    read | socket) add --ro-bind "$_path" "$_path" ;;
    write)
      # A mount point cannot be renamed, even when a later mount covers it. Nothing can cover the root.
      if [ "$_path" = / ] || [ -z "$_list" ]; then _bind=--bind; else _bind=--ro-bind; fi
      for _number in "$1" $_list; do eval "add $_bind \"\$_path$_number\" \"\$_path$_number\""; done
      [ "$_bind" = --bind ] || add --bind "$_path" "$_path" ;;
    hide)
      [ -d "$_path" ] || { add --ro-bind /dev/full "$_path"; return; }
      if [ -n "$_inner" ]; then _mode=0111; else _mode=0000; fi
      [ "$_path" = / ] || add --perms "$_mode" --tmpfs "$_path"
      for _number in $_list; do eval "add --perms 0111 --dir \"\$_path$_number\""; done
      _hidden="$_hidden $1" ;;
  esac
  [ "$_path" != / ] || add --dev /dev --proc /proc
}

# ---- Starting the command

# Waits until the sandbox is gone, however this script ends, and answers with the command's status.
finish() {
  trap '' HUP INT QUIT TERM
  _status=125
  while read -r _line; do
    case $_line in '{ "exit-code": '[0-9]*) _line=${_line#*: } && _status=${_line%%[!0-9]*} ;; esac
  done
  release
  exit "$_status"
}

[ $# -gt 0 ] || fail "usage: sh $0 COMMAND [ARGUMENT...]"
_bwrap=$(command -v bwrap) || fail 'bubblewrap (bwrap) is not installed'
_environment=$(env) || fail 'cannot read the environment'
_count=0 _deepest=0 _holds=0 _matches=0 _words=0 _arguments='' _folders='' _masked='' _between='' _chosen='' _hidden=''
_locale=${LC_ALL-} LC_ALL=C
_high=$(printf '\200-\377 [\200-\277] [\300-\337] [\340-\357] [\360-\367]')
read -r _high _more _two _three _four <<END
$_high
END

# A folder's descriptor would lead round every mount, and the shell can close only the first ten.
exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-
for _entry in "/proc/$$/fd"/*; do
  [ ! -d "$_entry" ] || fail "descriptor ${_entry##*/} is an open folder; close it first"
done

trap release EXIT
trap 'exit 125' HUP INT TERM
places
searches
sockets
if [ -f "$0" ]; then
  _self=$(real "$0" && echo .) || fail "cannot find out where $0 lies, to protect it"
  record close-self "${_self%??}"
fi

_level=0
while [ "$_level" -le "$_deepest" ]; do
  eval "_numbers=\${_level$_level-}"
  for _each in $_numbers; do choose "$_each"; done
  _level=$((_level + 1))
done
for _each in $_chosen; do mount_place "$_each"; done
for _each in $_hidden; do eval "add --remount-ro \"\$_path$_each\""; done

# Root needs no capability to change the kernel's settings.
[ ! -w /proc/sys/kernel/core_pattern ] || add --ro-bind /proc/sys /proc/sys
if [ -n "${TMPDIR-}" ]; then
  around "$(real "$TMPDIR")"
  [ "$_access" = write ] || add --setenv TMPDIR /tmp
fi
_here=$(pwd -P && echo .) && _here=${_here%??}
around "$_here"
if [ "$_access" = hide ] || { [ "$_access" = private ] && [ "$_here" != "$_top" ]; }; then
  echo 'fence: the current folder does not show in the sandbox, so the command starts in /' >&2
  _here=/
fi
add --chdir "$_here"
options

# On a terminal, Ctrl-C is for the command and not for bwrap. Elsewhere a session of its own costs nothing.
_ignored=
if [ ! -t 0 ] && [ ! -t 1 ] && [ ! -t 2 ]; then
  add --new-session
elif env --default-signal=INT true 2>/dev/null; then
  _ignored='INT QUIT'
  set -- env --default-signal=INT,QUIT sh -c 'exec "$@"' sh "$@"
fi
eval "set -- \"\$_bwrap\" $_arguments --seccomp 9 --json-status-fd 6 --sync-fd 5 -- \"\$@\""

# Variables are dropped before bwrap starts, since its own environment can be read from inside.
while IFS= read -r _line; do
  case $_line in [!=]*=*) may_see "${_line%%=*}" || set -- -u "${_line%%=*}" "$@" ;; esac
done <<END
$_environment
END
LC_ALL=$_locale

trap - EXIT HUP INT TERM
for _signal in $_ignored; do trap '' "$_signal"; done
exec 8<&0 7>&1
# shellcheck disable=SC2059
printf "$_seccomp" | exec env "$@" 9<&0 6>&1 5>&1 <&8 >&7 8<&- 7>&- | finish
