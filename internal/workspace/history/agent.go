package history

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"pisetup/internal/hint"
	"pisetup/internal/workspace/nofollow"
	"pisetup/internal/workspace/store"
)

// This file is all that touches the agent's .git, and it treats it as hostile data.

const (
	headsPrefix = "refs/heads/"
	// operatorPrefix is where the operator's branches always are, whatever the agent did to its own.
	operatorPrefix = "refs/remotes/operator/"
	// maxRefs and maxObjectBytes bound what is read from the agent's repository.
	maxRefs        = 16 << 20
	maxObjectBytes = 4 << 30
)

func isID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// seal goes with the objects, so a repository that the agent emptied or made anew lacks it.
const seal = "objects/info/pisetup"

func (m *Mirror) agentHasRepository() bool {
	head, headErr := m.Tree.Lstat(".git/HEAD")
	_, sealErr := m.Tree.Lstat(".git/" + seal)
	return headErr == nil && sealErr == nil && head.Mode.IsRegular()
}

// agentRefs returns the agent's branches, the one that it is on if any, and the commit of its HEAD.
func (m *Mirror) agentRefs() (refs map[string]string, branch, head string) {
	read := func(name string, limit int64) string {
		content, _ := m.Tree.ReadFile(".git/"+name, limit) // git could not use it either
		return strings.TrimSpace(string(content))
	}
	refs = map[string]string{}
	for line := range strings.Lines(read("packed-refs", maxRefs)) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); isID(id) && strings.HasPrefix(name, headsPrefix) {
			refs[name] = id
		}
	}
	if heads, err := m.Tree.Sub(".git/refs/heads"); err == nil {
		defer heads.Close()
		var mutex sync.Mutex
		_ = heads.Walk(m.Context, nofollow.Visitor{Visit: func(name string, _ nofollow.Info) bool {
			name = strings.TrimPrefix(name, ".git/")
			if id := read(name, 100); isID(id) && !strings.HasSuffix(name, ".lock") {
				mutex.Lock()
				defer mutex.Unlock()
				refs[name] = id
			}
			return true
		}})
	}
	head = read("HEAD", 4096)
	if branch, attached := strings.CutPrefix(head, "ref: "); attached {
		return refs, branch, refs[branch]
	}
	if !isID(head) {
		head = ""
	}
	return refs, "", head
}

// nothingNew reports whether a tip of the agent's holds no work that could be lost.
func (m *Mirror) nothingNew(id string) bool { return id == "" || m.Given[id] != "" || m.Settled[id] }

// writeRepository writes all but the objects. It moves no branch on which commits of the agent's wait.
func (m *Mirror) writeRepository(head string, refs map[string]string, policy Policy, isNew bool) error {
	agents, agentsBranch, agentsHead := m.agentRefs()
	branch := m.Repo.Branch
	onGiven := agentsHead == m.Head && (agentsBranch == branch || m.Refs[agentsBranch] != "")
	moveHead := isNew || (head != m.Head || agentsBranch != branch && onGiven && policy.AtStart) &&
		m.nothingNew(agents[branch]) && (onGiven || policy.AtStart && m.nothingNew(agentsHead))

	files := map[string]string{"config": m.agentConfig(), "info/exclude": m.agentExcludes(policy)}
	if shallow := m.shallow(); shallow != "" && m.Withheld == "" {
		files["shallow"] = shallow
	}
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		short, isBranch := strings.CutPrefix(name, headsPrefix)
		switch {
		case isNew:
			packed.WriteString(refs[name] + " " + name + "\n")
		case moveHead && name == branch:
			files[name] = refs[name] + "\n"
		case refs[name] != m.Refs[name] && name != agentsBranch && m.nothingNew(agents[name]):
			files[name] = refs[name] + "\n"
		}
		if isBranch && !isNew && refs[name] != m.Refs[name] {
			files[operatorPrefix+short] = refs[name] + "\n"
		}
	}
	if isNew {
		files["packed-refs"], files[seal] = packed.String(), ""
		for _, name := range []string{".git/objects/pack", ".git/refs/heads", ".git/refs/tags"} {
			dir, err := m.Tree.MakeSub(name)
			if err != nil {
				return err
			}
			dir.Close()
		}
	} else if !policy.AtStart {
		delete(files, "config") // the agent may have added to it
	}
	var err error
	for name, content := range files {
		// The agent may have a branch whose name is a folder in the way of the operator's.
		if failed := m.writeToAgent(name, strings.NewReader(content), int64(len(content))); !strings.HasPrefix(name, "refs/") {
			err = errors.Join(err, failed)
		}
	}
	if moveHead && head != "" {
		err = errors.Join(err, m.moveToAgent(m.scratch("index"), "index"))
	}
	if content := "ref: " + branch + "\n"; moveHead {
		if branch == "" {
			content = head + "\n"
		}
		err = errors.Join(err, m.writeToAgent("HEAD", strings.NewReader(content), int64(len(content))))
	}
	return err
}

