package main

import (
	"fmt"
	"slices"
)

// figures are what one trial measured: seconds first, then whatever else the row needs.
type figures []float64

type trial func() (figures, error)

// entrant is one way to do a job.
type entrant struct {
	name  string
	trial trial
}

// result holds an entrant's medians, or why it has none.
type result struct {
	name    string
	medians figures
	err     error
}

// figure is the result that has figure i first.
func (r result) figure(i int) result {
	if r.err == nil {
		r.medians = r.medians[i:]
	}
	return r
}

func known(name string, value float64, err error) result {
	return result{name, figures{value}, err}
}

// race runs each entrant once a round. The order rotates, so that a drifting
// machine, or what the last entrant left behind, weighs on all alike.
func race(rounds int, entrants ...entrant) []result {
	results := make([]result, len(entrants))
	samples := make([][]figures, len(entrants))
	for round := range rounds {
		for turn := range entrants {
			if i := (round + turn) % len(entrants); results[i].err == nil {
				var sample figures
				sample, results[i].err = entrants[i].trial()
				samples[i] = append(samples[i], sample)
			}
		}
	}
	for i := range results {
		results[i] = summarize(entrants[i].name, samples[i], results[i].err)
	}
	return results
}

// warmRace is race after a round that does not count.
func warmRace(rounds int, entrants ...entrant) []result {
	race(1, entrants...)
	return race(rounds, entrants...)
}

func summarize(name string, samples []figures, err error) result {
	if err != nil {
		return result{name: name, err: err}
	}
	middle := make(figures, len(samples[0]))
	for i := range middle {
		var values []float64
		for _, sample := range samples {
			values = append(values, sample[i])
		}
		slices.Sort(values)
		middle[i] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return result{name: name, medians: middle}
}

// after is t with a preparation that is not timed.
func after(prepare func() error, t trial) trial {
	return func() (figures, error) {
		if err := prepare(); err != nil {
			return nil, err
		}
		return t()
	}
}

func unavailable(name string, why error) entrant {
	return entrant{name, func() (figures, error) { return nil, why }}
}

func parseFigures(text string, count int) (figures, error) {
	parsed, targets := make(figures, count), make([]any, count)
	for i := range parsed {
		targets[i] = &parsed[i]
	}
	if _, err := fmt.Sscan(text, targets...); err != nil {
		return nil, fmt.Errorf("want %d figures in %q: %w", count, text, err)
	}
	return parsed, nil
}
