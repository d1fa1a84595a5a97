// Package storeonly lets a photon source tell package backend that its Fill only stores
// to its buffer, in whole cache lines. A GPU may then write a small batch straight to host
// memory, where a kernel that reads its output, or stores it piecemeal, would be slow.
package storeonly

import "context"

type key struct{}

// Promise marks the context of one call of Collect, CollectInto or Batches.
func Promise(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, key{}) }

// IsPromised reports whether ctx has the mark.
func IsPromised(ctx context.Context) bool { return ctx.Value(key{}) != nil }
