package reduce_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/reduce"
)

func ExampleSum() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	x, err := backend.AllocFrom(dev, "terms", []float64{1e308, 1e308, 0.25, -1e308, -1e308})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reduce.Sum(context.Background(), x))
	// Output: 0.25 <nil>
}

// Each task of a job array saves its accumulator, and the last step merges them, in any order.
func ExampleAccumulator() {
	var saved [][]byte
	for _, values := range [][]float64{{1e16, 1}, {1, -1e16}} {
		var task reduce.Accumulator
		addErr := task.Add(values...) // or reduce.Accumulate, for a buffer
		data, marshalErr := task.MarshalBinary()
		if err := errors.Join(addErr, marshalErr); err != nil {
			log.Fatal(err)
		}
		saved = append(saved, data)
	}

	var total reduce.Accumulator
	for _, data := range saved {
		var task reduce.Accumulator
		if err := task.UnmarshalBinary(data); err != nil {
			log.Fatal(err)
		}
		if err := total.Merge(task); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(total.Sum(), total.Count(), total.Mean())
	// Output: 2 4 0.5
}

// The starts of runs of items, as backend.Segment takes them, are the scan of their lengths.
func ExampleScanInto() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	runs := []uint64{3, 0, 4, 1}
	x, err := backend.AllocFrom(dev, "lengths", runs)
	if err != nil {
		log.Fatal(err)
	}
	items, err := reduce.ScanInto(context.Background(), x, x)
	if err := errors.Join(err, x.Download(runs)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(runs, items)
	// Output: [0 3 3 7] 8
}
