package main

// At 420 nm the table gives about 4600 mm, and 1 - exp(-2000/4600) is 35.3%.
func Example() {
	main()
	// Output:
	// 352565 of 1000000 photons were absorbed
	// in each quarter of the depth: [102423 92699 82982 74461]
}
