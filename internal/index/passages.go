package index

import (
	"egg-checkpoint/internal/incident"
	"egg-checkpoint/internal/search"
)

// passage is a search.Passage as it is stored. One that is a whole message refers to it, and has no Text of its own.
type passage struct {
	search.Passage
	// Message counts from 1 among the record's Texts.
	Message int
}

func storedPassages(passages []search.Passage, texts []Text) []passage {
	numbers := make(map[string]int, len(texts))
	for i, text := range texts {
		numbers[text.Text] = i + 1
	}
	stored := make([]passage, len(passages))
	for i, p := range passages {
		stored[i] = passage{p, numbers[p.Text]}
		if stored[i].Message > 0 {
			stored[i].Text = ""
		}
	}
	return stored
}

// Passages returns all the text that a ranked search looks in. It needs the Texts too.
func (r *Record) Passages() ([]search.Passage, error) {
	texts, err := r.Texts()
	if err != nil {
		return nil, err
	}
	stored, err := decodePart[[]passage](r, WithPassages)
	passages := make([]search.Passage, len(stored))
	for i, p := range stored {
		if p.Field >= search.FieldCount || p.Message < 0 || p.Message > len(texts) {
			return nil, ErrDamaged
		}
		passages[i] = p.Passage
		if p.Message > 0 {
			passages[i].Text = texts[p.Message-1].Text
		}
	}
	return passages, err
}

// CallTexts returns the names, parameters and results of the tool calls, apart from those that are messages too.
func (r *Record) CallTexts() (texts []string, err error) {
	stored, err := decodePart[[]passage](r, WithPassages)
	for _, p := range stored {
		if p.Message == 0 && p.InCall() {
			texts = append(texts, p.Text)
		}
	}
	return texts, err
}

// SearchedTexts returns the Texts of the record's Details again.
func (r *Record) SearchedTexts() ([]string, error) {
	texts, err := r.Texts()
	if err != nil {
		return nil, err
	}
	passages, err := decodePart[[]passage](r, WithPassages)
	if err != nil {
		return nil, err
	}
	sightings, err := r.Sightings()
	return searchedTexts(texts, passages, sightings), err
}

func searchedTexts(texts []Text, passages []passage, sightings []incident.Sighting) (all []string) {
	for _, text := range texts {
		all = append(all, text.Text)
	}
	for _, p := range passages {
		if p.Message == 0 {
			all = append(all, p.Text)
		}
	}
	for _, sighting := range sightings {
		all = append(all, sighting.Symptoms...)
	}
	return all
}
