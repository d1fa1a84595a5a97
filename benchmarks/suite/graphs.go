package suite

import "github.com/lockstep/lockstep/backend"

type bfsArgs struct {
	Starts, Edges, Level backend.Buffer[int32]
	Reached              backend.Buffer[bool]
	Depth                int32
}

// bfs marks the unseen neighbours of a node on the frontier of a breadth-first search.
//
//lockstep:kernel
func bfs(i int, a *bfsArgs) {
	if a.Level.Data()[i] != a.Depth {
		return
	}
	for _, next := range a.Edges.Data()[a.Starts.Data()[i]:a.Starts.Data()[i+1]] {
		if a.Level.Data()[next] < 0 {
			a.Reached.Data()[next] = true
		}
	}
}

type pagerankArgs struct {
	Starts, Edges backend.Buffer[int]
	Share, Rank   backend.Buffer[float32]
}

// pagerank gathers the shares of the pages that link to one.
//
//lockstep:kernel
func pagerank(i int, a *pagerankArgs) {
	var sum float32
	for e := a.Starts.Data()[i]; e < a.Starts.Data()[i+1]; e++ {
		sum += a.Share.Data()[a.Edges.Data()[e]]
	}
	a.Rank.Data()[i] = 0.15 + 0.85*sum
}

type floydArgs struct {
	From, To backend.Buffer[int32]
	N, K     int
}

// floyd shortens the way between two nodes by going through node K.
//
//lockstep:kernel
func floyd(i int, a *floydArgs) {
	d, row, col := a.From.Data(), i/a.N, i%a.N
	a.To.Data()[i] = min(d[row*a.N+col], d[row*a.N+a.K]+d[a.K*a.N+col])
}
