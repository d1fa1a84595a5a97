// Package inputfile opens what a user names as input: a file, a pipe, or
// standard input. A pipe gives its bytes only once, so everything that is
// wanted of an input, such as its kind and its checksum, is taken on the way.
package inputfile

import (
	"bufio"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"

	"github.com/lockstep/lockstep/internal/inputerr"
)

// Stdin is the path that means standard input.
const Stdin = "-"

var errPipe = errors.New("a pipe can be read only once, in order")

// File is an open input. Seek and ReadAt fail if it is a pipe.
type File struct {
	// Name is what messages call it.
	Name string

	file    *os.File
	stream  io.Closer         // that of OfStream
	regular *io.SectionReader // nil for a pipe
	pipe    *bufio.Reader     // nil for a regular file
	sum     hash.Hash32       // nil unless it was asked for
	spooled string            // the copy that Close must remove, if any
}

// Name is what messages call the input at path.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// Stat describes an input without opening it, which for a FIFO would wait.
func Stat(path string) (fs.FileInfo, error) {
	if path == Stdin {
		return os.Stdin.Stat()
	}
	return os.Stat(path)
}

// Exists reports whether there is anything at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Of is an input that is no file, such as an array in memory.
func Of(name string, content io.ReaderAt, size int64) *File {
	return &File{Name: name, regular: io.NewSectionReader(content, 0, size)}
}

// OfStream is an input that is read as a pipe is, such as a member of an archive. It is closed with the File.
func OfStream(name string, content io.ReadCloser) *File {
	return &File{Name: name, stream: content, pipe: bufio.NewReader(content)}
}

// Open opens the input at path, which may be Stdin.
func Open(path string) (*File, error) {
	file := os.Stdin
	if path != Stdin {
		var err error
		file, err = os.Open(path)
		if err != nil {
			return nil, inputerr.Errorf("%w", err)
		}
	}
	f := &File{Name: Name(path)}
	if err := f.attach(file); err != nil {
		f.Close()
		return nil, inputerr.Errorf("%s: %w", f.Name, err)
	}
	return f, nil
}

// attach reads on from where file stands, which for standard input need not be its start.
func (f *File) attach(file *os.File) error {
	f.file, f.regular, f.pipe = file, nil, nil
	info, err := file.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder, not a file")
	case !info.Mode().IsRegular():
		f.pipe = bufio.NewReader(file)
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	f.regular = io.NewSectionReader(file, start, info.Size()-start)
	return err
}

// Close leaves standard input open.
func (f *File) Close() {
	if f.file != nil && f.file != os.Stdin {
		_ = f.file.Close() // nothing was written that is still wanted
	}
	if f.stream != nil {
		_ = f.stream.Close() // its errors were those of reading
		f.stream = nil
	}
	if f.spooled != "" {
		_ = os.Remove(f.spooled)
	}
}

func (f *File) Read(p []byte) (n int, err error) {
	if f.pipe != nil {
		n, err = f.pipe.Read(p)
	} else {
		n, err = f.regular.Read(p)
	}
	if f.sum != nil {
		f.sum.Write(p[:n])
	}
	return n, err
}

// Seek implements io.Seeker.
func (f *File) Seek(offset int64, whence int) (int64, error) {
	if f.pipe != nil {
		return 0, errPipe
	}
	return f.regular.Seek(offset, whence)
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	if f.pipe != nil {
		return 0, errPipe
	}
	return f.regular.ReadAt(p, offset)
}

// IsPipe reports whether the input can be read only once, in order.
func (f *File) IsPipe() bool { return f.pipe != nil }

// Size is the number of bytes in an input that is no pipe, or has been spooled.
func (f *File) Size() int64 { return f.regular.Size() }

// Head is up to n bytes from the start of an input that has not been read yet.
// It leaves them to be read, and any error too.
func (f *File) Head(n int) []byte {
	if f.pipe != nil {
		head, _ := f.pipe.Peek(n)
		return head
	}
	head := make([]byte, n)
	n, _ = f.regular.ReadAt(head, 0)
	return head[:n]
}

// Spool lets an input be rewound. What is left of a pipe is copied into a
// temporary file, which then is the whole input.
func (f *File) Spool() error {
	if f.pipe == nil {
		return nil
	}
	spool, err := os.CreateTemp("", "lockstep-*")
	if err != nil {
		return f.spoolError(err)
	}
	// Without a name it cannot be left behind. Windows removes it only when it is closed.
	removeErr := os.Remove(spool.Name())
	_, copyErr := io.Copy(spool, f.pipe)
	_, seekErr := spool.Seek(0, io.SeekStart)
	f.Close()
	if removeErr != nil {
		f.spooled = spool.Name()
	}
	if err := errors.Join(copyErr, seekErr, f.attach(spool)); err != nil {
		return f.spoolError(err)
	}
	return nil
}

func (f *File) spoolError(err error) error {
	return fmt.Errorf("%s is needed twice or out of order, and it could not be copied into %s: %w", f.Name, os.TempDir(), err)
}

// Rewind starts the input, and its checksum, again.
func (f *File) Rewind() error {
	if f.sum != nil {
		f.sum.Reset()
	}
	_, err := f.Seek(0, io.SeekStart)
	return err
}

// CheckDistinct refuses a pipe that is named twice: its second reader would get nothing, or wait.
func CheckDistinct(paths []string) error {
	var pipes []fs.FileInfo
	for _, path := range paths {
		info, err := Stat(path)
		if err != nil || info.IsDir() || info.Mode().IsRegular() && path != Stdin {
			continue
		}
		for _, earlier := range pipes {
			if os.SameFile(info, earlier) {
				return inputerr.Errorf("%s is given for two inputs, but can be read only once", Name(path))
			}
		}
		pipes = append(pipes, info)
	}
	return nil
}

// CheckRegular refuses a pipe, a device or a folder where only a file on disk will do.
// A path that does not exist passes, to fail when it is opened.
func CheckRegular(path string) error {
	info, _ := os.Stat(path)
	if info != nil && !info.Mode().IsRegular() {
		return inputerr.Errorf("%s: not a regular file", path)
	}
	return nil
}
