package access

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/gitinfo"
	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/config"
	"egg-checkpoint/internal/store"
	"egg-checkpoint/internal/store/gitobjects"
	"egg-checkpoint/internal/text"
)

// States of a Step.
const (
	StepOK      = "ok"
	StepSkipped = "skipped"
	StepWarning = "warning"
	StepFailed  = "failed"
)

// DoctorStep is one thing that doctor looked at.
type DoctorStep struct {
	Name   string           `json:"name"`
	Status string           `json:"status"`
	Found  string           `json:"found"`
	Next   checkpoint.Label `json:"next"`
	// absent marks a step that worked, and found nothing.
	absent bool
}

// Diagnosis is the way to the store, step by step.
type Diagnosis struct {
	// OK says that a store can be read. Source and Store then say which.
	OK          bool             `json:"ok"`
	Source      checkpoint.Label `json:"source"`
	Store       checkpoint.Label `json:"store"`
	Checkpoints int              `json:"checkpoint_count"`
	Steps       []DoctorStep     `json:"steps"`
	// Undelivered counts the checkpoints that wait in the spool.
	Undelivered int `json:"undelivered_count"`
}

// Add appends a step that needs nothing done.
func (d *Diagnosis) Add(name, status, format string, args ...any) {
	d.Steps = append(d.Steps, DoctorStep{Name: name, Status: status, Found: fmt.Sprintf(format, args...)})
}

// AddProblem appends a step that went wrong, with what to do about it.
func (d *Diagnosis) AddProblem(name, status string, err error) {
	absent := config.HasNoRemote(err) || errors.Is(err, store.ErrNoStore)
	d.Steps = append(d.Steps, DoctorStep{name, status, err.Error(), checkpoint.Label(fault.Next(err)), absent})
}

func (d *Diagnosis) warn(name, found, next string) {
	d.Steps = append(d.Steps, DoctorStep{Name: name, Status: StepWarning, Found: found, Next: checkpoint.Label(next)})
}

// Diagnose tries every way to the store, also those after the one that answers.
func (r *Reader) Diagnose(ctx context.Context) *Diagnosis {
	d := &Diagnosis{}
	if r.Settings.NamesStore() && !r.Settings.StoreIsDefault {
		for _, name := range []string{"checkout", "source_repo", "checkpoint_repo", viaGateway} {
			d.Add(name, StepSkipped, "not needed: the store is named")
		}
		if routes, err := r.routes(ctx); err != nil {
			d.AddProblem("store", StepFailed, err)
		} else {
			r.probe(ctx, d, "store", routes[0])
		}
	} else {
		r.diagnoseLocation(d, r.locate(ctx, true))
		// Its error is one of the steps above.
		routes, _ := r.routes(ctx)
		r.diagnoseRoutes(ctx, d, routes)
	}
	if r.Settings.Demo {
		d.Add("cache", StepSkipped, "not needed for the demo")
	} else if root, lasts := r.CacheRoot(); lasts {
		d.Add("cache", StepOK, "%s", root)
	} else {
		d.warn("cache", "no folder can be made for it, so every command starts from nothing", "Set HOME or EGG_CHECKPOINT_CACHE_DIR.")
	}
	return d
}

func (r *Reader) diagnoseLocation(d *Diagnosis, l *config.Location) {
	severity := StepWarning
	if l.CheckpointRepo == "" && l.SourceRepo == "" {
		severity = StepFailed
	}
	if l.Checkout.Dir != "" {
		d.Add("checkout", StepOK, "%s (from %s)", l.Checkout.Dir, l.CheckoutFrom)
	} else {
		d.AddProblem("checkout", severity, l.CheckoutErr)
	}
	switch {
	case l.SourceRepo != "":
		d.Add("source_repo", StepOK, "%s (from %s)", l.SourceRepo, l.SourceRepoFrom)
	case errors.Is(l.CheckoutErr, gitinfo.ErrNoOrigin):
		d.AddProblem("source_repo", severity, l.CheckoutErr)
	case l.CheckoutErr != nil:
		d.Add("source_repo", StepSkipped, "there is no checkout")
	default:
		d.Add("source_repo", StepSkipped, "origin is %s, which is not owner/name", gitinfo.Redact(l.Checkout.OriginURL))
	}
	switch {
	case l.Err != nil && l.RepositoriesFile != "":
		d.AddProblem("checkpoint_repo", StepFailed, l.Err)
	case l.CheckpointRepo != "":
		d.Add("checkpoint_repo", StepOK, "%s (from %s)", l.CheckpointRepo, l.CheckpointRepoFrom)
	case l.Database.Address != "":
		d.Add("checkpoint_repo", StepSkipped, "not needed: %s names a database", l.RepositoriesFile)
	case len(l.Notes) > 0:
		d.Add("checkpoint_repo", StepWarning, "none: %s", strings.Join(l.Notes, "; "))
	case l.SourceRepo != "" && os.Getenv("EGG_REPO_CONFIG") != "" && os.Getenv("EGG_REPO_CONFIG") != l.RepositoriesFile:
		d.warn("checkpoint_repo", "none: EGG_REPO_CONFIG names a file that does not exist", "Correct it, or unset it.")
	case l.RepositoriesFile != "" && l.SourceRepo != "":
		d.Add("checkpoint_repo", StepSkipped, "none for %s in %s", l.SourceRepo, l.RepositoriesFile)
	default:
		d.Add("checkpoint_repo", StepSkipped, "none is set")
	}
}

