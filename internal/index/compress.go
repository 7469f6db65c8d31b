package index

import (
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"egg-checkpoint/checkpoint"
)

const largestUnpacked = 4 * checkpoint.MaxCheckpointSize

// The zstd encoder and decoder are made on first use, and cannot fail with these options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(largestUnpacked))
		return decoder
	})
)

// Compress returns data as one zstd frame, with a checksum.
func Compress(data []byte) []byte { return compressor().EncodeAll(data, nil) }

// Decompress is the inverse of Compress.
func Decompress(frame []byte) ([]byte, error) {
	data, err := decompressor().DecodeAll(frame, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return data, nil
}

// pack compresses a part. It saves less than Compress does, in a fraction of the time.
func pack(data []byte) []byte { return s2.Encode(nil, data) }

func unpack(packed []byte) ([]byte, error) {
	if size, _ := s2.DecodedLen(packed); size > largestUnpacked {
		return nil, ErrDamaged
	}
	data, err := s2.Decode(nil, packed)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return data, nil
}
