#!/bin/sh
# A sandbox's git: a few commands and flags, only in a checkout, without standard input.
# Every failure is exit 1, and line ends after the output are lost.
echo "$*" >>'@CALLS@'
deny() {
	echo "ERROR: $1" >&2
	exit 1
}
case "$(pwd -P)/" in
'@REPOS@'/?*) ;;
*) deny "the path is outside the allowed roots" ;;
esac
for argument; do
	case "$1 $argument" in
	'ls-remote --heads' | 'fetch --quiet' | 'fetch --no-tags' | 'fetch --depth='* | 'rev-parse --verify') ;;
	'rev-parse --symbolic-full-name' | 'show --name-only') ;;
	'ls-tree -r' | 'ls-tree -l' | 'ls-tree --full-tree' | 'show --format='* | 'cat-file -p') ;;
	"$1 -"*) deny "git $1 $argument is not allowed" ;;
	remote\ * | ls-remote\ * | fetch\ * | show\ * | ls-tree\ * | rev-parse\ * | cat-file\ *) ;;
	*) deny "git $1 is not allowed" ;;
	esac
done
printed=$('@GIT@' "$@" </dev/null) || exit 1
if [ -n "$printed" ]; then
	printf '%s\n' "$printed"
fi
