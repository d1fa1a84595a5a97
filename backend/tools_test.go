package backend_test

// Users run lockstep-ptx with "go run" in their own module, so their go.sum must
// cover what it imports. "go mod tidy" keeps the sums that the tests of imported
// packages need, and every kernel imports this one. make check-walkthrough fails without this.
import _ "golang.org/x/tools/go/packages"
