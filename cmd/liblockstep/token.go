package main

// #include "bridge.h"
import "C"

import "context"

type token struct {
	ctx    context.Context
	cancel context.CancelFunc
}

var tokens = newHandles[token]("token")

func (t token) stop() error {
	t.cancel()
	return nil
}

// contextOf takes null too, and fails if the token has been cancelled.
func contextOf(id C.handle) (context.Context, error) {
	if id == 0 {
		return context.Background(), nil
	}
	t, err := tokens.get(id)
	if err != nil {
		return nil, err
	}
	return t.ctx, t.ctx.Err()
}

//export goTokenOpen
func goTokenOpen(result *C.handle) C.int {
	return tokens.add(result, func() (t token, err error) {
		t.ctx, t.cancel = context.WithCancel(context.Background())
		return t, nil
	})
}

//export goCancel
func goCancel(id C.handle) C.int { return tokens.with(id, token.stop) }

//export goTokenClose
func goTokenClose(id C.handle) C.int { return tokens.remove(id, token.stop) }
