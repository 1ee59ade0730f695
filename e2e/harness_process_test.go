//go:build e2e

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// process is a program that runs beside the test.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	ended          chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	check(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // the status is in the result
		close(p.ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		<-p.ended
	})
	return p
}

func (p *process) wait() result {
	<-p.ended
	return result{p.t, p.cmd.Args, p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}
}

func finish(t *testing.T, cmd *exec.Cmd) result {
	t.Helper()
	return start(t, cmd).wait()
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// result is how a program ended.
type result struct {
	t              *testing.T
	args           []string
	status         int
	stdout, stderr string
}

func (r result) String() string {
	return fmt.Sprintf("%q exited with %d\nstdout: %.4000s\nstderr: %.4000s", r.args, r.status, r.stdout, r.stderr)
}

func (r result) ok() result {
	r.t.Helper()
	return r.exits(0)
}

func (r result) exits(status int) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("want status %d: %s", status, r)
	}
	return r
}

// says wants each text on one of the two outputs.
func (r result) says(texts ...string) result {
	r.t.Helper()
	contains(r.t, r.stdout+r.stderr, texts...)
	return r
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in:\n%.6000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("did not want %q in:\n%.1000s", part, text[max(0, at-500):])
		}
	}
}

// eventually waits for something that has no event to wait on.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
