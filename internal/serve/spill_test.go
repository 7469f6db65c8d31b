package serve

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"egg-checkpoint/internal/session"

	"egg-checkpoint/internal/ask"
	"egg-checkpoint/internal/base/fault"
	"egg-checkpoint/internal/summary"
	"egg-checkpoint/internal/testkit"
	"egg-checkpoint/output"
)

func longRow(number int) (row summary.Row) {
	row.ID, row.Digest = fmt.Sprintf("ckpt-aaaa%04d", number), &session.Digest{}
	row.Files = []summary.File{{Path: row.ID}}[:number%2]
	row.Transcript = []session.Entry{{Text: strings.Repeat(row.ID+"\u202e", 10_000)}}[:min(number, 1)]
	return row
}

func TestAListFromItsFileEqualsOneFromMemory(t *testing.T) {
	s := newSpill(t.TempDir())
	defer s.Close()
	var plain, spilled ask.CheckpointList
	for number := range 10 {
		row := longRow(number)
		testkit.Check(t, s.spillRow(&row))
		if len(row.Files)+len(row.Transcript) > 0 || row.Digest != nil {
			t.Fatalf("row %d still holds its details", number)
		}
		plain.Rows, spilled.Rows = append(plain.Rows, longRow(number)), append(spilled.Rows, row)
	}
	var written strings.Builder
	testkit.Check(t, output.MarshalTo(&written, s.listReply(&spilled)))
	var got, want any
	testkit.Check(t, json.Unmarshal([]byte(written.String()), &got))
	testkit.Check(t, json.Unmarshal(testkit.Must(output.Marshal(newSpill("").listReply(&plain))), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %.2000s", written.String())
	}
	if left := testkit.Must(os.ReadDir(s.folder)); s.file == nil || s.memory != nil || len(left) > 0 {
		t.Errorf("%d bytes are in memory, and the folder has %v", len(s.memory), left)
	}
}

func TestDetailsPastTheLimitAreRefusedWithAdvice(t *testing.T) {
	const limit = 1 << 20
	s := newSpill(t.TempDir())
	defer s.Close()
	s.limit = limit
	for _, take := range []func(*summary.Row) error{s.spillRow, holdAtMost(limit)} {
		var err error
		taken := 0
		for ; err == nil && taken < 100; taken++ {
			err = take(new(longRow(taken)))
		}
		if taken != 7 || !fault.IsUsage(err) || !strings.Contains(err.Error(), "--limit") {
			t.Errorf("row %d gives %v", taken, err)
		}
	}
}

func TestALargeDeliveryAndItsTranscriptPassThroughFiles(t *testing.T) {
	h := shared(t)
	text := strings.Repeat("Mend the cart. ", 2*mostInMemory/15)
	transcript := `{"transcript":{"message_count":1,"messages":[{"role":"user","content":"` + text + `","timestamp":"2026-03-02T09:00:00Z"}]},`
	h.expect(h.deliver("shop", strings.Replace(spent("ckpt-aaaa0001", "acme/shop", 1, 1), "{", transcript, 1)), http.StatusCreated, "")
	listed := h.send(http.MethodGet, "shop", "/api/v1/checkpoints?checkpoint_repo=acme/bare&include=transcript", "")
	if len(listed.Data.Checkpoints) != 1 || !strings.Contains(listed.Body, strings.TrimSpace(text)) {
		t.Errorf("got %.300s", listed.Body)
	}
}

func TestAnOverflowThatCannotBeWrittenIsAnError(t *testing.T) {
	o := &overflow{folder: os.DevNull}
	_, err := io.WriteString(o, strings.Repeat("x", mostInMemory+1))
	if err == nil || refusalFor(err).status != http.StatusServiceUnavailable {
		t.Errorf("got %v", err)
	}
}
