package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// shell runs programs in one folder with one environment.
type shell struct {
	ctx context.Context
	dir string
	env []string
	// apart keeps the terminal's signals from its programs.
	apart bool
}

func (s shell) in(dir string) shell {
	s.dir = dir
	return s
}

func (s shell) with(variables ...string) shell {
	s.env = slices.Concat(s.env, variables)
	return s
}

// lasting goes on after Ctrl-C, to clean up.
func (s shell) lasting() shell {
	s.ctx, s.apart = context.WithoutCancel(s.ctx), true
	return s
}

func (s shell) command(argv ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &bytes.Buffer{}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay, cmd.SysProcAttr = 10*time.Second, &syscall.SysProcAttr{Setpgid: s.apart}
	return cmd
}

// explain adds to the error of a command that has ended what it said.
func explain(cmd *exec.Cmd, err error) error {
	if err == nil {
		return nil
	}
	said := strings.TrimSpace(fmt.Sprint(cmd.Stderr))
	return fmt.Errorf("%s: %w: %s\n  in %q", filepath.Base(cmd.Path), err, said[max(0, len(said)-1500):], cmd.Args)
}

func (s shell) output(argv ...string) (string, error) {
	cmd := s.command(argv...)
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), explain(cmd, err)
}

func (s shell) run(argv ...string) error {
	_, err := s.output(argv...)
	return err
}

func (s shell) runAll(commands ...[]string) error {
	for _, argv := range commands {
		if err := s.run(argv...); err != nil {
			return err
		}
	}
	return nil
}

// timed measures a command from its start to its end.
func (s shell) timed(argv ...string) trial {
	return stopwatch(func() error { return s.run(argv...) })
}

func stopwatch(work func() error) trial {
	return func() (figures, error) {
		started := time.Now()
		err := work()
		return figures{time.Since(started).Seconds()}, err
	}
}

// printed takes the figures that a command prints.
func (s shell) printed(count int, argv ...string) trial {
	return func() (figures, error) {
		text, err := s.output(argv...)
		if err != nil {
			return nil, err
		}
		return parseFigures(text, count)
	}
}

// station is a place to measure from: this machine, or a container that holds the probe.
type station struct {
	shell
	// probe is the command line that starts the probe there.
	probe []string
}

func (s station) at(dir string) station { return station{s.in(dir), s.probe} }

// pipe gives a command's seconds and peak memory. It must read in bytes and write out bytes.
func (s station) pipe(in, out int64, argv ...string) trial {
	return s.printed(2, slices.Concat(s.probe, []string{"time", strconv.FormatInt(in, 10), strconv.FormatInt(out, 10)}, argv)...)
}

func (s station) firstToken(baseURL, key string) trial {
	return s.printed(1, slices.Concat(s.probe, []string{"first-token", baseURL, key})...)
}

// background is a command that runs beside the measurements.
type background struct {
	cmd   *exec.Cmd
	ended chan struct{}
	err   error
}

func begin(cmd *exec.Cmd) (*background, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &background{cmd: cmd, ended: make(chan struct{})}
	go func() {
		p.err = explain(cmd, cmd.Wait())
		close(p.ended)
	}()
	return p, nil
}

func (p *background) wait() error {
	<-p.ended
	return p.err
}

func (p *background) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	<-p.ended
}

// await returns the moment of an event, unless the command ends without it.
func (p *background) await(event moments) (time.Time, error) {
	select {
	case at := <-event:
		return at, nil
	case <-p.ended:
	}
	select {
	case at := <-event:
		return at, nil
	case <-time.After(time.Second): // it may be on its way from a container
		return time.Time{}, fmt.Errorf("it ended early: %w", explain(p.cmd, fmt.Errorf("status %d", p.cmd.ProcessState.ExitCode())))
	}
}

// poll waits for something that announces itself in no other way.
func (p *background) poll(happened func() bool) error {
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(time.Millisecond) {
		select {
		case <-p.ended:
			return explain(p.cmd, os.ErrProcessDone)
		default:
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%q: %w", p.cmd.Args, os.ErrDeadlineExceeded)
		}
	}
	return nil
}

// moments keeps the time of the first event since it was last read. As a writer, each write is one.
type moments chan time.Time

func newMoments() moments { return make(moments, 1) }

func (m moments) mark(at time.Time) {
	select {
	case m <- at:
	default:
	}
}

func (m moments) Write(data []byte) (int, error) {
	m.mark(time.Now())
	return len(data), nil
}
