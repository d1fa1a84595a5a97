// Package hook is where package backend leaves the calls that are for this module alone, so that it need not export them.
package hook

// Backend is set when package backend starts. Its methods are in backend/backstage.go. They take that package's
// types, which cannot be named here, so packages backstage and kernelrt each declare the interface that they need.
var Backend any
