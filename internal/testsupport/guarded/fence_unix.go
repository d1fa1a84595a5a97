//go:build unix

package guarded

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Fenced reports whether this system has guard pages.
const Fenced = true

// fence gives whole pages, between two that cannot be touched.
func fence(bytes int) (pages []byte, free func() error, err error) {
	page := os.Getpagesize()
	inside := (bytes/page + 1) * page
	all, err := unix.Mmap(-1, 0, inside+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, nil, err
	}
	pages, free = all[page:page+inside], func() error { return unix.Munmap(all) }
	if err := unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		return nil, nil, errors.Join(err, free())
	}
	return pages, free, nil
}
