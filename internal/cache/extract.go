package cache

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/blame"
	"egg-checkpoint/internal/analysis/digest"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/analysis/paths"
	"egg-checkpoint/internal/analysis/phrase"
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/analysis/spend"
	"egg-checkpoint/internal/analysis/summary"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/store/source"
)

// The parts of an extract. Each is a list of its own in a segment, so a query reads only the parts that it needs.
const (
	factsPart = iota
	ledgerPart
	filesPart
	digestPart
	textPart
	passagesPart
	sightingsPart
	incidentsPart
	rawPart
	workPart
	partCount
)

var partLists = [partCount]string{"facts", "ledgers", "files", "digests", "text", "passages", "sightings", "incidents", "raw", "work"}

// extract is all that the cache keeps of one checkpoint, encoded.
type extract struct {
	key       uint64
	parts     [partCount][]byte
	signature *phrase.Signature
	textSize  int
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
	x.parts[ledgerPart] = encodeLedger(spend.ChargesOf(c))
	x.parts[filesPart] = encodeFiles(c)
	x.parts[digestPart] = encodeDigest(digest.Of(c, messages))
	x.parts[textPart] = encodeTexts(texts)
	var others []relevance.Passage
	x.parts[passagesPart], others = encodePassages(relevance.PassagesOf(c), texts)
	x.parts[workPart] = encodeWork(blame.WorkOf(c))
	sightings, incidents := incident.Of(c, messages)
	x.parts[sightingsPart], x.parts[incidentsPart] = encodeSightings(sightings), encodeIncidents(incidents)
	if item.Costly {
		x.parts[rawPart] = compress(item.Data)
	}
	x.sign(texts, others)
	return x
}

// signatures is a pool of spare signatures. At 8 KB, one is larger than the rest of a small checkpoint's extract.
var signatures = sync.Pool{New: func() any { return new(phrase.Signature) }}

// sign computes the extract's search signature from its messages and the rest of its passages.
func (x *extract) sign(texts []Text, others []relevance.Passage) {
	x.signature, _ = signatures.Get().(*phrase.Signature)
	*x.signature = phrase.Signature{}
	for _, text := range texts {
		x.signature.Add(text.Text)
		x.textSize += len(text.Text)
	}
	for _, passage := range others {
		x.signature.Add(passage.Text)
		x.textSize += len(passage.Text)
	}
}

func encodeFiles(c *checkpoint.Checkpoint) (e pagefile.Encoder) {
	tops := paths.Of(c)
	for _, file := range c.Files {
		e.String(file.Path)
		e.String(file.Operation)
		e.String(tops.Relative(file.Path))
	}
	return e
}

func decodeFiles(record []byte) ([]summary.File, error) {
	d, files := pagefile.Decode(record), []summary.File{}
	for d.More() {
		files = append(files, summary.File{Path: d.String(), Operation: d.String(), Relative: checkpoint.Label(d.String())})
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
