package gateway

import (
	"slices"
	"sync"

	"pisetup/internal/gateway/dialect"
	"pisetup/internal/record"
)

// conversation follows the turns, to tell what is new in a request and whether the agent goes in circles.
type conversation struct {
	mu sync.Mutex
	// heard is what Pi has sent since the last whole reply. It sends that again with each retry.
	heard dialect.News
	// pending are the calls whose results are yet to come.
	pending []record.ToolCall
	loop    loop
}

// loop is the same calls failing turn after turn.
type loop struct {
	calls []record.ToolCall
	times int
}

// hear returns the part of news that no earlier request had.
func (c *conversation) hear(news dialect.News) (dialect.News, loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fresh := dialect.News{Prompts: after(c.heard.Prompts, news.Prompts)}
	// Without pending calls, results are a retry's or those of an earlier run that this one continues.
	if len(c.pending) > 0 && len(news.Results) > 0 {
		fresh.Results = news.Results
		switch {
		case !slices.ContainsFunc(news.Results, func(r record.ToolResult) bool { return r.Failed }):
			c.loop = loop{}
		case slices.EqualFunc(c.pending, c.loop.calls, sameCall):
			c.loop.times++
		default:
			c.loop = loop{c.pending, 1}
		}
		c.pending = nil
	}
	if len(fresh.Prompts) > 0 {
		c.loop = loop{} // a person asked for it again
	}
	c.heard = news
	return fresh, c.loop
}

// answer notes a whole reply.
func (c *conversation) answer(calls []record.ToolCall) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.heard, c.pending = dialect.News{}, calls
}

func sameCall(a, b record.ToolCall) bool { return a.Name == b.Name && a.Arguments == b.Arguments }

// after returns now without the start that it shares with before.
func after(before, now []string) []string {
	return now[sharedPrefix(before, now):]
}

func sharedPrefix[T comparable](a, b []T) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
