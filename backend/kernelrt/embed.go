//go:build !lockstep_nosource

package kernelrt

// EmbedsSources is true unless the program is built with the tag lockstep_nosource.
const EmbedsSources = true
