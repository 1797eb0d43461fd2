#!/bin/sh
# The launcher: agents and git call jouet through this file, whose path never changes.
# `jouet setup` wrote it, and jouet rewrites it when it is upgraded or moved.
python=@PYTHON@
package=@PACKAGE@
export JOUET_LAUNCHER="$0"

# Another launcher may take this one for an install of jouet.
[ "$1" != --repair-launcher ] || exit 1

if [ -x "$python" ] && [ -f "$package/hook/client.py" ] && [ -r "$package/hook/git.sh" ]; then
	case $1:$2 in
	hook:git)
		shift 2
		set -- "$python" "$@"
		. "$package/hook/git.sh"
		;;
	hook:*)
		# The client fails only if it can't load jouet, and then leaves the payload unread.
		client=$package/hook/client.py native=$package/hook/native-client
		[ -x "$native" ] && "$native" "$python" "$client" "$2" "$3" "${4---portable}" && exit 0
		"$python" -EPS "$client" "$2" "$3" "${4---portable}" && exit 0
		;;
	*) exec "$python" -EP -m jouet "$@" ;;
	esac
fi

# The install has moved, changed its Python or broken. The first one that works points this file at
# itself, and answers this call.
repair_with() {
	"$@" --repair-launcher "$0" </dev/null >/dev/null 2>&1
}

answer_with() {
	[ "$command" = hook ] || exec "$@"
	"$@"
	exit 0
}

command=$1
repair_with "$python" -EP -m jouet && answer_with "$python" -EP -m jouet "$@"

# An agent's PATH often lacks the folders into which pipx and uv install.
data=${XDG_DATA_HOME:-$HOME/.local/share}
folders=$PATH:$PIPX_BIN_DIR:$UV_TOOL_BIN_DIR:$XDG_BIN_HOME:$HOME/.local/bin
folders=$folders:${PIPX_HOME:-$data/pipx}/venvs/jouet/bin:${UV_TOOL_DIR:-$data/uv/tools}/jouet/bin
folders=$folders:/opt/homebrew/bin:/usr/local/bin
IFS=:
set -f
for folder in $folders; do
	# A relative folder would be one in whichever repository the agent has open.
	case $folder in /*) ;; *) continue ;; esac
	[ -x "$folder/jouet" ] && repair_with "$folder/jouet" && answer_with "$folder/jouet" "$@"
done

if [ "$command" != hook ]; then
	printf '%s\n' @GONE@ >&2
	exit 1
fi

# There is none, so tell the person, once a session, in the form that their agent shows.
case $JOUET_HOOKS in 0 | false | no | off) exit 0 ;; esac
case $2:$3 in
@REPLIES@
*) exit 0 ;;
esac
told=@TOLD@
id='s/.*"(session|conversation)_id": *"([A-Za-z0-9_-]+)".*/\2/p'
session=$(command -p sed -En "$id")
if [ -n "$session" ]; then
	[ ! -e "$told/gone-$2-$session" ] || exit 0
	command -p mkdir -p "$told" && true >"$told/gone-$2-$session" || session=
fi 2>/dev/null
# Where that can't be remembered, only the session's start says it.
if [ -n "$session" ] || [ "$3" = session-start ]; then
	printf '%s\n' "$reply"
fi
exit 0
