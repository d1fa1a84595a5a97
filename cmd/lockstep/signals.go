package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/files/atomicfile"
)

const (
	// grace is how long a command has to stop by itself. One that waits for a pipe never will.
	grace = 250 * time.Millisecond
	// lastWords is how long the final message may take: standard error can be a stalled pipe too.
	lastWords = 50 * time.Millisecond
)

// untilSignal returns a context that ends when the process is told to stop. If the
// command has not returned soon after, its partial files are removed and the process exits.
func untilSignal() context.Context {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-signals
		atomicfile.HandOverLargeFiles()
		cancel()
		time.Sleep(grace)
		atomicfile.Abandon()
		time.AfterFunc(lastWords, func() { os.Exit(exitInterrupted) })
		fmt.Fprintln(os.Stderr, interruptedMessage)
		os.Exit(exitInterrupted)
	}()
	return ctx
}
