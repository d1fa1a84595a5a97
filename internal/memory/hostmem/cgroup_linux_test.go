package hostmem

import (
	"errors"
	"math"
	"testing"
	"testing/fstest"
)

func TestCgroupLimits(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  int
	}{
		"none": {nil, math.MaxInt},
		"v2, set on a parent": {map[string]string{
			"proc/self/cgroup": "0::/job/step\n", "sys/fs/cgroup/job/step/memory.max": "max\n", "sys/fs/cgroup/job/memory.max": "5000\n",
		}, 5000},
		"v1 under Slurm": {map[string]string{
			"proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n",
			"sys/fs/cgroup/memory/other/memory.limit_in_bytes":       "1\n",
			"sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes": "6000\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes":             "9223372036854771712\n",
		}, 6000},
		"v1 in a container": {map[string]string{
			"proc/self/cgroup": "4:memory:/docker/abc\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "7000\n",
		}, 7000},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := cgroupLimit(root); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestMakeRefusesWhatCannotBeGiven(t *testing.T) {
	if _, err := Make[uint64](1 << 62); !errors.Is(err, ErrOverflow) {
		t.Errorf("got %v", err)
	}
	if _, err := Make[byte](uint64(Total())); !errors.Is(err, ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}
