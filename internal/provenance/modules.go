package provenance

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
)

var (
	moduleLine = regexp.MustCompile(`(?m)^\s*module\s+"?([^"\s]+)`)
	// folderWord finds the folders in a go.mod or go.work file: after "=>" or "use", or alone on a line of a block.
	folderWord = regexp.MustCompile(`(?m)(?:=>|^[ \t]*use|^)[ \t]*(?:"([^"]+)"|((?:\.|/[^/]|[A-Za-z]:\\)\S*))`)
)

// nearModules gives the folder of each module, by its path, whose source on this disk the program may have been built
// from. Those are the modules that the program stands in or was started in, and the folders that they bring in.
func (b build) nearModules(compiledFrom string) map[string]string {
	starts := []string{startFolder, filepath.Dir(b.executable)}
	if b.byGoCommand && filepath.IsAbs(compiledFrom) {
		starts = []string{filepath.Dir(compiledFrom), startFolder}
	}
	modules := map[string]string{}
	for _, start := range starts {
		for _, root := range rootsAround(start) {
			text, _ := os.ReadFile(filepath.Join(root, "go.mod")) // without one it is no module
			if line := moduleLine.FindSubmatch(text); line != nil {
				path := string(line[1])
				modules[path] = cmp.Or(modules[path], root)
			}
		}
	}
	for _, path := range downloadedModules() {
		delete(modules, path)
	}
	return modules
}

// rootsAround gives the root of the module that holds dir, the modules of its workspace, and their replacements by folders.
func rootsAround(dir string) (roots []string) {
	module := findAbove(dir, "go.mod")
	if module != "" {
		roots = append(roots, filepath.Dir(module))
	}
	if exists(filepath.Join(filepath.Dir(module), "vendor", "modules.txt")) {
		return roots // the others were built from copies
	}
	for _, list := range []string{cmp.Or(os.Getenv("GOWORK"), findAbove(dir, "go.work")), module} {
		text, _ := os.ReadFile(list) // there may be none, and GOWORK may be "off"
		for _, word := range folderWord.FindAllSubmatch(text, -1) {
			root := string(word[1]) + string(word[2])
			if !filepath.IsAbs(root) {
				root = filepath.Join(filepath.Dir(list), root)
			}
			roots = append(roots, root)
		}
	}
	return roots
}

// findAbove gives the path of the nearest file of that name in dir or above it, or "".
func findAbove(dir, name string) string {
	for ; !exists(filepath.Join(dir, name)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
	return filepath.Join(dir, name)
}

// downloadedModules lists the dependencies that were built from a published version.
func downloadedModules() (paths []string) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return nil
	}
	for _, dependency := range info.Deps {
		if version := cmp.Or(dependency.Replace, dependency).Version; version != "" && version != "(devel)" {
			paths = append(paths, dependency.Path)
		}
	}
	return paths
}
