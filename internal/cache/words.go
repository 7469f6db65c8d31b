package cache

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/pagefile"
	"egg-checkpoint/internal/cache/textindex"
	"egg-checkpoint/internal/store/source"
)

const wordsPrefix = "words-"

// errInWords tells RetryIfDamaged that the segments can stay.
var errInWords = errors.New("in the index of words")

// wordsFile is a file of the index of words. Its path is "" if it lives in memory.
type wordsFile struct {
	*textindex.File
	path string
}

// Words is the index of some rows' words. It numbers them by their place in the slice that was passed to LoadWords, and knows no others.
type Words struct {
	// Lengths has each row's length.
	Lengths []relevance.Counts
	files   []wordsFile
	// places[f][d] is the row of document d of file f.
	places [][]int32
}

// LoadWords returns the index of rows, first adding those that it lacks. No row may have a Problem in details.
// Only a search calls it, so no other question pays for the index.
func (v *View) LoadWords(ctx context.Context, rows []Row, details *Details) (*Words, error) {
	s := v.store
	words, missing := locateWords(s.scanWords(), rows)
	if len(missing) == 0 {
		return words, nil
	}
	if v.cachedOnly {
		return nil, source.ErrNotCached
	}
	unlock, held := s.lockFor(ctx, "words", len(missing))
	defer unlock()
	// Another process may have added them while we waited.
	files := s.scanWords()
	_, missing = locateWords(files, rows)
	made, err := s.indexWords(ctx, rows, missing, details)
	if err != nil {
		return nil, err
	}
	words, _ = locateWords(slices.Concat(files, made), rows)
	if held {
		s.mergeSmallWords()
	}
	return words, nil
}

// locateWords gives each row one document, though several files may have it. missing has the rows without one.
func locateWords(files []wordsFile, rows []Row) (words *Words, missing []int) {
	wanted := make(map[uint64]int32, len(rows))
	for i := range rows {
		wanted[rows[i].key] = int32(i)
	}
	words = &Words{Lengths: make([]relevance.Counts, len(rows))}
	located := make([]bool, len(rows))
	for _, file := range files {
		places, isUsed := make([]int32, len(file.Documents)), false
		for d, document := range file.Documents {
			places[d] = textindex.Unwanted
			if row, isWanted := wanted[document.Key]; isWanted && !located[row] {
				places[d], words.Lengths[row], located[row], isUsed = row, document.Length, true, true
			}
		}
		if isUsed {
			words.files, words.places = append(words.files, file), append(words.places, places)
		}
	}
	for i := range rows {
		if !located[i] {
			missing = append(missing, i)
		}
	}
	return words, missing
}

// Postings returns where a term stands, in any order.
func (w *Words) Postings(term string) (postings []relevance.Posting, err error) {
	for f, file := range w.files {
		postings, err = file.AppendPostings(postings, term, w.places[f])
		if err != nil {
			return nil, fmt.Errorf("%w %w", err, errInWords)
		}
	}
	return postings, nil
}

// indexWords makes files for the missing rows from their cached passages, on several cores if there are many.
func (s *Store) indexWords(ctx context.Context, rows []Row, missing []int, details *Details) (made []wordsFile, err error) {
	// Each worker builds a file in memory.
	const mostWorkers = 4
	workers := min(len(missing)/fewCheckpoints+1, runtime.GOMAXPROCS(0), mostWorkers)
	var mutex sync.Mutex
	done := 0
	defer s.reportProgress(len(missing), len(missing))
	working, ctx := errgroup.WithContext(ctx)
	for w := range workers {
		share, details := missing[len(missing)*w/workers:len(missing)*(w+1)/workers], details.Fork()
		working.Go(func() error {
			var builder textindex.Builder
			for i, row := range share {
				passages, err := details.Passages(row)
				if err != nil || ctx.Err() != nil {
					return errors.Join(err, context.Cause(ctx))
				}
				builder.Add(rows[row].key, passages)
				var finished []wordsFile
				if builder.Full() || i == len(share)-1 {
					file, err := s.saveWords(&builder)
					if err != nil {
						return err
					}
					finished = append(finished, file)
				}
				mutex.Lock()
				made = append(made, finished...)
				done++
				s.reportProgress(done, len(missing))
				mutex.Unlock()
			}
			return nil
		})
	}
	err = working.Wait()
	return made, err
}

func (s *Store) saveWords(builder *textindex.Builder) (wordsFile, error) {
	reader, path, err := s.save(wordsPrefix+rand.Text(), builder.Finish())
	if err != nil {
		return wordsFile{}, err
	}
	file, err := textindex.Read(reader)
	if err != nil {
		return wordsFile{}, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.words = append(slices.Clip(s.words), wordsFile{file, path})
	return wordsFile{file, path}, nil
}

// scanWords lists the index's files, to notice what other processes have added and removed. It deletes damaged ones.
func (s *Store) scanWords() []wordsFile {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	files := slices.DeleteFunc(slices.Clone(s.words), func(file wordsFile) bool { return file.path != "" })
	for _, path := range filesIn(s.dir, wordsPrefix) {
		if at := slices.IndexFunc(s.words, func(known wordsFile) bool { return known.path == path }); at >= 0 {
			files = append(files, s.words[at])
			continue
		}
		file, err := openWords(path)
		if err == nil {
			files = append(files, wordsFile{file, path})
		} else if errors.Is(err, pagefile.ErrDamaged) {
			_ = os.Remove(path)
		}
	}
	s.words = files
	return files
}

func openWords(path string) (*textindex.File, error) {
	reader, err := pagefile.Open(path)
	if err != nil {
		return nil, err
	}
	return textindex.Read(reader)
}

// mergeSmallWords merges files within tiers of size, as segments are.
func (s *Store) mergeSmallWords() {
	var smallest int64
	for _, largest := range []int64{textindex.FullSize / 256, textindex.FullSize / 32, textindex.FullSize / 8} {
		tier := slices.DeleteFunc(slices.Clone(s.scanWords()), func(file wordsFile) bool {
			return file.Size() < smallest || file.Size() >= largest
		})
		if len(tier) > segmentsPerTier {
			s.rewriteWords(tier, func(uint64) bool { return true })
		}
		smallest = largest
	}
}

// dropRemovedWords takes the checkpoints that are not live out of the index.
func (s *Store) dropRemovedWords(ctx context.Context, live map[uint64]bool) {
	if len(s.scanWords()) == 0 {
		return
	}
	unlock, _ := s.lock(ctx, "words")
	defer unlock()
	affected := slices.DeleteFunc(slices.Clone(s.scanWords()), func(file wordsFile) bool {
		return !slices.ContainsFunc(file.Documents, func(document textindex.Document) bool { return !live[document.Key] })
	})
	s.rewriteWords(affected, func(key uint64) bool { return live[key] })
}

// rewriteWords replaces files with new ones that hold what keep selects. A failure loses only what the next search adds again.
func (s *Store) rewriteWords(old []wordsFile, keep func(key uint64) bool) {
	var builder textindex.Builder
	for i, from := range old {
		err := builder.Copy(from.File, keep)
		if err != nil {
			builder = textindex.Builder{}
		}
		if builder.Full() || i == len(old)-1 && builder.Len() > 0 {
			_, _ = s.saveWords(&builder)
		}
	}
	for _, replaced := range old {
		_ = os.Remove(replaced.path)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.words = slices.DeleteFunc(slices.Clone(s.words), func(file wordsFile) bool { return slices.Contains(old, file) })
}
