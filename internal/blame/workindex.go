package blame

import (
	"cmp"
	"slices"
)

// WorkIndex divides the answer to one lookup among many commits, so that each is compared only with the work under its own keys.
type WorkIndex struct {
	writers []SessionWork
	byKey   map[Hash][]workPlace
}

// workPlace is a writer's index, and an index among its edits followed by its commits.
type workPlace struct{ writer, item int }

// IndexWork takes writers as a store gives them.
func IndexWork(writers []SessionWork) *WorkIndex {
	x := &WorkIndex{writers, map[Hash][]workPlace{}}
	for w, writer := range writers {
		add := func(item int, keys Hashes) {
			for _, key := range keys {
				x.byKey[key] = append(x.byKey[key], workPlace{w, item})
			}
		}
		for i := range writer.Edits {
			add(i, writer.Edits[i].Keys())
		}
		for i := range writer.Commits {
			add(len(writer.Edits)+i, writer.Commits[i].Keys())
		}
	}
	return x
}

// Under returns the work that has any of some keys, in the store's order.
func (x *WorkIndex) Under(keys Hashes) (writers []SessionWork) {
	var places []workPlace
	for _, key := range keys {
		places = append(places, x.byKey[key]...)
	}
	slices.SortFunc(places, func(a, b workPlace) int { return cmp.Or(a.writer-b.writer, a.item-b.item) })
	places = slices.Compact(places)
	for i, place := range places {
		from := &x.writers[place.writer]
		if i == 0 || place.writer != places[i-1].writer {
			writers = append(writers, SessionWork{Session: from.Session})
		}
		if to := &writers[len(writers)-1]; place.item < len(from.Edits) {
			to.Edits = append(to.Edits, from.Edits[place.item])
		} else {
			to.Commits = append(to.Commits, from.Commits[place.item-len(from.Edits)])
		}
	}
	return writers
}
