package gitinfo

// InsideCheckout reports whether dir lies below the top of a checkout, where `git add` could stage its files.
func InsideCheckout(dir string) bool {
	_, found := TopFolder(dir)
	return found && !HasGitEntry(dir)
}
