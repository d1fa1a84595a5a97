package programs

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/testsupport/testkernels"
)

func TestMain(m *testing.M) { os.Exit(testkernels.Main(m)) }

var programs = []program{
	{"attentionmerge", setUpAttentionmerge},
	{"btree", setUpBtree},
	{"cfd", setUpCfd},
	{"ga", setUpGa},
	{"gaussian", setUpGaussian},
	{"heartwall", setUpHeartwall},
	{"henry", setUpHenry},
	{"keogh", setUpKeogh},
	{"leukocyte", setUpLeukocyte},
	{"lud", setUpLUD},
	{"lutgemm", setUpLutgemm},
	{"mttkrp", setUpMttkrp},
	{"myocyte", setUpMyocyte},
	{"particlefilter", setUpParticlefilter},
	{"pathfinder", setUpPathfinder},
	{"perlin", setUpPerlin},
	{"quant", setUpQuant},
	{"sheath", setUpSheath},
	{"streamcluster", setUpStreamcluster},
	{"winograd", setUpWinograd},
}
