package wire

import (
	"os"
	"syscall"
	"unsafe"
)

// GrowPipe enlarges a stream that is a pipe, so that bulk data takes fewer
// wake-ups. Large pipes are rationed per user, so only busy ones are grown.
func GrowPipe(stream any) {
	control(stream, func(fd uintptr) {
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETPIPE_SZ, MaxPipe)
	})
}

// Unread returns how many bytes wait in a pipe, given either end of it.
func Unread(pipe *os.File) int {
	var n int32
	control(pipe, func(fd uintptr) {
		_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCINQ, uintptr(unsafe.Pointer(&n)))
	})
	return int(n)
}

func peekPipe(pipe *os.File, buffer []byte) (n int) {
	var copied [2]int
	if syscall.Pipe2(copied[:], syscall.O_CLOEXEC) != nil {
		return 0
	}
	defer syscall.Close(copied[0])
	defer syscall.Close(copied[1])
	raw, err := pipe.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Read(func(fd uintptr) bool {
		size, err := syscall.Tee(int(fd), copied[1], len(buffer), 0)
		if err == nil && size > 0 {
			n, _ = syscall.Read(copied[0], buffer)
		}
		return err != syscall.EAGAIN
	})
	return max(n, 0)
}

func control(stream any, use func(fd uintptr)) {
	if file, ok := stream.(*os.File); ok {
		if raw, err := file.SyscallConn(); err == nil {
			_ = raw.Control(use)
		}
	}
}
