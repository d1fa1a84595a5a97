package hostmem

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cgroupLimit is the lowest memory limit of this process's control groups and
// their ancestors, or MaxInt. The files are read below root, which is "/".
//
// A line of /proc/self/cgroup is ID:CONTROLLERS:PATH. Version 2 has one line,
// with no controllers. Version 1 has a tree for each controller. A container
// may see only its own group, as the top of the tree, so missing levels are passed over.
func cgroupLimit(root fs.FS) int {
	limit := math.MaxInt
	memberships, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(memberships)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		switch {
		case controllers == "":
			limit = min(limit, lowestLimit(root, "sys/fs/cgroup", group, "memory.max"))
		case slices.Contains(strings.Split(controllers, ","), "memory"):
			limit = min(limit, lowestLimit(root, "sys/fs/cgroup/memory", group, "memory.limit_in_bytes"))
		}
	}
	return limit
}

// lowestLimit reads one file in a group and in each group above it.
func lowestLimit(root fs.FS, tree, group, file string) int {
	limit := math.MaxInt
	for level := path.Join("/", group); ; level = path.Dir(level) {
		text, _ := fs.ReadFile(root, path.Join(tree, level, file))
		bytes, err := strconv.Atoi(strings.TrimSpace(string(text)))
		if err == nil { // "max" is no limit
			limit = min(limit, bytes)
		}
		if level == "/" {
			return limit
		}
	}
}
