package builtin

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/testsupport/testkernels"
)

func TestMain(m *testing.M) { os.Exit(testkernels.Main(m)) }
