package programs

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/testsupport/testkernels"
)

func TestMain(m *testing.M) { os.Exit(testkernels.Main(m)) }

var programs = []program{
	{"attentionmerge", setUpAttentionmerge},
	{"bonds", setUpBonds},
	{"btree", setUpBtree},
	{"cfd", setUpCfd},
	{"cmp", setUpCmp},
	{"deformable", setUpDeformable},
	{"f8cast", setUpF8cast},
	{"ga", setUpGa},
	{"gaussian", setUpGaussian},
	{"gru", setUpGru},
	{"heartwall", setUpHeartwall},
	{"henry", setUpHenry},
	{"intsort", setUpIntsort},
	{"keogh", setUpKeogh},
	{"leukocyte", setUpLeukocyte},
	{"lud", setUpLUD},
	{"lutgemm", setUpLutgemm},
	{"merkle", setUpMerkle},
	{"minisweep", setUpMinisweep},
	{"mttkrp", setUpMttkrp},
	{"myocyte", setUpMyocyte},
	{"particlefilter", setUpParticlefilter},
	{"pathfinder", setUpPathfinder},
	{"perlin", setUpPerlin},
	{"quant", setUpQuant},
	{"rmsrope", setUpRmsrope},
	{"sheath", setUpSheath},
	{"slu", setUpSlu},
	{"streamcluster", setUpStreamcluster},
	{"winograd", setUpWinograd},
}
