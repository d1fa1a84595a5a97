package kernelrt

import (
	"unsafe"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// updateLog is where vector code leaves the updates of memory that its items share. It is done and emptied each time that the code returns.
type updateLog struct {
	*vectorCode
	frame  *Frame
	worker *generated.Worker
}

// first is the number of the entry that the code fills first. If nothing may wait, the log is full after that one.
func (l updateLog) first() int {
	if l.worker.CanDefer() {
		return kernelabi.LogEntries - 1
	}
	return 1
}

func (l updateLog) empty() { l.frame.head.LogLeft = int32(l.first() * kernelabi.EntryBytes) }

func (l updateLog) do() {
	entries := (*[kernelabi.LogEntries]kernelabi.Entry)(unsafe.Add(unsafe.Pointer(l.frame), -kernelabi.LogBytes))
	for k := l.first(); k > int(l.frame.head.LogLeft)/kernelabi.EntryBytes; k-- {
		if e := &entries[k]; e.Request.Update() == kernelabi.MakeRoom {
			l.makeRoom(e.Request.Handle())
		} else {
			l.worker.Do(e)
		}
	}
	l.empty()
}

func (l updateLog) makeRoom(staged int) {
	place := (*kernelabi.StagedPlace)(unsafe.Pointer(l.placeIn(l.frame, staged)))
	l.worker.MakeRoom(staged, int(place.Reserved))
	place.Reserved = 0
}
