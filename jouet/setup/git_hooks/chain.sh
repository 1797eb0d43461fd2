# The hook that was here keeps its name and depth, among links to its old neighbours, so that what
# it works out from its own path still holds.
here=$(CDPATH= cd -P -- "$(dirname -- "$0")" && pwd)
aside=$here.before-jouet
[ -x "$aside/@HOOK@" ] || exit 0
for neighbour in "$here"/* "$here"/.[!.]*; do
	name=${neighbour##*/}
	if [ -e "$neighbour" ] && [ ! -e "$aside/$name" ] && [ ! -L "$aside/$name" ]; then
		ln -sn "../${here##*/}/$name" "$aside/$name" 2>/dev/null
	fi
done
exec "$aside/@HOOK@" "$@"
