package dataset

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/lockstep/lockstep/internal/files/inputfile"
	"github.com/lockstep/lockstep/internal/inputerr"
)

const (
	zipMagic = "PK\x03\x04"

	// maxDirectoryBytes limits the list of an archive's members, which is held in memory.
	maxDirectoryBytes = 32 << 20
	// deflateRatio is the most that deflate can shrink anything, which it does to zeros.
	deflateRatio = 1032
	// An archive is taken for a bomb if it unpacks to more than bombBytes, and to more than bombRatio times its size.
	bombBytes, bombRatio = 4 << 30, 200
)

// addNPZ reads the directory of a zip archive of .npy files.
func (s *Set) addNPZ() error {
	budget := &budgetedReader{s.input, maxDirectoryBytes}
	archive, err := zip.NewReader(budget, s.input.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // nothing is unpacked, so any name will do
		return inputerr.Errorf("%s: it is not a whole .npz, and may be truncated: %w", s.Path, err)
	}
	budget.left = -1
	if err := checkSizes(archive, s.input.Size()); err != nil {
		return inputerr.Errorf("%s: %w", s.Path, err)
	}
	var others []string
	for _, member := range archive.File {
		switch {
		case strings.HasSuffix(member.Name, "/") || holdsNoData(member.Name):
		case hasExtension(member.Name, ".npy"):
			name := arrayName(member.Name)
			err := s.Add(name, func(ctx context.Context) (*File, error) { return openMember(ctx, s.PathOf(name), member) })
			if err != nil {
				return err
			}
		default:
			others = append(others, member.Name)
		}
	}
	if len(s.arrays) == 0 && len(archive.File) > 0 {
		return inputerr.Errorf("%s: it is a zip archive with no .npy in it, so it is no .npz; if torch.save wrote it, save .safetensors instead", s.Path)
	}
	s.warnOfOthers(others)
	return nil
}

// budgetedReader fails once so many bytes have been read, unless that number is negative.
type budgetedReader struct {
	io.ReaderAt
	left int
}

func (b *budgetedReader) ReadAt(p []byte, offset int64) (int, error) {
	if b.left >= 0 {
		if len(p) > b.left {
			return 0, fmt.Errorf("its list of members has more than %d MiB", maxDirectoryBytes>>20)
		}
		b.left -= len(p)
	}
	return b.ReaderAt.ReadAt(p, offset)
}

// checkSizes refuses a directory that cannot be true, or that would take far longer to unpack than the file's size suggests.
func checkSizes(archive *zip.Reader, fileBytes int64) error {
	var packed, unpacked float64 // which cannot overflow
	for _, member := range archive.File {
		from, to := float64(member.CompressedSize64), float64(member.UncompressedSize64)
		switch {
		case member.Method != zip.Store && member.Method != zip.Deflate || member.Flags&1 != 0:
			return fmt.Errorf("%.200q is encrypted, or is not compressed by deflate as numpy does it: unpack it, and give the folder", member.Name)
		case to > deflateRatio*from || member.Method == zip.Store && to != from:
			return fmt.Errorf("%.200q claims that %.0f bytes unpack to %.0f, which cannot be", member.Name, from, to)
		}
		packed += from
		unpacked += to
	}
	switch size := float64(fileBytes); {
	case packed > size:
		return fmt.Errorf("its members claim %.0f bytes of a file of %.0f, so they overlap or are cut short", packed, size)
	case unpacked > bombBytes && unpacked > bombRatio*size:
		return fmt.Errorf("its %.0f bytes would unpack to %.0f, as a zip bomb does: if you trust it, unpack it and give the folder", size, unpacked)
	}
	return nil
}

func openMember(ctx context.Context, path string, member *zip.File) (*File, error) {
	open := func() (*inputfile.File, error) {
		content, err := member.Open()
		if err != nil {
			return nil, inputerr.Errorf("%s: the archive is damaged: %w", path, err)
		}
		return inputfile.OfStream(path, memberReader{ctx, content}), nil
	}
	input, err := open()
	if err != nil {
		return nil, err
	}
	f, err := readNPY(input)
	if err == nil {
		f.reopen = open
		err = f.storage.CheckSize(path, member.UncompressedSize64-uint64(f.storage.DataStart))
	}
	if err != nil {
		input.Close()
		return nil, err
	}
	return f, nil
}

// memberReader blames the archive for whatever is not the disk's fault, such as a wrong checksum.
type memberReader struct {
	ctx context.Context
	io.ReadCloser
}

func (m memberReader) Read(p []byte) (int, error) {
	if err := m.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := m.ReadCloser.Read(p)
	if _, isDisks := errors.AsType[*fs.PathError](err); err != nil && !errors.Is(err, io.EOF) && !isDisks {
		err = inputerr.Errorf("the archive is damaged: %w", err)
	}
	return n, err
}
