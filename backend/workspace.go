package backend

import (
	"context"
	"slices"
)

// A device keeps at most so many idle workspaces, and of their bytes a share of its memory.
const maxIdleWorkspaces, workspaceShare = 4, 64

// lendWorkspace is backstage.Workspace.
func lendWorkspace(ctx context.Context, dev Device, label string, bytes int, use func(Buffer[byte]) error) error {
	d, err := coreOf(dev)
	if err != nil {
		return err
	}
	at, err := d.placeOf(ctx)
	if err != nil {
		return err
	}
	room := d.takeIdleWorkspace(at, bytes)
	if room == nil {
		allocated, err := Alloc[byte](d, label, bytes)
		if err != nil {
			return err
		}
		room = allocated.span.res
	}
	defer d.returnWorkspace(room)
	return use(Buffer[byte]{span: span{res: room, n: bytes, size: 1}})
}

// takeIdleWorkspace is nil if none is large enough and free of other queues, whose failure the call would share.
func (d *device) takeIdleWorkspace(at place, bytes int) *resource {
	isOther := func(q *queue) bool { return !q.hasEnded.Load() && (at.scope == nil || q != at.scope.queue) }
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.workspaces, func(r *resource) bool { return r.bytes >= bytes && !slices.ContainsFunc(r.queues, isOther) })
	if i < 0 {
		return nil
	}
	room := d.workspaces[i]
	room.cached, d.workspaces = false, slices.Delete(d.workspaces, i, i+1)
	return room
}

// returnWorkspace keeps it if it can, and lets the oldest go if that is too much.
func (d *device) returnWorkspace(room *resource) {
	mostBytes := max(d.info.Memory/workspaceShare, maxIdleBytes)
	if room.bytes > mostBytes {
		closeWorkspaces([]*resource{room})
		return
	}
	d.mu.Lock()
	room.cached, d.workspaces = true, append(d.workspaces, room)
	surplus := evictOldest(&d.workspaces, maxIdleWorkspaces, mostBytes, func(idle *resource) int { return idle.bytes })
	d.mu.Unlock()
	closeWorkspaces(surplus)
}

// dropWorkspaces frees the idle ones, and reports whether there were any.
func (d *device) dropWorkspaces() bool {
	d.mu.Lock()
	idle := d.workspaces
	d.workspaces = nil
	d.mu.Unlock()
	closeWorkspaces(idle)
	return len(idle) > 0
}

func closeWorkspaces(workspaces []*resource) {
	for _, room := range workspaces {
		_ = room.close() // it fails only on a broken device, which the next call reports
	}
}
