package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestRaceRotatesAndTakesMedians(t *testing.T) {
	var order string
	scripted := func(name string, values ...float64) entrant {
		return entrant{name, func() (figures, error) {
			order += name
			if len(values) == 0 {
				return nil, errors.New("broken")
			}
			value := values[0]
			values = values[1:]
			return figures{value, -value}, nil
		}}
	}
	results := race(4, scripted("a", 90, 1, 2, 4), scripted("b", 5, 5, 5, 5), scripted("c", 7))
	if order != "abc"+"bca"+"ab"+"ab" {
		t.Errorf("order: %s", order)
	}
	if !slices.Equal(results[0].medians, figures{3, -3}) || results[1].medians[0] != 5 || results[2].err == nil {
		t.Errorf("results: %v", results)
	}
}

func TestReportJudgesOnlyWhatRan(t *testing.T) {
	ours, slow, fast := known("", 0.02, nil), known("slow", 0.1, nil), known("fast", 0.01, nil)
	broken := result{name: "gone", err: errors.New("a|b\nmore")}
	var r report
	r.add("met", seconds, ratioAtMost(0.5), ours, slow, fast)
	r.add("missed", seconds, addsAtMost(0.005), ours, fast)
	r.add("alone", seconds, ratioAtMost(0.5), ours, broken)
	r.add("memory", megabytes, atMost(32e6, megabytes), known("", 40e6, nil), broken)
	if r.failures != nil {
		t.Errorf("an alternative's failure counts as pisetup's: %v", r.failures)
	}
	r.add("broken", seconds, ratioAtMost(0.5), broken, slow)
	if r.failures == nil {
		t.Error("pisetup's failure is lost")
	}
	const want = `| met | 20 ms | slow | 100 ms | 0.20× | ≤ 0.5× | yes |
|  |  | fast | 10 ms | 2.00× |  |  |
| missed | 20 ms | fast | 10 ms | 2.00× | adds ≤ 5.0 ms | **no** |
| alone | 20 ms | gone | not run: a\|b |  | ≤ 0.5× | unknown |
| memory | 40 MB | gone | not run: a\|b |  | ≤ 32 MB | **no** |
| broken | failed | slow | 100 ms |  | ≤ 0.5× | unknown |

Targets met: 1. Missed: 2.
`
	if got := r.markdown(); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	for _, args := range [][]string{{"-rows", "exec,strams"}, {"-rounds", "0"}, {"-engine", "lxc"}} {
		if _, err := parseFlags(args); err == nil || !strings.Contains(err.Error(), args[0]) {
			t.Errorf("%q: %v", args, err)
		}
	}
}
