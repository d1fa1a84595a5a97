package backend

import "fmt"

// Streamer is a Driver that can start launches without waiting for them. On any other,
// and on one whose memory is the host's, each call of a Queue is done at once.
type Streamer interface {
	// NewStream is called each time that a queue goes on after a wait, so it should be quick.
	NewStream() (Stream, error)
}

// Stream does launches in the order in which they are started, each after the last has ended. One goroutine uses it at a time.
type Stream interface {
	// Start takes a launch, which it may hold back for a moment, to gather it with others. The launch has no Interrupted.
	// If it should be cut into slabs, Start does nothing and reports false. It then comes to Driver.Launch, after a Wait.
	// An error with false is this launch's alone. One with true may be that of any.
	Start(l Launch) (started bool, err error)
	// Wait is the last call. Even after an error, it returns only when no launch can touch memory any more.
	Wait() error
}

// LaunchError is for a Stream's Wait, if it knows that one launch has failed, those before it are done, and those after it have done nothing.
type LaunchError struct {
	Launch int // among those that it has started, from 0
	Err    error
}

func (e *LaunchError) Error() string {
	return fmt.Sprintf("launch %d of the stream: %v", e.Launch, e.Err)
}

// Unwrap returns the cause.
func (e *LaunchError) Unwrap() error { return e.Err }

// Gate is how a Stream keeps a hand-written kernel from running after a failure or a stop. Generated PTX sees to that itself.
type Gate struct {
	// Word has 8 bytes, and only launches change it. This one must do nothing if that is below its Ticket.
	Word   Address
	Ticket uint64
	// Stop is a flag of 4 bytes, in pinned memory. If it is set, a launch that runs stores its Ticket
	// in the Word. It is the zero Address for a kernel that is too brief to need that.
	Stop Address
}
