package suite

func setUpGemm(t *trial) {
	n := t.size(23, 250, 2000)
	a, b, c := values(n*n, t.Float32), values(n*n, t.Float32), make([]float32, n*n)
	use(t, gemmKernel, n*n, gemmArgs{in(t, a), in(t, b), out(t, c), n})
	t.hasOwnBits = true
	t.parts, t.plain = n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range n {
				var sum float32
				for k, x := range a[row*n:][:n] {
					sum += x * b[k*n+col]
				}
				c[row*n+col] = sum
			}
		}
	}
}

func setUpTranspose(t *trial) {
	n := t.size(23, 1000, 6000)
	a, c := values(n*n, t.Float32), make([]float32, n*n)
	use(t, transposeKernel, n*n, gemmArgs{A: in(t, a), C: out(t, c), N: n})
	t.parts, t.plain = n, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			for col := range n {
				c[row*n+col] = a[col*n+row]
			}
		}
	}
}

func setUpMatvec(t *trial) {
	rows, cols := t.size(40, 4000, 100_000), t.size(27, 500, 300)
	a, x, y := values(rows*cols, t.Float64), values(cols, t.Float64), make([]float64, rows)
	use(t, matvecKernel, rows, matvecArgs{in(t, a), in(t, x), out(t, y), rows, cols})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sum := 0.0
			for j := range cols {
				sum += a[i*cols+j] * x[j]
			}
			y[i] = sum
		}
	}
}

func setUpVecmat(t *trial) {
	rows, cols := t.size(27, 500, 300), t.size(40, 4000, 100_000)
	a, x, y := values(rows*cols, t.Float64), values(rows, t.Float64), make([]float64, cols)
	use(t, vecmatKernel, cols, matvecArgs{in(t, a), in(t, x), out(t, y), rows, cols})
	t.plain = func(lo, hi int) {
		for j := lo; j < hi; j++ {
			sum := 0.0
			for i := range rows {
				sum += x[i] * a[i*cols+j]
			}
			y[j] = sum
		}
	}
}

// setUpCG has the matrix of HPCG: each point of a cube, and the 26 around it.
func setUpCG(t *trial) {
	m := t.size(5, 40, 128)
	rows, cols := []int32{0}, make([]int32, 0, 27*m*m*m)
	for i := range m * m * m {
		for k := range 27 {
			if x, y, z := i%m+k%3-1, i/m%m+k/3%3-1, i/m/m+k/9-1; min(x, y, z) >= 0 && max(x, y, z) < m {
				cols = append(cols, int32((z*m+y)*m+x))
			}
		}
		rows = append(rows, int32(len(cols)))
	}
	vals, p, ap := values(len(cols), t.Float64), values(m*m*m, t.Float64), make([]float64, m*m*m)
	use(t, cgKernel, len(p), cgArgs{in(t, rows), in(t, cols), in(t, vals), in(t, p), out(t, ap)})
	t.plain = func(lo, hi int) {
		for i := lo; i < hi; i++ {
			var sum float64
			for k := rows[i]; k < rows[i+1]; k++ {
				sum += vals[k] * p[cols[k]]
			}
			ap[i] = sum
		}
	}
}
