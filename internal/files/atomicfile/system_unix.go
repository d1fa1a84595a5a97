//go:build linux || darwin

package atomicfile

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func mayWrite(path string) bool { return !errors.Is(unix.Access(path, unix.W_OK), os.ErrPermission) }

func freeBytes(folder string) (free uint64, known bool) {
	var disk unix.Statfs_t
	if unix.Statfs(folder, &disk) != nil || disk.Blocks == 0 { // some file systems in user space say 0
		return 0, false
	}
	blocks := disk.Bavail
	if os.Geteuid() == 0 { // root may use the reserve
		blocks = disk.Bfree
	}
	return blocks * uint64(disk.Bsize), true
}

// claim marks a file as in use until release is called or the process ends.
func claim(name string) (release func()) {
	release, _ = flock(name, unix.LOCK_EX) // where there are no locks, the file's age protects it
	return release
}

func flock(name string, how int) (release func(), err error) {
	file, err := os.OpenFile(name, os.O_RDWR, 0) // NFS locks only what may be written
	if err != nil {
		return func() {}, err
	}
	release = func() { _ = file.Close() }
	for {
		err = unix.Flock(int(file.Fd()), how)
		if !errors.Is(err, unix.EINTR) {
			return release, err
		}
	}
}

// removeIfUnclaimed goes by age on a file system that has no locks.
func removeIfUnclaimed(name string) {
	release, err := flock(name, unix.LOCK_EX|unix.LOCK_NB)
	defer release()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return
	}
	if err == nil || isStale(name) {
		_ = os.Remove(name)
	}
}
