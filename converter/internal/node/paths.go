package node

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"strings"
	"unicode"
)

// commonWords are the parts of a name that say what a log is, not whose.
const commonWords = `(?:kube[-_]?)?(?:api[-_]?server|scheduler|controller[-_]?manager)|etcd|kine|audit|kubelet|k3s|rke2|` +
	`logs?|txt|jsonl?|previous|current|old`

var (
	leadingWords  = regexp.MustCompile(`(?i)^(?:(?:` + commonWords + `)(?:[-_.]+|$))+`)
	trailingWords = regexp.MustCompile(`(?i)(?:[-_.]+(?:` + commonWords + `))+$`)
)

// ownPart returns cp-1 for kube-apiserver-cp-1.log and for cp-1_etcd.txt.
func ownPart(name string) string {
	return trailingWords.ReplaceAllString(leadingWords.ReplaceAllString(name, ""), "")
}

// isName is false of the 1 in etcd-1 and apiserver-1, which may be two machines.
func isName(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }

// nameByFile trusts a part of a file's name if logs of several roles share it,
// and if it tells them apart from another such set.
func nameByFile(logs []*Log) {
	byPart := map[string][]*Log{}
	for _, l := range logs {
		if l.Role == "" || l.Node != "" || l.Unplaced {
			continue
		}
		if part := ownPart(path.Base(l.Path)); isName(part) {
			byPart[part] = append(byPart[part], l)
		}
	}
	maps.DeleteFunc(byPart, func(_ string, set []*Log) bool { return !looksLikeOneNode(set) })
	if len(byPart) < 2 {
		return
	}
	for part, set := range byPart {
		for _, l := range set {
			l.Node = part
		}
	}
}

func looksLikeOneNode(set []*Log) bool {
	folders, files := map[string]string{}, map[string]bool{}
	for _, l := range set {
		if folder, seen := folders[l.Role]; seen && folder != l.folder() {
			return false
		}
		folders[l.Role], files[l.Path] = l.folder(), true
	}
	return len(folders) > 1 && len(files) > 1
}

// A folder is what lies below a path, at any depth.
type folder struct {
	// roles maps each role to the process that has it.
	roles        map[string]string
	node, member agreed
	// crowded is true if it holds the logs of more than one machine.
	crowded bool
}

func (f *folder) add(l *Log) {
	// A container's previous log is still that machine's.
	process := l.Node
	if process == "" {
		process = path.Join(l.folder(), ownPart(path.Base(l.Path)))
	}
	other, taken := f.roles[l.Role]
	f.roles[l.Role] = process
	f.node, f.member = f.node.with(l.Node), f.member.with(l.memberName())
	f.crowded = f.crowded || f.node.disputed || taken && other != process
}

// nameByFolder takes a machine's folder to be the largest that has each role
// only once. Its name counts only if other machines' folders stand beside it.
func nameByFolder(logs []*Log) {
	folders := map[string]*folder{}
	for _, l := range logs {
		if l.Role == "" {
			continue
		}
		for _, name := range ancestors(l.Path) {
			if folders[name] == nil {
				folders[name] = &folder{roles: map[string]string{}}
			}
			folders[name].add(l)
		}
	}
	homes := map[*Log]string{}
	for _, l := range logs {
		if l.Unplaced {
			continue
		}
		if home := largestUncrowded(l, folders); home != "" {
			homes[l] = home
		}
	}
	names := folderNames(homes, folders)
	for _, l := range logs {
		l.Machine = "file " + l.Path
		if home, ok := homes[l]; ok {
			l.Machine = "folder " + home
			l.Node = cmp.Or(l.Node, folders[home].node.name, names[home], folders[home].member.name)
		}
		l.Node = cmp.Or(l.Node, l.memberName())
	}
}

// largestUncrowded returns the folder of a log's machine, or "". Where no folder
// is crowded, only the logs that lie side by side are known to belong together.
func largestUncrowded(l *Log, folders map[string]*folder) string {
	home := ""
	for _, name := range ancestors(l.Path) {
		f := folders[name]
		if f == nil {
			continue
		}
		if f.crowded {
			return home
		}
		home = name
	}
	if folders[l.folder()] == nil {
		return ""
	}
	return l.folder()
}

// folderNames names the homes that stand in a crowded folder. Two clusters may
// each have a cp-1, and then the folder above tells them apart.
func folderNames(homes map[*Log]string, folders map[string]*folder) map[string]string {
	names := map[string]string{}
	for _, home := range homes {
		if folders[path.Dir(home)].crowded {
			names[home] = nameOfFolder(path.Base(home))
		}
	}
	type nameAndRole struct{ name, role string }
	owners := map[nameAndRole]agreed{}
	for l, home := range homes {
		if l.Role != "" {
			key := nameAndRole{names[home], l.Role}
			owners[key] = owners[key].with(home)
		}
	}
	ambiguous := map[string]bool{}
	for key, owner := range owners {
		ambiguous[key.name] = ambiguous[key.name] || owner.disputed
	}
	for home, name := range names {
		if name != "" && ambiguous[name] {
			names[home] = path.Base(path.Dir(home)) + "/" + name
		}
	}
	return names
}

func nameOfFolder(base string) string {
	if part := ownPart(base); part == "" || isName(part) {
		return part
	}
	return base
}

// ancestors lists the folders above a file, the nearest first.
func ancestors(file string) []string {
	var folders []string
	for folder := path.Dir(file); folder != file; file, folder = folder, path.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}
