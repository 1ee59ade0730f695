package history

import (
	"errors"
	"strconv"
	"strings"
)

const (
	// largestSearched is the size of the largest file that is searched for secrets by its content alone.
	largestSearched = 1 << 20
	// leastCost is what each object counts for, so that the budget also bounds their number.
	leastCost = 2 << 10
	// SearchBudget is how many bytes of history are worth a search, which takes a few seconds once.
	SearchBudget = 512 << 20
)

var errTooLarge = errors.New("it is too large to search for the project's secrets")

// searches reports whether a version of a file with an ordinary name has to be read.
func (p Policy) searches(b blob) bool {
	return p.IsPrivate(b.path) || len(p.Values) > 0 && !p.IsGiven(b.path, b.id)
}

// search returns the paths of the objects that hold a secret. A commit has the path "".
func (g git) search(objects []blob, policy Policy, budget int) (leaking []string, err error) {
	if len(objects) == 0 {
		return nil, nil
	}
	if len(objects) > budget/leastCost {
		return nil, errTooLarge
	}
	sizes, err := g.line(revisions(idsOf(objects), nil), "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	var small []blob
	for i, answer := range strings.SplitN(sizes, "\n", len(objects)) {
		// What is missing cannot be given to the agent either.
		if size, err := strconv.Atoi(answer); err == nil && size <= largestSearched {
			small = append(small, objects[i])
			budget -= max(size, leastCost)
		}
	}
	if budget < 0 {
		return nil, errTooLarge
	}
	err = g.contents(idsOf(small), func(i int, content []byte) {
		name := small[i].path
		if policy.HoldsValue(content) || name != "" && policy.IsPrivate(name) && policy.IsSecret(name, content) {
			leaking = append(leaking, name)
		}
	})
	return leaking, err
}

func idsOf(objects []blob) (ids []string) {
	for _, object := range objects {
		ids = append(ids, object.id)
	}
	return ids
}
