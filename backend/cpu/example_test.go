package cpu_test

import (
	"fmt"
	"log"

	"github.com/lockstep/lockstep/backend"
	"github.com/lockstep/lockstep/backend/cpu"
)

func Example() {
	dev, err := cpu.Open(cpu.Options{Workers: 2, Path: backend.Portable})
	if err != nil {
		log.Fatal(err)
	}
	defer dev.Close()
	fmt.Println(dev.Info().Name, dev.Info().Units)
	// Output: cpu:portable 2
}
