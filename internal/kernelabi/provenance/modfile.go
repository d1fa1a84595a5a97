package provenance

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// modFile is a go.mod or go.work file. Package golang.org/x/mod reads those in full, but every program that runs a kernel would then depend on it.
type modFile struct {
	dir        string
	directives [][]string // the words of each, with its verb first, also if that stands before a block
}

// word matches a comment, a quoted string or a plain word.
var word = regexp.MustCompile("//.*|\"[^\"]*\"|`[^`]*`|=>|[()]|[^\\s()]+")

// readModFile takes a missing file as an empty one.
func readModFile(path string) modFile {
	text, _ := os.ReadFile(path)
	file := modFile{dir: filepath.Dir(path)}
	var blockVerb []string
	for line := range strings.Lines(string(text)) {
		var words []string
		for _, found := range word.FindAllString(line, -1) {
			if !strings.HasPrefix(found, "//") {
				words = append(words, strings.Trim(found, "\"`"))
			}
		}
		switch {
		case len(words) == 0:
		case words[len(words)-1] == "(":
			blockVerb = words[:1]
		case words[0] == ")":
			blockVerb = nil
		default:
			file.directives = append(file.directives, slices.Concat(blockVerb, words))
		}
	}
	return file
}

// arguments lists those of each directive with that verb.
func (f modFile) arguments(verb string) (all [][]string) {
	for _, words := range f.directives {
		if words[0] == verb && len(words) > 1 {
			all = append(all, words[1:])
		}
	}
	return all
}

func (f modFile) folder(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

// replacements gives the folder of each module that is replaced by one.
func (f modFile) replacements() map[string]string {
	folders := map[string]string{}
	for _, words := range f.arguments("replace") {
		arrow := slices.Index(words, "=>")
		if arrow < 1 || arrow != len(words)-2 { // a published module has a version after its path
			continue
		}
		replaced := words[:arrow] // a path, and perhaps the one version that this is for
		isRequired := slices.ContainsFunc(f.arguments("require"), func(required []string) bool { return slices.Equal(required, replaced) })
		if isRequired || len(replaced) == 1 && folders[replaced[0]] == "" {
			folders[replaced[0]] = f.folder(words[arrow+1])
		}
	}
	return folders
}
