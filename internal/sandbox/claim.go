package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"pisetup/internal/engine"
)

// Claim is the right to start and stop a place's containers.
type Claim struct {
	lock *flock.Flock
}

// TryClaim returns nil while another process has the claim.
func (p Place) TryClaim() (*Claim, error) {
	if err := os.MkdirAll(p.path(), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(p.path("lock"))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return &Claim{lock}, nil
}

// Release gives the claim up. The end of the process does, too.
func (c *Claim) Release() { c.lock.Close() }

// ErrStarting means that another process has the claim, and takes no guests yet.
var ErrStarting = errors.New("another pisetup is starting or stopping this sandbox")

// ClaimOrJoin returns the claim, or else a line to the process that runs the
// sandbox. It waits up to patience for one that is starting or stopping it.
func (p Place) ClaimOrJoin(ctx context.Context, patience time.Duration) (*Claim, *Guest, error) {
	for deadline := time.Now().Add(patience); ; {
		if guest := p.Join(ctx); guest != nil {
			return nil, guest, nil
		}
		if claim, err := p.TryClaim(); claim != nil || err != nil {
			return claim, nil, err
		}
		if time.Now().After(deadline) {
			return nil, nil, ErrStarting
		}
		select {
		case <-ctx.Done():
			return nil, nil, context.Cause(ctx)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// Janitor is a process that stops the sandbox if its owner dies first.
type Janitor struct {
	lifeline *os.File
	process  *exec.Cmd
}

// HireJanitor starts this program again with args, in a session of its own, so
// that no signal meant for the owner reaches it. It must end up in Sweep.
func HireJanitor(args, environ []string) (*Janitor, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// A shell waits in its place, so a run that ends well never pays for a second start of pisetup.
	process := exec.Command("/bin/sh", append([]string{"-c", `read -r dismissed || exec "$@"`, "pisetup-janitor", self}, args...)...)
	process.Stdin, process.Env, process.Dir = theirs, environ, "/"
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := process.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return &Janitor{ours, process}, nil
}

// Dismiss tells the janitor that there is nothing to do.
func (j *Janitor) Dismiss() {
	_, _ = j.lifeline.WriteString("\n")
	j.lifeline.Close()
	_ = j.process.Wait()
}

// TakeOver leaves the sandbox to the janitor.
func (j *Janitor) TakeOver() { j.lifeline.Close() }

// sweepPatience is how long a janitor waits for an engine that went down with its owner.
const sweepPatience = 2 * time.Minute

// Sweep stops what a dead owner left running. A new owner does that itself.
func Sweep(ctx context.Context, place Place, connect func() (*engine.Engine, error), then func(*engine.Engine) error) error {
	sweep := func() error {
		eng, err := connect()
		if err != nil {
			return err
		}
		claim, _, err := place.ClaimOrJoin(ctx, time.Second)
		if claim == nil {
			return err
		}
		defer claim.Release()
		place.closeDoor()
		// A start that was under way may still finish, so look twice.
		for range 2 {
			containers, err := eng.Containers(ctx, place.Label())
			if err = cmp.Or(err, killRunning(ctx, eng, containers)); err != nil {
				return err
			}
			time.Sleep(500 * time.Millisecond)
		}
		return then(eng)
	}
	for deadline := time.Now().Add(sweepPatience); ; time.Sleep(time.Second) {
		if err := sweep(); err == nil || errors.Is(err, ErrStarting) || time.Now().After(deadline) {
			return err
		}
	}
}
