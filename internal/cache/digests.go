package cache

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/failures"
	"egg-checkpoint/internal/cache/pagefile"
)

func encodeDigest(gist digest.Digest) (e pagefile.Encoder) {
	e.String(gist.Task)
	e.String(gist.LastWord)
	e.String(gist.Truncated)
	e.Bool(gist.HasAnchors)
	for _, texts := range [][]string{gist.FollowUps, gist.Changed, gist.Decisions, gist.Errors, gist.Remaining} {
		e.Count(len(texts))
		for _, text := range texts {
			e.String(text)
		}
	}
	e.Count(len(gist.Failures))
	for _, failure := range gist.Failures {
		for _, text := range []string{failure.Key, failure.Tool, failure.Subject, failure.Result} {
			e.String(text)
		}
		e.Int(int64(failure.At))
		e.Count(failure.Count)
		e.Bool(failure.Fixed)
		e.String(string(failure.Kind))
		encodeSteps(&e, failure.Debt.Steps)
		encodeSteps(&e, failure.Debt.Echoed)
	}
	e.Count(len(gist.Passes))
	for _, pass := range gist.Passes {
		e.String(pass.Key)
		e.Int(int64(pass.At))
		encodeSteps(&e, pass.Checks)
	}
	e.Count(len(gist.Corrections))
	for _, correction := range gist.Corrections {
		for _, text := range []string{string(correction.Outcome), correction.Tool, correction.Subject, correction.Said} {
			e.String(text)
		}
		e.Int(int64(correction.At))
	}
	e.Count(len(gist.Messages))
	for _, message := range gist.Messages {
		for _, text := range []string{message.ID, message.From, message.To, message.Type, message.Text} {
			e.String(text)
		}
		e.Int(int64(message.At))
	}
	return e
}

func decodeDigest(record []byte) (digest.Digest, error) {
	d := pagefile.Decode(record)
	gist := digest.Digest{Task: d.String(), LastWord: d.String(), Truncated: d.String(), HasAnchors: d.Bool()}
	for _, texts := range []*[]string{&gist.FollowUps, &gist.Changed, &gist.Decisions, &gist.Errors, &gist.Remaining} {
		for range d.Items() {
			*texts = append(*texts, d.String())
		}
	}
	for range d.Items() {
		gist.Failures = append(gist.Failures, digest.Failure{
			Key: d.String(), Tool: d.String(), Subject: d.String(), Result: d.String(),
			At: checkpoint.Time(d.Int()), Count: d.Count(), Fixed: d.Bool(),
			Kind: failures.Kind(d.String()), Debt: failures.Debt{Steps: decodeSteps(d), Echoed: decodeSteps(d)},
		})
	}
	for range d.Items() {
		gist.Passes = append(gist.Passes, digest.Pass{Key: d.String(), At: checkpoint.Time(d.Int()), Checks: decodeSteps(d)})
	}
	for range d.Items() {
		gist.Corrections = append(gist.Corrections, digest.Correction{
			Outcome: checkpoint.Outcome(d.String()), Tool: d.String(), Subject: d.String(), Said: d.String(), At: checkpoint.Time(d.Int()),
		})
	}
	for range d.Items() {
		gist.Messages = append(gist.Messages, digest.Message{
			ID: d.String(), From: d.String(), To: d.String(), Type: d.String(), Text: d.String(), At: checkpoint.Time(d.Int()),
		})
	}
	return gist, d.Err()
}

func encodeSteps(e *pagefile.Encoder, steps []failures.Step) {
	e.Count(len(steps))
	for _, step := range steps {
		e.String(step.Folder)
		e.Count(len(step.Words))
		for _, word := range step.Words {
			e.String(word)
		}
	}
}

func decodeSteps(d *pagefile.Decoder) (steps []failures.Step) {
	for range d.Items() {
		step := failures.Step{Folder: d.String()}
		for range d.Items() {
			step.Words = append(step.Words, d.String())
		}
		steps = append(steps, step)
	}
	return steps
}
