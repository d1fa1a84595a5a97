package event_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/event"
	"github.com/lockstep/lockstep/qscint"
)

// A saved event has its gensteps from ReadGensteps, and its tables from qscint.ReadTable and qcerenkov.ReadMedia.
func Example() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()

	blue, err := qscint.NewTable(slices.Repeat([]float32{430}, qscint.TableWidth), 0)
	if err != nil {
		log.Fatal(err)
	}
	step := qscint.Genstep{Gentype: qscint.Gentype, NumPhoton: 1000, Delta: [3]float32{0, 0, 2}, Length: 2, Charge: -1, Speed: 290, DecayTime: 4.6}
	e, err := event.New(dev, []event.Genstep{event.FromScintillation(step)}, event.Setup{Program: event.Opticks, Emission: blue})
	if err != nil {
		log.Fatal(err)
	}
	defer e.Close()

	for batch, err := range e.Batches(context.Background(), event.Options{Event: 3, BatchSize: 600}) {
		if err != nil {
			log.Fatal(err)
		}
		first := batch.Photons[0]
		fmt.Println(len(batch.Photons), "photons from id", first.ID(), "at", first.Wavelength, "nm")
	}
	// Output:
	// 600 photons from id 0 at 430 nm
	// 400 photons from id 600 at 430 nm
}
