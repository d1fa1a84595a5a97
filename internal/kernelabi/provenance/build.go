package provenance

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// build is what can be told of how this program was made.
type build struct {
	executable string
	time       time.Time
	// byGoCommand means that go run or go test has just made it, or found it up to date.
	byGoCommand bool
}

// The folders in which the go command runs programs: its temporary one, and an entry of its cache.
var (
	temporaryFolder = regexp.MustCompile(`/go-build\d+/`)
	cacheFolder     = regexp.MustCompile(`/[0-9a-f]{64}-d/`)
)

// Taken at the start, since a program may change its folder later.
var (
	startTime      = time.Now()
	startFolder, _ = os.Getwd()
)

var thisBuild = sync.OnceValues(func() (build, error) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-buildmode", Value: "c-shared"}) {
		return build{}, errors.New("the executable is the host's, and tells nothing of a library")
	}
	executable, err := os.Executable()
	if err != nil {
		return build{}, err
	}
	if cacheFolder.MatchString(filepath.ToSlash(executable)) {
		return build{executable, startTime, true}, nil
	}
	info, err := os.Stat(executable)
	if err != nil {
		return build{}, err
	}
	return build{executable, info.ModTime(), temporaryFolder.MatchString(filepath.ToSlash(executable))}, nil
})

// cameAfter reports whether a file or folder has stayed the same since before the build.
func (b build) cameAfter(path string) bool {
	changed, err := lastChange(path)
	return err == nil && changed.Before(b.time)
}
