package cache

import (
	"egg-checkpoint/checkpoint"
	"egg-checkpoint/internal/analysis/incident"
	"egg-checkpoint/internal/cache/pagefile"
)

// Sightings returns what grouping needs of a row's failed calls.
func (d *Details) Sightings(row int) ([]incident.Sighting, error) {
	return decodePart(d, row, sightingsPart, decodeSightings)
}

// Incidents returns a row's failed calls, in the order of its Sightings.
func (d *Details) Incidents(row int) ([]incident.Incident, error) {
	return decodePart(d, row, incidentsPart, decodeIncidents)
}

func encodeSightings(sightings []incident.Sighting) (e pagefile.Encoder) {
	for _, sighting := range sightings {
		e.Int(int64(sighting.Call))
		e.Int(int64(sighting.At))
		e.Bool(sighting.IsCommand)
		e.Bool(sighting.Passed)
		e.Count(len(sighting.Symptoms))
		for _, symptom := range sighting.Symptoms {
			e.String(symptom)
		}
	}
	return e
}

func decodeSightings(record []byte) (sightings []incident.Sighting, err error) {
	d := pagefile.Decode(record)
	for d.More() {
		sighting := incident.Sighting{Call: uint64(d.Int()), At: checkpoint.Time(d.Int()), IsCommand: d.Bool(), Passed: d.Bool()}
		for range d.Items() {
			sighting.Symptoms = append(sighting.Symptoms, d.String())
		}
		sightings = append(sightings, sighting)
	}
	return sightings, d.Err()
}

func encodeIncidents(incidents []incident.Incident) []byte {
	var e pagefile.Encoder
	for _, one := range incidents {
		e.Count(one.Entry)
		e.Int(int64(one.At))
		for _, text := range []string{one.Tool, one.Subject, one.Excerpt} {
			e.String(text)
		}
		e.Bool(one.Pass != nil)
		if one.Pass != nil {
			encodePass(&e, one.Pass)
		}
	}
	return compress(e)
}

func encodePass(e *pagefile.Encoder, pass *incident.Pass) {
	e.Count(pass.Entry)
	e.String(pass.Subject)
	e.Bool(pass.Reworded)
	e.Count(pass.MoreSteps)
	e.Count(len(pass.Steps))
	for _, step := range pass.Steps {
		e.Count(step.Entry)
		for _, text := range []string{step.Kind, step.Text, step.Removed, step.Added} {
			e.String(text)
		}
	}
}

func decodeIncidents(record []byte) (incidents []incident.Incident, err error) {
	record, err = decompress(record)
	if err != nil {
		return nil, err
	}
	d := pagefile.Decode(record)
	for d.More() {
		one := incident.Incident{Entry: d.Count(), At: checkpoint.Time(d.Int()), Tool: d.String(), Subject: d.String(), Excerpt: d.String()}
		if d.Bool() {
			one.Pass = decodePass(d)
		}
		incidents = append(incidents, one)
	}
	return incidents, d.Err()
}

func decodePass(d *pagefile.Decoder) *incident.Pass {
	pass := &incident.Pass{Entry: d.Count(), Subject: d.String(), Reworded: d.Bool(), MoreSteps: d.Count(), Steps: []incident.Step{}}
	for range d.Items() {
		step := incident.Step{Entry: d.Count(), Kind: d.String(), Text: d.String(), Removed: d.String(), Added: d.String()}
		pass.Steps = append(pass.Steps, step)
	}
	return pass
}
