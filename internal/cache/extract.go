package cache

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// The parts of an extract. Each is a list of its own in a segment, so a query reads only the parts that it needs.
const (
	factsPart = iota
	filesPart
	digestPart
	textPart
	rawPart
	partCount
)

var partLists = [partCount]string{"facts", "files", "digests", "text", "raw"}

// extract is all that the cache keeps of one checkpoint, encoded.
type extract struct {
	key       uint64
	parts     [partCount][]byte
	signature *phrase.Signature
	textSize  int
}

// Facts are a checkpoint's role, model, times and tokens: what costs and filters by role need beyond its summary.
type Facts struct {
	Role, Model        string
	StartedAt, EndedAt checkpoint.Time
	// Usage is the run's total so far. It is empty for a stub.
	Usage []checkpoint.ModelTokens
	// WithCopies is set for a fork: it is Usage and what was copied from another session.
	WithCopies []checkpoint.ModelTokens
	// Undercounted says that some of the run's tokens could not be read when it was captured.
	Undercounted bool
}

// Text is one distinct message.
type Text struct{ Role, Text string }

func newExtract(item source.Item, c *checkpoint.Checkpoint) *extract {
	x := &extract{key: keyOf(item.Ref)}
	messages := c.DistinctMessages()
	texts := make([]Text, len(messages))
	for i, message := range messages {
		texts[i] = Text{message.Role, message.Text()}
	}
	x.parts[factsPart] = encodeFacts(factsOf(c))
	x.parts[filesPart] = encodeFiles(c)
	x.parts[digestPart] = encodeDigest(digest.Of(c, messages))
	x.parts[textPart] = encodeTexts(texts)
	if item.Costly {
		x.parts[rawPart] = compress(item.Data)
	}
	x.sign(texts)
	return x
}

func factsOf(c *checkpoint.Checkpoint) Facts {
	facts := Facts{
		Role: c.Role(), Model: string(c.Session.Model), StartedAt: c.Session.StartedAt, EndedAt: c.Session.EndedAt,
		Usage: c.TokensByModel(),
	}
	if c.Usage != nil {
		facts.WithCopies, facts.Undercounted = c.Usage.WithCopies, c.Usage.UnreadLines > 0
	}
	return facts
}

// signatures is a pool of spare signatures. At 8 KB, one is larger than the rest of a small checkpoint's extract.
var signatures = sync.Pool{New: func() any { return new(phrase.Signature) }}

// sign computes the extract's search signature from its messages.
func (x *extract) sign(texts []Text) {
	x.signature, _ = signatures.Get().(*phrase.Signature)
	*x.signature = phrase.Signature{}
	for _, text := range texts {
		x.signature.Add(text.Text)
		x.textSize += len(text.Text)
	}
}

func encodeFacts(facts Facts) (e pagefile.Encoder) {
	e.String(facts.Role)
	e.String(facts.Model)
	e.Int(int64(facts.StartedAt))
	e.Int(int64(facts.EndedAt))
	e.Bool(facts.Undercounted)
	for _, parts := range [][]checkpoint.ModelTokens{facts.Usage, facts.WithCopies} {
		e.Count(len(parts))
		for _, part := range parts {
			e.String(part.Model)
			for _, count := range []int64{part.Input, part.Output, part.CacheRead, part.CacheWrite, part.CacheWrite1h} {
				e.Int(count)
			}
		}
	}
	return e
}

func decodeFacts(record []byte) (Facts, error) {
	d := pagefile.Decode(record)
	facts := Facts{
		Role: d.String(), Model: d.String(), StartedAt: checkpoint.Time(d.Int()), EndedAt: checkpoint.Time(d.Int()),
		Undercounted: d.Bool(),
	}
	facts.Usage, facts.WithCopies = decodeTokens(d), decodeTokens(d)
	return facts, d.Err()
}

func decodeTokens(d *pagefile.Decoder) (parts []checkpoint.ModelTokens) {
	for range d.Items() {
		parts = append(parts, checkpoint.ModelTokens{
			Model:  d.String(),
			Tokens: checkpoint.Tokens{Input: d.Int(), Output: d.Int(), CacheRead: d.Int(), CacheWrite: d.Int(), CacheWrite1h: d.Int()},
		})
	}
	return parts
}

func encodeFiles(c *checkpoint.Checkpoint) (e pagefile.Encoder) {
	for _, file := range c.Files {
		e.String(file.Path)
		e.String(file.Operation)
		e.String(c.RelativePath(file.Path))
	}
	return e
}

func decodeFiles(record []byte) ([]summary.File, error) {
	d, files := pagefile.Decode(record), []summary.File{}
	for d.More() {
		files = append(files, summary.File{Path: d.String(), Operation: d.String(), Relative: d.String()})
	}
	return files, d.Err()
}

func encodeTexts(texts []Text) []byte {
	var e pagefile.Encoder
	for _, text := range texts {
		e.String(text.Role)
		e.String(text.Text)
	}
	return compress(e)
}

func decodeTexts(record []byte) (texts []Text, err error) {
	record, err = decompress(record)
	if err != nil {
		return nil, err
	}
	d := pagefile.Decode(record)
	for d.More() {
		texts = append(texts, Text{d.String(), d.String()})
	}
	return texts, d.Err()
}

func encodeDigest(gist digest.Digest) (e pagefile.Encoder) {
	e.String(gist.Task)
	e.String(gist.LastWord)
	e.String(gist.Truncated)
	e.Bool(gist.HasAnchors)
	for _, texts := range [][]string{gist.Changed, gist.Decisions, gist.Errors, gist.Remaining} {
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
	}
	e.Count(len(gist.Passes))
	for _, pass := range gist.Passes {
		e.String(pass.Key)
		e.Int(int64(pass.At))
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
	for _, texts := range []*[]string{&gist.Changed, &gist.Decisions, &gist.Errors, &gist.Remaining} {
		for range d.Items() {
			*texts = append(*texts, d.String())
		}
	}
	for range d.Items() {
		gist.Failures = append(gist.Failures, digest.Failure{
			Key: d.String(), Tool: d.String(), Subject: d.String(), Result: d.String(),
			At: checkpoint.Time(d.Int()), Count: d.Count(), Fixed: d.Bool(),
		})
	}
	for range d.Items() {
		gist.Passes = append(gist.Passes, digest.Pass{Key: d.String(), At: checkpoint.Time(d.Int())})
	}
	for range d.Items() {
		gist.Messages = append(gist.Messages, digest.Message{
			ID: d.String(), From: d.String(), To: d.String(), Type: d.String(), Text: d.String(), At: checkpoint.Time(d.Int()),
		})
	}
	return gist, d.Err()
}

// The zstd encoder and decoder are made on first use, and cannot fail with these options. Pages have checksums, so frames need none.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil,
			zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(4*checkpoint.MaxCheckpointSize))
		return decoder
	})
)

func compress(data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return compressor().EncodeAll(data, nil)
}

func decompress(record []byte) ([]byte, error) {
	data, err := decompressor().DecodeAll(record, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", pagefile.ErrDamaged, err)
	}
	return data, nil
}
