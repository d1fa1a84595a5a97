package suite

// graph has edges to random nodes. Their number has an exponential distribution, with a mean of 8.
func graph[T int | int32](t *trial, nodes int) (starts, edges []T) {
	starts = []T{0}
	for range nodes {
		for range int(8.5 * t.ExpFloat64()) {
			edges = append(edges, T(t.IntN(nodes)))
		}
		starts = append(starts, T(len(edges)))
	}
	return starts, edges
}

func setUpBFS(t *trial) {
	const depth = 1
	n := t.size(300, 1<<18, 1<<22)
	starts, edges := graph[int32](t, n)
	level, reached := values(n, func() int32 { return t.Int32N(4) - 2 }), make([]bool, n)
	use(t, bfsKernel, n, bfsArgs{in(t, starts), in(t, edges), in(t, level), out(t, reached), depth})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			if level[i] != depth {
				continue
			}
			for _, next := range edges[starts[i]:starts[i+1]] {
				if level[next] < 0 {
					reached[next] = true
				}
			}
		}
	}
}

func setUpPagerank(t *trial) {
	n := t.size(300, 1<<17, 1<<21)
	starts, edges := graph[int](t, n)
	share, rank := values(n, t.Float32), make([]float32, n)
	use(t, pagerankKernel, n, pagerankArgs{in(t, starts), in(t, edges), in(t, share), out(t, rank)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var sum float32
			for e := starts[i]; e < starts[i+1]; e++ {
				sum += share[edges[e]]
			}
			rank[i] = 0.15 + 0.85*sum
		}
	}
}

func setUpFloyd(t *trial) {
	n, k := t.size(23, 1000, 6000), t.size(7, 7, 7)
	from, to := values(n*n, func() int32 { return t.Int32N(1000) }), make([]int32, n*n)
	use(t, floydKernel, n*n, floydArgs{in(t, from), out(t, to), n, k})
	t.parts, t.plain = n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range n {
				to[row*n+col] = min(from[row*n+col], from[row*n+k]+from[k*n+col])
			}
		}
	}
}
