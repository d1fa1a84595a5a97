package kernelrt

import (
	"math"
	"math/bits"

	"github.com/lockstep/lockstep/backend/internal/generated"
	"github.com/lockstep/lockstep/internal/kernelabi"
)

// callCooperating is call for code whose lanes are the members of one item. The item's failure is
// held back until the code has left it, since a lower member may yet fail, and would be stopped with the item.
func (c *vectorCode) callCooperating(log updateLog, run *generated.Run, firstClaim int) bool {
	head := &log.frame.head
	head.Wanted = math.MaxInt32
	failedItem, cause := -1, 0
	for {
		c.resume(log.frame)
		if c.HasLog {
			log.do()
		}
		item, site, lanes := int(head.Item), int(head.Site), head.Failed
		head.Failed = 0
		switch {
		case failedItem >= 0 && (item != failedItem || head.Resume == 0):
			run.Fail(failedItem, cause)
			return false
		case lanes != 0 && site >= firstClaim:
			run.Claim(item, site)
		case lanes != 0:
			member := min(head.Places[bits.TrailingZeros32(lanes)], kernelabi.MaxMembers-1) // it is stale if the item's own code has failed
			failedItem, cause = item, max(cause, kernelabi.CauseOf(site, int(member)))
			head.Wanted = min(head.Wanted, member)
		}
		if head.Resume == 0 {
			return true
		}
		if !run.Wants(item) {
			return false
		}
	}
}
