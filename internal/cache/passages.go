package cache

import (
	"egg-checkpoint/internal/analysis/relevance"
	"egg-checkpoint/internal/cache/pagefile"
)

// encodePassages refers to the checkpoint's messages where it can, so that only the rest of its text, mostly tool calls, is stored again.
func encodePassages(passages []relevance.Passage, messages []Text) (record []byte, others []relevance.Passage) {
	numbers := make(map[string]int, len(messages))
	for i, message := range messages {
		numbers[message.Text] = i + 1
	}
	var e pagefile.Encoder
	for _, passage := range passages {
		number := numbers[passage.Text]
		e.Count(int(passage.Field))
		e.Count(passage.Entry)
		e.Count(number)
		if number == 0 {
			e.String(passage.Text)
			others = append(others, passage)
		}
	}
	return compress(e), others
}

// decodePassages leaves out the passages that are messages, if it is given none.
func decodePassages(record []byte, messages []Text) (passages []relevance.Passage, err error) {
	record, err = decompress(record)
	if err != nil {
		return nil, err
	}
	d := pagefile.Decode(record)
	for d.More() {
		field, entry, number := d.Count(), d.Count(), d.Count()
		passage := relevance.Passage{Field: relevance.Field(field), Entry: entry}
		switch {
		case field >= int(relevance.FieldCount) || messages != nil && number > len(messages):
			return nil, pagefile.ErrDamaged
		case number == 0:
			passage.Text = d.String()
		case messages != nil:
			passage.Text = messages[number-1].Text
		default:
			continue
		}
		passages = append(passages, passage)
	}
	return passages, d.Err()
}

// Passages returns all of a row's text that can be searched.
func (d *Details) Passages(row int) ([]relevance.Passage, error) {
	messages, err := d.Texts(row)
	if err != nil {
		return nil, err
	}
	return decodePart(d, row, passagesPart, func(record []byte) ([]relevance.Passage, error) { return decodePassages(record, messages) })
}

// OtherPassages returns those of a row's Passages that are not among its Texts.
func (d *Details) OtherPassages(row int) ([]relevance.Passage, error) {
	return decodePart(d, row, passagesPart, func(record []byte) ([]relevance.Passage, error) { return decodePassages(record, nil) })
}
