// Package session takes a project from the disk to a sandbox that is ready to
// start, through every check on the way, and stops that sandbox again.
package session

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"pisetup/cmd/executor/wire"
	"pisetup/internal/cli/review"
	"pisetup/internal/cli/ui"
	"pisetup/internal/config"
	"pisetup/internal/engine"
	"pisetup/internal/gateway"
	"pisetup/internal/gen"
	"pisetup/internal/project"
	"pisetup/internal/record"
	"pisetup/internal/sandbox"
	"pisetup/internal/workspace"
)

// Options say how a session differs from the usual one.
type Options struct {
	sandbox.Options
	// Yes approves the start. Trusted is for a project that pisetup itself made up.
	Yes, Trusted bool
	// RunID names the branch that takes the agent's commits.
	RunID string
	// OpenWorkspace stands in for workspace.Open.
	OpenWorkspace func(workspace.Options) (*workspace.Workspace, error)
}

// Session is a sandbox that this process owns.
type Session struct {
	App       *ui.App
	Project   *project.Project
	Workspace *workspace.Workspace
	Box       *sandbox.Sandbox
	// Record gets the commands and the hosts tried. Set it before the sandbox starts.
	Record *record.Writer

	options   Options
	place     sandbox.Place
	claim     *sandbox.Claim
	engine    func() (*engine.Engine, error)
	unlock    func()
	janitor   *sandbox.Janitor
	throwaway bool

	mu sync.Mutex
	// held are warnings that wait for Pi to give the terminal back.
	held    []error
	holding bool
}

// Connect starts to reach the engine, and returns a function that waits for that.
func Connect(ctx context.Context, name string) func() (*engine.Engine, error) {
	connect := sync.OnceValues(func() (*engine.Engine, error) { return engine.Connect(ctx, name, os.Environ()) })
	go func() { _, _ = connect() }()
	return connect
}

// New takes over the claim on a place. Close the session whatever else fails.
func New(ctx context.Context, app *ui.App, place sandbox.Place, claim *sandbox.Claim, options Options) *Session {
	return &Session{App: app, options: options, place: place, claim: claim, engine: Connect(ctx, app.Engine)}
}

// Engine waits for the connection to the engine.
func (s *Session) Engine() (*engine.Engine, error) { return s.engine() }

// Prepare fills the workspace, holds the sandbox to the rules, gets the user's
// approval, and makes the images and containers.
func (s *Session) Prepare(ctx context.Context, p *project.Project) (err error) {
	s.Project = p
	options := s.options.Options
	if options.User, err = config.LoadUser(s.App.Dirs.Config); err != nil {
		return err
	}
	if !s.options.Trusted {
		if err := s.checkDrift(); err != nil {
			return err
		}
	}
	if err := s.openWorkspace(); err != nil {
		return err
	}
	variables, err := p.Compose.Variables(s.App.Environ, s.standInForShell)
	if err != nil {
		return err
	}
	if err := s.fillWorkspace(ctx, variables); err != nil {
		return err
	}
	eng, err := s.engine()
	if err != nil {
		return err
	}
	plan, err := sandbox.NewPlan(ctx, p, s.Workspace, variables, sandbox.AccountOn(eng))
	if err != nil {
		return err
	}
	if err := s.checkWalls(plan, eng); err != nil {
		return err
	}
	if !s.options.Trusted {
		if err := s.getApproval(plan); err != nil {
			return err
		}
	}
	if err := s.hireJanitor(eng); err != nil {
		return err
	}
	options.Dirs, options.Progress, options.Warn = s.App.Dirs, s.App.Progress, s.Warn
	options.OnCommand, options.OnAttempt = s.recordCommand, s.recordAttempt
	if !options.Sealed {
		options.OnLearned = func(hosts []config.Host) error { return s.saveRegistries(ctx, hosts) }
	}
	s.Box, err = sandbox.Prepare(ctx, eng, s.place, plan, options)
	return err
}

// standInForShell fakes a key under a name that workspace.pass cannot list.
func (s *Session) standInForShell(name, value string) string {
	if slices.Contains(gateway.KeyVariables(), name) {
		name = "your model key"
	}
	return s.Workspace.Filter().Value(name, value)
}

func (s *Session) openWorkspace() (err error) {
	options := review.WorkspaceOptions(s.App, s.Project)
	options.State = s.place.State
	open := workspace.Open
	if s.options.OpenWorkspace != nil {
		open = s.options.OpenWorkspace
	}
	if s.Workspace, err = open(options); err != nil {
		return err
	}
	if s.unlock, err = s.Workspace.Lock(); err != nil {
		return err
	}
	if s.options.RunID != "" {
		s.Workspace.SetRun(s.options.RunID)
	}
	return nil
}

func (s *Session) fillWorkspace(ctx context.Context, variables map[string]string) (err error) {
	s.Workspace.Filter().Values(variables) // what is secret in the shell is secret in files too
	var report workspace.SyncReport
	err = s.App.Progress("Copying the project into the workspace", func(io.Writer) (err error) {
		report, err = s.Workspace.Sync(ctx)
		return err
	})
	review.PrintSync(s.App, report)
	return err
}

// Sync brings the operator's edits into the workspace.
func (s *Session) Sync(ctx context.Context) error {
	_, err := s.Workspace.Sync(ctx)
	return err
}

func (s *Session) recordCommand(finished wire.Finished) {
	s.Record.Command(record.Command{
		Command: finished.Command, Dir: finished.Dir, ExitCode: finished.ExitCode, Started: finished.Started,
		Duration: finished.Duration, Limit: finished.Limit, Operator: finished.Operator,
	})
}

func (s *Session) recordAttempt(attempt gen.Attempt) {
	s.Record.Host(attempt.Host, attempt.Port, attempt.Allowed)
}

// Warn reports a fault that does not end the session.
func (s *Session) Warn(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.holding:
		s.App.Warn(err)
	case !slices.ContainsFunc(s.held, func(held error) bool { return held.Error() == err.Error() }):
		s.held = append(s.held, err)
	}
}

// HoldWarnings keeps warnings off the terminal until the returned function is called.
func (s *Session) HoldWarnings() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, err := range s.held {
			s.App.Warn(err)
		}
		s.held, s.holding = nil, false
	}
}

// Stop ends every process in the sandbox. If the engine does not answer, the janitor keeps trying.
func (s *Session) Stop() (err error) {
	if s.Box != nil {
		err = s.Box.Stop()
	}
	if s.janitor != nil && err != nil {
		s.janitor.TakeOver()
		s.janitor = nil
	}
	s.Box = nil
	return err
}

// Close stops the sandbox and lets go of the workspace. It may be called twice.
func (s *Session) Close() error {
	if s.claim == nil {
		return nil
	}
	err := s.Stop()
	if s.unlock != nil {
		s.unlock()
	}
	if s.throwaway && err == nil {
		err = s.throwAway()
	}
	if s.janitor != nil {
		s.janitor.Dismiss()
	}
	s.claim.Release()
	s.claim = nil
	return err
}

// CloseInto is Close for a defer. An earlier error comes first.
func (s *Session) CloseInto(err *error) {
	closeErr := s.Close()
	if exit := (ui.Exit{}); closeErr != nil && errors.As(*err, &exit) && exit.Err == nil {
		s.App.Warn(closeErr)
	}
	*err = cmp.Or(*err, closeErr)
}
