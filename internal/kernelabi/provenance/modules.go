package provenance

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"
)

// nearModules gives the folder of each module, by its path, whose source on this disk the program may have been built
// from. Those are the modules that the program stands in or was started in, and the folders that they bring in.
func (b build) nearModules(compiledFrom string) map[string]string {
	starts := []string{startFolder, filepath.Dir(b.executable)}
	modules := map[string]string{}
	if b.byGoCommand && filepath.IsAbs(compiledFrom) {
		starts = []string{startFolder, filepath.Dir(compiledFrom)}
		modules = ownFolder(readModFile(findAbove(filepath.Dir(compiledFrom), "go.mod")))
	}
	for _, start := range starts {
		addMissing(modules, modulesAround(start))
	}
	for _, path := range downloadedModules() {
		delete(modules, path)
	}
	return modules
}

// modulesAround gives the module that holds dir, the others of its workspace, and their replacements by folders.
func modulesAround(dir string) map[string]string {
	workspace := readModFile(cmp.Or(os.Getenv("GOWORK"), findAbove(dir, "go.work"))) // "off" names no file
	members := []modFile{readModFile(findAbove(dir, "go.mod"))}
	top := members[0].dir
	for _, use := range workspace.arguments("use") {
		members, top = append(members, readModFile(filepath.Join(workspace.folder(use[0]), "go.mod"))), workspace.dir
	}
	modules, replaced := map[string]string{}, workspace.replacements()
	for _, member := range members {
		addMissing(modules, ownFolder(member))
		addMissing(replaced, member.replacements())
	}
	if vendor := filepath.Join(top, "vendor"); exists(filepath.Join(vendor, "modules.txt")) {
		for path := range replaced {
			replaced[path] = filepath.Join(vendor, path)
		}
	}
	addMissing(modules, replaced)
	return modules
}

func ownFolder(module modFile) map[string]string {
	folders := map[string]string{}
	for _, words := range module.arguments("module") {
		folders[words[0]] = module.dir
	}
	return folders
}

func addMissing(to, from map[string]string) {
	for path, folder := range from {
		to[path] = cmp.Or(to[path], folder)
	}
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
