package api

import (
	"net/url"
	"strings"
	"testing"

	"egg-checkpoint/internal/base/fault"
)

func TestTargets(t *testing.T) {
	for raw, want := range map[string]Target{
		"checkpoint_repo=a/b&source_repo=c/d&repo_path=/repos/d": {"a/b", "c/d", "/repos/d"},
		"checkpoint_repo=&source_repo=c/d&repo_path=":            {SourceRepo: "c/d"},
	} {
		values, _ := url.ParseQuery(raw)
		if got, err := ParseTarget(values); got != want || err != nil {
			t.Errorf("%s is %+v (%v)", raw, got, err)
		}
	}
	for _, raw := range []string{
		"repo_path=repos", "repo_path=/repos/..", "repo_path=/a%00", "source_repo=..%2Fx", "checkpoint_repo=a", "source_repo=a/b&source_repo=a/b",
	} {
		values, _ := url.ParseQuery(raw)
		if _, err := ParseTarget(values); !fault.IsUsage(err) {
			t.Errorf("%s gives %v", raw, err)
		}
	}
}

func FuzzTarget(f *testing.F) {
	f.Add("checkpoint_repo=git.example/acme/store&source_repo=acme/shop&repo_path=/repos/shop")
	f.Fuzz(func(t *testing.T, query string) {
		values, _ := url.ParseQuery(query)
		target, err := ParseTarget(values)
		_, store := target.Store()
		if err == nil && ((store == "") != (target.CheckpointRepo == "") || strings.Contains(store+"/"+target.RepoPath+"/", "/../")) {
			t.Errorf("%q gives %+v", query, target)
		}
	})
}
