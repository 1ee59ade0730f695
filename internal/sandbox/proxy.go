package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"pisetup/cmd/executor/layout"
	"pisetup/internal/config"
	"pisetup/internal/gen"
	"pisetup/internal/hint"
)

const (
	// maxRefused bounds the list that `allow` offers, since the agent chooses the names.
	maxRefused = 200
	// maxProxyRestarts ends a sandbox whose proxy keeps dying.
	maxProxyRestarts = 3
	// reloadPause is well over the time for which Squid takes no connection while it reloads.
	reloadPause = 150 * time.Millisecond
)

// proxyState is what the proxy lets through now. Its lock is held across a reload or restart.
type proxyState struct {
	sync.Mutex
	network config.Network
	// once holds the hosts that are open for this run only.
	once config.Network
	// generation counts starts, so that a watcher knows whether the end that it saw was meant.
	generation, crashes int
}

// writeSquidConfig writes into a folder that only the proxy mounts, since the
// file may hold the password for the company's proxy.
func (s *Sandbox) writeSquidConfig() error {
	cfg := *s.Plan.Config
	cfg.Network = s.proxy.network
	cfg.Network.Private = slices.Concat(cfg.Network.Private, s.proxy.once.Private)
	upstream, err := upstreamProxy(s.options.User)
	if err != nil {
		return err
	}
	squid, err := gen.Squid(&cfg, gen.SquidOptions{Extra: s.proxy.once.Allow, Upstream: upstream})
	if err != nil {
		return err
	}
	return writeFiles(s.Place.path("proxy"), map[string][]byte{"squid.conf": squid})
}

// upstreamProxy is the user's setting, or else the shell's, if a container can reach that.
func upstreamProxy(user *config.User) (*url.URL, error) {
	if user.UpstreamProxy != "" {
		return url.Parse(user.UpstreamProxy)
	}
	text := cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"))
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	if err != nil {
		return nil, hint.Wrap(errors.New("HTTPS_PROXY is not a URL"), "correct it, or set upstream_proxy in your own pisetup config")
	}
	if address.Scheme != "http" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		return nil, nil
	}
	return address, nil
}

func (s *Sandbox) startProxy(u *unit) error {
	s.proxy.Lock()
	defer s.proxy.Unlock()
	return s.launchProxy(u)
}

func (s *Sandbox) launchProxy(u *unit) error {
	s.proxy.generation++
	generation, said := s.proxy.generation, &tail{}
	stream, err := s.launch(u, said)
	if err != nil {
		return err
	}
	s.watchers.Go(func() {
		defer stream.Close()
		s.readAttempts(stream)
		s.proxy.Lock()
		defer s.proxy.Unlock()
		if generation != s.proxy.generation || s.life.Err() != nil {
			return
		}
		// Meanwhile there is no way out at all.
		if s.proxy.crashes++; s.proxy.crashes > maxProxyRestarts || s.restartProxy(u) != nil {
			s.lost(u, said)
		}
	})
	_, _ = s.Engine.Exec(s.life, u.spec.Name, []string{layout.ImageBinary, "listening", "10"}, io.Discard, io.Discard)
	return nil
}

func (s *Sandbox) restartProxy(u *unit) error {
	s.proxy.generation++
	if err := s.Engine.Kill(s.life, u.spec.Name); err != nil {
		return err
	}
	return s.launchProxy(u)
}

func (s *Sandbox) readAttempts(log io.Reader) {
	lines := bufio.NewReaderSize(log, 64<<10)
	for {
		line, err := lines.ReadSlice('\n')
		if attempt, ok := gen.ParseProxyLog(line); ok {
			s.options.OnAttempt(attempt)
			if !attempt.Allowed {
				s.noteRefusal(attempt)
			}
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (s *Sandbox) noteRefusal(attempt gen.Attempt) {
	name := attempt.Host
	if attempt.Port != 80 && attempt.Port != 443 {
		name = net.JoinHostPort(name, strconv.Itoa(attempt.Port))
	}
	if control := s.link(); control != nil {
		_ = control.Refused(s.life, name) // a courtesy; the record has it
	}
	host, err := config.ParseHost(name)
	if err != nil || host.Subdomains {
		return // nothing that `allow` should offer
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.memory.Refused[host.String()]; !known && len(s.memory.Refused) >= maxRefused {
		for other := range s.memory.Refused {
			delete(s.memory.Refused, other)
			break
		}
	}
	s.memory.Refused[host.String()]++
}

// HostChange opens and closes hosts in a running sandbox.
type HostChange struct {
	Allow, Private, Remove []config.Host
	// Once keeps the opened hosts apart from the project's.
	Once bool
}

// Apply returns a network with the change made, and overlapping rules folded.
func (c HostChange) Apply(network config.Network) config.Network {
	removed := func(host config.Host) bool {
		return slices.ContainsFunc(c.Remove, func(rule config.Host) bool { return rule.Covers(host) })
	}
	network.Allow = config.FoldHosts(slices.DeleteFunc(slices.Concat(network.Allow, c.Allow), removed))
	network.Private = config.FoldHosts(slices.DeleteFunc(slices.Concat(network.Private, c.Private), removed))
	return network
}

// ChangeHosts makes the proxy follow a change. Closing a host ends every open
// tunnel, since a reload would leave the host's own open.
func (s *Sandbox) ChangeHosts(ctx context.Context, change HostChange) error {
	u := s.units[s.Plan.Config.Names.Proxy]
	if u == nil {
		return nil
	}
	if err := s.Await(ctx, u.ready); err != nil {
		return err
	}
	s.proxy.Lock()
	defer s.proxy.Unlock()
	opened, other := &s.proxy.network, &s.proxy.once
	if change.Once {
		opened, other = other, opened
	}
	*opened, *other = change.Apply(*opened), HostChange{Remove: change.Remove}.Apply(*other)
	err := s.writeSquidConfig()
	switch {
	case err != nil:
	case len(change.Remove) > 0:
		err = s.restartProxy(u)
	default:
		err = s.Engine.Signal(ctx, u.spec.Name, "HUP")
		time.Sleep(reloadPause)
	}
	if err != nil {
		err = fmt.Errorf("change the proxy's hosts: %w", err)
		s.end(err) // it may still let through what was just closed
	}
	return err
}
