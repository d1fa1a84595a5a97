package programs

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/testsupport/testkernels"
)

func TestMain(m *testing.M) { os.Exit(testkernels.Main(m)) }

var programs = []program{
	{"btree", setUpBtree},
	{"cfd", setUpCfd},
	{"gaussian", setUpGaussian},
	{"heartwall", setUpHeartwall},
	{"leukocyte", setUpLeukocyte},
	{"lud", setUpLUD},
	{"myocyte", setUpMyocyte},
	{"particlefilter", setUpParticlefilter},
	{"pathfinder", setUpPathfinder},
	{"streamcluster", setUpStreamcluster},
}
