package text_test

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/text"
)

func Example() {
	lines := text.NewLines(strings.NewReader("\uFEFFnm,n\r300,1.35# measured\r\n400,#N/A\n"))
	for lines.Scan() {
		content, _ := text.CutComment(lines.Text())
		fmt.Println(lines.Number, content)
	}
	// Output:
	// 1 nm,n
	// 2 300,1.35
	// 3 400,#N/A
}
