package atomicfile

import (
	"os"
	"os/exec"
)

// slowToFree is the size from which a file can take a noticeable time to remove.
const slowToFree = 64 << 20

// lifeline stays open, and so reachable, until this process ends.
var lifeline *os.File //nolint:unused // it is only kept

// HandOverLargeFiles is for a program that is about to discard its files and
// exit. Whoever closes a removed file last waits while its blocks are freed,
// which on a disk that trims takes a second for each gigabyte. So the large files
// are also opened in a cat, which reads a pipe from this process and therefore
// ends just after it. Where that cannot be done, the exit is only slower.
func HandOverLargeFiles() {
	holder := exec.Command("cat")
	holder.ExtraFiles = unfinished.openLarge()
	if len(holder.ExtraFiles) == 0 {
		return
	}
	input, output, err := os.Pipe()
	if err == nil {
		holder.Stdin, lifeline = input, output
		_ = holder.Start()
		_ = input.Close()
	}
	for _, file := range holder.ExtraFiles {
		_ = file.Close()
	}
}

func (r *registry) openLarge() (files []*os.File) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.names {
		info, err := os.Stat(name)
		if err != nil || info.Size() < slowToFree {
			continue
		}
		file, err := os.Open(name)
		if err == nil {
			files = append(files, file)
		}
	}
	return files
}
