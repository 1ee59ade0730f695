package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const blockSize = 128 << 10

// emit writes text, which a JSON string holds without growing much. A rate of 0 bytes a second is no limit.
func emit(w io.Writer, size, rate int64) error {
	block := bytes.Repeat([]byte(strings.Repeat("x", 127)+"\n"), blockSize/128)
	started := time.Now()
	for sent := int64(0); sent < size; {
		n, err := w.Write(block[:min(blockSize, size-sent)])
		if err != nil {
			return err
		}
		if sent += int64(n); rate > 0 {
			time.Sleep(time.Until(started.Add(time.Duration(float64(sent) / float64(rate) * float64(time.Second)))))
		}
	}
	return nil
}

func drain(r io.Reader, want int64) error {
	// The wrappers keep the copy to this buffer: io.Discard's own is small.
	got, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{r}, make([]byte, blockSize))
	if err == nil && got != want {
		err = fmt.Errorf("got %d bytes of %d", got, want)
	}
	return err
}

func timeCommand(in, out int64, argv []string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return err
	}
	fed := make(chan error, 1)
	go func() {
		defer stdin.Close()
		fed <- emit(stdin, in, 0)
	}()
	if err := errors.Join(drain(stdout, out), <-fed, cmd.Wait()); err != nil {
		return err
	}
	took := time.Since(started)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak *= 1024
	}
	fmt.Println(took.Seconds(), peak)
	return nil
}
