package config

import (
	"context"
	"strings"

	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/githost"
)

// nameSource sets SourceRepo from origin's URL, or to pipelineRepo if there is no origin. If thorough, it sets Origin too.
func (l *Location) nameSource(ctx context.Context, git gitinfo.Git, pipelineRepo string, thorough bool) {
	if l.Checkout.OriginURL == "" {
		l.SourceRepo, l.SourceRepoFrom = pipelineRepo, "EGG_PIPELINE_REPO"
		l.Origin.Path = pipelineRepo
		return
	}
	l.SourceRepo, l.SourceRepoFrom = l.Checkout.Repo, "origin"
	if !thorough {
		return
	}
	l.Origin, _ = githost.ParseURL(l.Checkout.OriginURL)
	if l.Origin.Host != githost.GitHub || l.SourceRepo == "" {
		l.lookBehindRewrite(ctx, git)
	}
	l.Origin.Host = l.Origin.RealHost(ctx)
	if l.SourceRepo != "" {
		l.Origin.Path = l.SourceRepo
	}
}

// lookBehindRewrite goes by origin's URL as it is stored, since insteadOf may have rewritten it to a mirror or a path.
func (l *Location) lookBehindRewrite(ctx context.Context, git gitinfo.Git) {
	// A sandbox refuses this call, which leaves the rewritten URL.
	address, _ := git.Line(ctx, gitinfo.Call{Dir: l.Checkout.Dir, Args: []string{"config", "--get", "remote.origin.url"}})
	if l.SourceRepo == "" {
		l.SourceRepo, _ = gitinfo.ParseRemote(address)
	}
	stored, ok := githost.ParseURL(address)
	// A shorthand such as corp:acme/shop names no host.
	if ok && (l.Origin.Host == "" || strings.Contains(string(stored.Host), ".")) {
		l.Origin = stored
	}
}
