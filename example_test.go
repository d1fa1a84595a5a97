package lockstep_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep"
	"github.com/lockstep/lockstep/storch"
)

func Example() {
	dev, err := lockstep.Open("auto")
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	source := storch.DefaultSource()
	source.Shape, source.NumPhoton = storch.Sphere, 1000
	photons, err := storch.Generate(context.Background(), dev, source, storch.Options{Seed: 42})
	fmt.Println(len(photons), photons[0].Wavelength, err)
	// Output: 1000 420 <nil>
}
