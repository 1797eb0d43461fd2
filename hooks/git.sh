# Git's hooks run this, as `sh git.sh PYTHON HOOK [ARGS]`. It always exits 0.
#
# Starting Python costs more than a small commit does. So this first looks for a sign that there is
# work, and only the line about a handoff is waited for. pre-commit passes git's arguments as
# variables, which are read here in their place.

python=$1 hook=$2
shift 2
exec 2>/dev/null

case ${JOUET_HOOKS-} in 0 | false | no | off) exit 0 ;; esac

# These describe the command that git is running, and would leak into those that jouet runs.
unset GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX \
	GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_NAMESPACE \
	GIT_CONFIG_PARAMETERS GIT_REFLOG_ACTION GIT_EDITOR \
	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_DATE

git_path() {
	if [ -d .git ]; then printf %s ".git/$1"; else git rev-parse --git-path "$1"; fi
}

rebasing() {
	[ -d "$(git_path rebase-merge)" ] || [ -d "$(git_path rebase-apply)" ]
}

may_have_handoff() {
	branch=$(git symbolic-ref -q HEAD) || return
	branch=${branch#refs/heads/}
	# JSON may spell an unusual name differently, and then any handoff is reason to look.
	case $branch in *[!A-Za-z0-9/._-]*) branch= ;; esac
	git grep -qF -e "\"$branch" refs/jouet/handoffs --
}

learning_is_due() {
	case ${JOUET_LEARN-} in 0 | false | no | off) return 1 ;; esac
	[ -z "$(find "$(git_path jouet/learning.turn)" -mmin -10)" ]
}

# One sign for each step of `after_commit`, and for learning and sync, in jouet/background.
may_need_upkeep() {
	set -- "$(git rev-parse --git-common-dir)"/jouet/checks/new/*
	[ -e "$1" ] ||
		learning_is_due ||
		[ -n "$(ls "$(git rev-parse --git-common-dir)"/jouet/store.git/refs/jouet/snapshots)" ] ||
		[ -n "${JOUET_SYNC_BACKGROUND-}" ] ||
		grep -qs background "${XDG_CONFIG_HOME:-$HOME/.config}"/jouet/*.toml
}

syncs() {
	[ -f "$(git rev-parse --git-common-dir)/jouet/sync.json" ]
}

pushes_only_state() {
	case ${PRE_COMMIT_REMOTE_BRANCH-} in refs/jouet/*) return 0 ;; esac
	[ -t 0 ] && return 1
	only_state=false
	while read -r line; do
		line=${line% *}
		case ${line##* } in refs/jouet/*) only_state=true ;; *) return 1 ;; esac
	done
	$only_state
}

# A hook manager may hang up the terminal that it lent us as soon as this script ends.
in_background_if() {
	trap '' HUP
	exec </dev/null >/dev/null
	{ "$1" && exec nice "$python" -EPm jouet.hook.git "$hook"; } &
}

case $hook in
post-checkout)
	[ "${3-${PRE_COMMIT_CHECKOUT_TYPE-}}" = 1 ] && ! rebasing && may_have_handoff &&
		"$python" -EPm jouet.hook.git "$hook" </dev/null
	;;
post-commit | post-merge | post-rewrite)
	# A rebase calls post-rewrite once as it ends, and that call stands for all of its commits.
	if [ "${1-${PRE_COMMIT_REWRITE_COMMAND-}}" = rebase ] || ! rebasing; then
		in_background_if may_need_upkeep
	fi
	;;
pre-push)
	pushes_only_state || in_background_if syncs
	;;
esac
exit 0
