//go:build cgo && linux

package cuda

// #include "shim.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"
	"unsafe"
)

// A CUDA graph launches a chain of kernels for half the cost of launching each. To build one takes as long as several launches
// of it, but it can be given new grids and arguments. So a graph is kept for each sequence of kernels that a stream's batches repeat.
const (
	leastNodes = 4
	// A sequence gets a graph when it comes for this time.
	timesForGraph = 3
	// A stream has at most so many graphs, and after a wait keeps only the latest.
	mostGraphs, keptGraphs = 96, 64
	mostCounted            = 1024
)

type graph struct {
	handles  C.ls_graph
	nodes    []C.ls_handle
	lastUsed int
}

// graphCache goes by the functions of a batch, and which of them start early, as a string.
type graphCache struct {
	built     map[string]*graph
	timesSeen map[string]int // of the sequences that have no graph
	clock     int
	key       []byte // for passing use
}

func (s *stream) launchBatch(b *batch) error {
	launches, n, args := &b.launches[0], C.int(len(b.launches)), unsafe.Pointer(unsafe.SliceData(b.args))
	g, err := s.graphFor(b)
	switch {
	case err != nil:
		return err
	case g == nil:
		return s.check(C.ls_launch_each(s.gpu, s.handle, launches, n, args))
	}
	return s.check(C.ls_graph_launch(s.gpu, s.handle, g.handles, &g.nodes[0], launches, n, args))
}

// graphFor is nil if the batch is not worth one.
func (s *stream) graphFor(b *batch) (*graph, error) {
	if len(b.launches) < leastNodes {
		return nil, nil
	}
	c := &s.graphs
	c.key, c.clock = c.key[:0], c.clock+1
	for i := range b.launches {
		launch := &b.launches[i]
		c.key = binary.LittleEndian.AppendUint64(c.key, uint64(launch.function))
		c.key = strconv.AppendBool(c.key, bool(launch.starts_early))
	}
	if g := c.built[string(c.key)]; g != nil {
		g.lastUsed = c.clock
		return g, nil
	}
	if c.countSighting() < timesForGraph || len(c.built) == mostGraphs {
		return nil, nil
	}
	var handles C.ls_graph
	nodes := make([]C.ls_handle, len(b.launches))
	status := C.ls_graph_build(s.gpu, &b.launches[0], C.int(len(nodes)), unsafe.Pointer(unsafe.SliceData(b.args)), &handles, &nodes[0])
	if err := s.check(status); err != nil {
		return nil, err
	}
	g := &graph{handles: handles, nodes: nodes, lastUsed: c.clock}
	delete(c.timesSeen, string(c.key))
	c.built[string(c.key)] = g
	return g, nil
}

func (c *graphCache) countSighting() int {
	if c.built == nil {
		c.built, c.timesSeen = map[string]*graph{}, map[string]int{}
	}
	if len(c.timesSeen) == mostCounted {
		clear(c.timesSeen)
	}
	c.timesSeen[string(c.key)]++
	return c.timesSeen[string(c.key)]
}

// dropGraphs keeps so many of the latest. None may be running.
func (s *stream) dropGraphs(kept int) (err error) {
	built := s.graphs.built
	if len(built) <= kept {
		return nil
	}
	latestFirst := slices.SortedFunc(maps.Keys(built), func(a, b string) int { return built[b].lastUsed - built[a].lastUsed })
	for _, key := range latestFirst[kept:] {
		err = cmp.Or(err, s.checkFree(C.ls_graph_destroy(s.gpu, built[key].handles)))
		delete(built, key)
	}
	return err
}
