// Package queued is what a context says of the queues that it is within: see backend.Queue.
//
// Kernel.Run queues its work if its context allows that. So a function of ours that runs kernels
// must say what it is to a queue: a call that waits, with Waiting, or one queued call, with AsCall.
package queued

import "context"

// Scope is one call of backend.Queue.
type Scope interface {
	HasReturned() bool
}

// Call is one of the program's queued calls, however many launches it takes on a device.
type Call struct {
	// Number is 0 until the call's first run.
	Number int
	// IsQueued is set once a run has found that the call need not wait. From then on its queue calls Abandon, if there is cause.
	IsQueued bool
	// Abandon, if it is set, is told when the call has failed or may have been left half done. It gives the error to report.
	Abandon func(failure error) error
}

// Mark is one of three things: the start of a Scope, a promise to wait, or the start of a Call.
type Mark struct {
	Outer *Mark
	Scope Scope
	Waits bool
	Call  *Call
}

type key struct{}

// Innermost is nil outside any queue.
func Innermost(ctx context.Context) *Mark {
	mark, _ := ctx.Value(key{}).(*Mark)
	return mark
}

// Within gives the context of a scope's function.
func Within(ctx context.Context, scope Scope) context.Context {
	return context.WithValue(ctx, key{}, &Mark{Outer: Innermost(ctx), Scope: scope})
}

// Waiting gives a context with which runs wait, and report the failure of their queue.
func Waiting(ctx context.Context) context.Context {
	outer := Innermost(ctx)
	if outer == nil || outer.Waits {
		return ctx
	}
	return context.WithValue(ctx, key{}, &Mark{Outer: outer, Waits: true})
}

// AsCall gives a context whose runs all belong to one call.
func AsCall(ctx context.Context, call *Call) context.Context {
	outer := Innermost(ctx)
	if outer == nil {
		return ctx
	}
	return context.WithValue(ctx, key{}, &Mark{Outer: outer, Call: call})
}