func (m *Mirror) agentConfig() string {
	settings := map[string]string{
		"user.name":  cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), m.Repo.Settings["user.name"], "Pi"),
		"user.email": cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), m.Repo.Settings["user.email"], os.Getenv("EMAIL"), "pi@localhost"),
	}
	for key, value := range m.Repo.Settings {
		settings[key] = cmp.Or(settings[key], value)
	}
	text := m.formatConfig() + "[core]\n\tbare = false\n[gc]\n\tauto = 0\n"
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		section, name, _ := strings.Cut(key, ".")
		text += "[" + section + "]\n\t" + name + ` = "` + quote.Replace(settings[key]) + "\"\n"
	}
	return text
}

// agentExcludes keeps stand-ins out of the agent's commits, and with them what the operator's private rules ignore.
func (m *Mirror) agentExcludes(policy Policy) (text string) {
	files := slices.Clone(m.Repo.Excludes["."])
	for dir := m.Repo.Prefix; dir != ""; {
		dir, _ = path.Split(strings.TrimSuffix(dir, "/"))
		files = append(files, path.Join(m.Repo.Top, dir, ".gitignore"))
	}
	for _, file := range files {
		// A checkout's config can name any file as its ignore rules, so only the usual places are passed on.
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && (strings.Contains(path.Base(file), "ignore") || path.Base(file) == "exclude") {
			content, _ := os.ReadFile(file)
			text += string(content) + "\n"
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?")
	for _, name := range slices.Concat(policy.StandIns, policy.Disguised) {
		text += "/" + escape.Replace(name) + "\n"
	}
	return text
}

func (m *Mirror) moveToAgent(from, name string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer os.Remove(from)
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return m.writeToAgent(name, file, info.Size())
}

func (m *Mirror) writeToAgent(name string, content io.Reader, size int64) error {
	staged := ".git/" + name + ".pisetup.lock"
	_ = m.Tree.Remove(staged) // left by a kill
	file, err := m.Tree.Create(staged, 0o644)
	if err == nil {
		_, err = io.CopyN(io.NewOffsetWriter(file, 0), content, size)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		err = m.Tree.Rename(staged, path.Base(name))
	}
	return hint.Wrap(err, "apply what you want to keep, then remove %s; the next start makes it anew", path.Join(m.TreePath, ".git"))
}

// copyObjects copies the agent's own objects to dir, and nothing else that git would act on.
func (m *Mirror) copyObjects(dir string) error {
	objects, err := m.Tree.Sub(".git/objects")
	if nofollow.Absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer objects.Close()
	var mutex sync.Mutex
	var total int64
	walkErr := objects.Walk(m.Context, nofollow.Visitor{Visit: func(name string, info nofollow.Info) bool {
		below := strings.TrimPrefix(name, ".git/objects/")
		folder, base := path.Split(below)
		pack := strings.TrimSuffix(strings.TrimSuffix(base, ".pack"), ".idx")
		isPack := folder == "pack/" && pack != base && isID(strings.TrimPrefix(pack, "pack-")) && !slices.Contains(m.Packs, pack)
		if !info.Mode.IsRegular() || !isPack && (len(folder) != 3 || !isID(folder[:2]+base)) {
			return folder == ""
		}
		mutex.Lock()
		defer mutex.Unlock()
		if total += info.Size; total > maxObjectBytes {
			err = errors.New("its objects take more than 4 GiB")
		}
		if err == nil {
			err = m.copyFromAgent(name, info, path.Join(dir, below))
		}
		return false
	}})
	return errors.Join(err, walkErr)
}

func (m *Mirror) copyFromAgent(name string, info nofollow.Info, to string) error {
	content, _, err := m.Tree.Content(name, info)
	if err != nil {
		return err
	}
	defer content.Close()
	if err := os.MkdirAll(path.Dir(to), 0o700); err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = store.Copy(content, info.Size, file)
	return errors.Join(err, file.Close())
}