func (r *Reader) diagnoseRoutes(ctx context.Context, d *Diagnosis, routes []route) {
	switch hasURL, hasToken := r.Settings.GatewayURL != "", r.Settings.GatewayToken != ""; {
	case len(routes) == 0:
		d.Add(viaGateway, StepSkipped, "an earlier step failed")
		d.Add(viaGit, StepSkipped, "an earlier step failed")
	case hasURL != hasToken:
		d.warn(viaGateway, "only one of GATEWAY_URL and EGG_SESSION_TOKEN is set", "Set both to use the gateway.")
	case !hasURL:
		d.Add(viaGateway, StepSkipped, "GATEWAY_URL and EGG_SESSION_TOKEN are not set")
	}
	for _, via := range routes {
		if via.way() == viaGit && via.Err != nil && errors.Is(via.Err, r.location.CheckoutErr) {
			d.Add(viaGit, StepSkipped, "there is no repository to read")
			continue
		}
		if via.IsCaptured && d.OK {
			d.Add(viaLocal, StepOK, "%s is read too", via.Name)
			continue
		}
		r.probe(ctx, d, via.way(), via)
		if via.IsCaptured && d.OK {
			d.excuseMissingStores()
		}
		if step := &d.Steps[len(d.Steps)-1]; via.way() == viaGit && gitobjects.Restricted(ctx, r.Git, r.location.Checkout.Dir) {
			step.Found += "; git is a sandbox's wrapper"
		}
	}
}

func (r *Reader) probe(ctx context.Context, d *Diagnosis, name string, via route) {
	via.private = nil
	answer, _, err := r.askFresh(ctx, via, &ask.ListLookup{Selection: ask.Selection{Limit: 1}})
	list, _ := answer.(*ask.CheckpointList)
	severity := StepFailed
	if d.OK {
		severity = StepSkipped
	}
	switch {
	case errors.Is(err, store.ErrNoStore) || err == nil && list.NoStore:
		err = fmt.Errorf("%w in %s", store.ErrNoStore, via.storeName())
		if !d.OK {
			err = fault.WithNext(err, "`egg-checkpoint capture` starts one. If yours is elsewhere, name it with --checkpoint-repo or --store.")
		}
		d.AddProblem(name, severity, err)
	case errors.Is(err, errOffline):
		r.probeCache(d, name, via)
	case err != nil:
		d.AddProblem(name, severity, fault.WithNext(errors.New(failure{route: via, err: err}.String()), "%s", fault.Next(err)))
	default:
		d.Add(name, StepOK, "%s in %s", text.Plural(list.Total, "checkpoint"), list.Store)
		for _, warning := range list.Warnings {
			step := &d.Steps[len(d.Steps)-1]
			step.Status, step.Found = StepWarning, step.Found+"; "+warning.Message
		}
		d.answeredBy(via.way(), list.Store, list.Total)
	}
}

func (r *Reader) probeCache(d *Diagnosis, name string, via route) {
	view, found := via.Cache.Last()
	if !found {
		d.AddProblem(name, StepFailed, allFailed([]failure{{route: via, err: errOffline}}))
		return
	}
	d.Add(name, StepWarning, "not asked, as --offline is set; the cache is %s old", text.Age(time.Since(view.CheckedAt)))
	d.answeredBy("cache", via.storeName(), view.Len())
}

// excuseMissingStores is for someone who only captures locally, for whom nothing is broken.
func (d *Diagnosis) excuseMissingStores() {
	for i := range d.Steps {
		if step := &d.Steps[i]; step.absent {
			step.Status, step.Next = StepSkipped, ""
		}
	}
}

func (d *Diagnosis) answeredBy(kind, store string, checkpoints int) {
	if !d.OK {
		d.OK, d.Source, d.Store, d.Checkpoints = true, checkpoint.Label(kind), checkpoint.Label(store), checkpoints
	}
}
