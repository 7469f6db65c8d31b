package gitobjects

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/base/disk"
	"egg-checkpoint/internal/base/fault"
)

// signedOnlyFile, in the mirror, remembers that the host wanted a signed commit.
const signedOnlyFile = "signed-only"

// signIfWanted pushes a commit, and returns the one that arrived. It signs only for a host that has refused an unsigned one,
// because a signer may ask for a passphrase or a touch, which nobody expects of a hook in the background.
func (m *mirror) signIfWanted(ctx context.Context, commit Commit, unsigned string, push func(made string) error) (string, error) {
	mark := filepath.Join(m.folder(), signedOnlyFile)
	var refusal error
	if os.Remove(mark) != nil || !m.signs(ctx) {
		refusal = push(unsigned)
		if !asksForSignature(refusal) {
			return unsigned, refusal
		}
		if !m.signs(ctx) {
			// No part of the commit is at fault, so this is not passed on as a Refusal.
			return "", fault.WithNext(errors.New(refusal.Error()), "To sign the store's commits, set commit.gpgsign and a signing key in git.")
		}
	}
	settings := m.remote.settingsLike(ctx, m.userSettings(), `^(user|author|committer|gpg)\.`)
	signed, err := m.commitAgain(ctx, commit, gitinfo.Call{Args: []string{"--gpg-sign"}, Config: settings})
	if err != nil {
		return "", fault.WithNext(errors.New("the store wants signed commits, and signing failed: "+err.Error()),
			"Check that `git commit -S` works here without asking anything.")
	}
	_ = disk.Replace(mark, nil)
	return signed, push(signed)
}

func asksForSignature(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && regexp.MustCompile(`(?i)\b((un)?signed|signatures?|signing|unverified)\b`).MatchString(refusal.Reason)
}

// userSettings prepares a git command that sees the user's own settings: those of the checkout, if there is one.
func (m *mirror) userSettings(args ...string) gitinfo.Call {
	if m.remote.Checkout == "" {
		return m.call(args...)
	}
	return gitinfo.Call{Dir: m.remote.Checkout, Args: args}
}

// signs reports whether the user has git sign their commits.
func (m *mirror) signs(ctx context.Context) bool {
	value, _ := m.remote.Git.Line(ctx, m.userSettings("config", "--type=bool", "commit.gpgsign"))
	return value == "true"
}
