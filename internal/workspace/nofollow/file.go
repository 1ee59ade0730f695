package nofollow

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// File is an open regular file. It spares the system calls with which os.File
// prepares for polling, which count when every file of a project is opened.
type File struct{ fd int }

func (f File) Read(buffer []byte) (int, error) {
	for {
		n, err := unix.Read(f.fd, buffer)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 0, err
		case n == 0 && len(buffer) > 0:
			return 0, io.EOF
		default:
			return n, nil
		}
	}
}

// WriteAt writes all of data at offset.
func (f File) WriteAt(data []byte, offset int64) (written int, err error) {
	for written < len(data) {
		n, err := unix.Pwrite(f.fd, data[written:], offset+int64(written))
		if err != nil && !errors.Is(err, unix.EINTR) {
			return written, err
		}
		written += max(n, 0)
	}
	return written, nil
}

// Truncate sets the file's size.
func (f File) Truncate(size int64) error { return unix.Ftruncate(f.fd, size) }

// Chmod sets the file's permissions, whatever the umask.
func (f File) Chmod(perm fs.FileMode) error { return unix.Fchmod(f.fd, uint32(perm.Perm())) }

// Sync waits until the content is on the disk.
func (f File) Sync() error { return unix.Fsync(f.fd) }

// Close releases the file.
func (f File) Close() error { return unix.Close(f.fd) }

// Stat describes the file as it is now.
func (f File) Stat() (Info, error) {
	var stat unix.Stat_t
	err := unix.Fstat(f.fd, &stat)
	return describe(&stat), err
}

// Content opens a regular file, or the text of a link, given what Lstat or Walk
// said of it. It returns what holds for the content that it opened.
func (d *Dir) Content(name string, seen Info) (io.ReadCloser, Info, error) {
	if seen.IsLink() {
		target, err := d.Readlink(name)
		seen.Size = int64(len(target))
		return io.NopCloser(strings.NewReader(target)), seen, err
	}
	if !seen.Mode.IsRegular() {
		return nil, seen, d.fail("open", name, ErrNotRegular)
	}
	return d.open(name, unix.O_RDONLY)
}

// Rewrite opens a regular file to write into it in place.
func (d *Dir) Rewrite(name string) (File, Info, error) { return d.open(name, unix.O_WRONLY) }

// open does not block, so a file that has just been swapped for a pipe is merely refused.
func (d *Dir) open(name string, flags int) (file File, info Info, err error) {
	err = d.at("open", name, false, func(parent *Dir, base string) (err error) {
		if file.fd, err = openat(parent.fd, base, flags|unix.O_NOFOLLOW, 0); err != nil {
			return err
		}
		if info, err = file.Stat(); err == nil && !info.Mode.IsRegular() {
			err = ErrNotRegular
		}
		if err != nil {
			file.Close()
		}
		return err
	})
	return file, info, err
}

// ReadFile returns the content of a regular file of at most limit bytes.
func (d *Dir) ReadFile(name string, limit int64) ([]byte, error) {
	info, err := d.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode.IsRegular() {
		return nil, d.fail("read", name, ErrNotRegular)
	}
	if info.Size > limit {
		return nil, d.fail("read", name, ErrTooLarge)
	}
	return d.Head(name, info, limit)
}

// Head returns up to limit bytes of what Content opens.
func (d *Dir) Head(name string, seen Info, limit int64) ([]byte, error) {
	content, info, err := d.Content(name, seen)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	buffer := bytes.NewBuffer(make([]byte, 0, min(info.Size, limit)+bytes.MinRead))
	_, err = buffer.ReadFrom(io.LimitReader(content, limit))
	return buffer.Bytes(), d.fail("read", name, err)
}

// Readlink returns the text of a link.
func (d *Dir) Readlink(name string) (target string, err error) {
	err = d.at("read the link", name, false, func(parent *Dir, base string) error {
		buffer := make([]byte, 4096)
		n, err := unix.Readlinkat(parent.fd, base, buffer)
		target = string(buffer[:max(n, 0)])
		return err
	})
	return target, err
}

// Create makes a file that does not exist yet, and the folders above it.
func (d *Dir) Create(name string, perm fs.FileMode) (file File, err error) {
	err = d.at("create", name, true, func(parent *Dir, base string) (err error) {
		file.fd, err = openat(parent.fd, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm.Perm())
		return parent.give(base, err)
	})
	return file, err
}

// Symlink makes a link, and the folders above it.
func (d *Dir) Symlink(target, name string) error {
	return d.at("link", name, true, func(parent *Dir, base string) error {
		return parent.give(base, unix.Symlinkat(target, parent.fd, base))
	})
}

// Rename gives name another name in the same folder.
func (d *Dir) Rename(name, newBase string) error {
	return d.at("rename", name, false, func(parent *Dir, base string) error {
		return unix.Renameat(parent.fd, base, parent.fd, newBase)
	})
}

// Remove removes anything but a folder.
func (d *Dir) Remove(name string) error {
	return d.at("remove", name, false, func(parent *Dir, base string) error { return unix.Unlinkat(parent.fd, base, 0) })
}

// RemoveDir removes an empty folder.
func (d *Dir) RemoveDir(name string) error {
	return d.at("remove", name, false, func(parent *Dir, base string) error {
		return unix.Unlinkat(parent.fd, base, unix.AT_REMOVEDIR)
	})
}

// Chmod sets the permissions of the folder itself.
func (d *Dir) Chmod(perm fs.FileMode) error {
	return d.fail("chmod", ".", unix.Fchmod(d.fd, uint32(perm.Perm())))
}
