package history

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Branch is a line of the agent's commits, as it arrives in the operator's repository.
type Branch struct {
	Name    string `json:"name"`
	Commits int    `json:"commits"`
	// Withheld says why it does not arrive.
	Withheld string `json:"withheld,omitempty"`
	// Source is the agent's tip and Tip what it became. Previous is where the branch was before.
	Source, Tip, Previous string `json:"-"`
}

// Touch is what one of the agent's commits does to one file.
type Touch struct {
	Path                         string
	Removed, IsLink, IsSubmodule bool
	Executable                   bool
	Read                         func() (before, after []byte)
}

const (
	maxBranches = 20
	maxCommits  = 1000
)

// tip is the end of a line of commits. The one that the agent is on has no branch name.
type tip struct{ branch, id string }

// Waiting counts the agent's branches that have not been delivered. It starts no process.
func (m *Mirror) Waiting() int { return len(m.waiting()) }

func (m *Mirror) waiting() (tips []tip) {
	if !m.Made {
		return nil
	}
	seen := map[string]bool{}
	add := func(branch, id string) {
		if !m.nothingNew(id) && !seen[id] && len(tips) < maxBranches {
			tips, seen[id] = append(tips, tip{branch, id}), true
		}
	}
	refs, _, head := m.agentRefs()
	add("", head)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		add(strings.TrimPrefix(name, headsPrefix), refs[name])
	}
	for _, name := range slices.Sorted(maps.Keys(m.Rescued)) {
		add(strings.TrimSuffix("earlier-"+strings.TrimPrefix(name, "earlier-"), "-"), m.Rescued[name])
	}
	return tips
}

// Drop gives up the commits that wait. At the next start, the agent is back on the operator's commit.
func (m *Mirror) Drop() {
	for tips := m.waiting(); len(tips) > 0; tips = m.waiting() {
		for _, tip := range tips {
			m.settle(tip.id)
		}
		m.Stale = true
	}
}

func (m *Mirror) settle(id string) {
	if m.Settled == nil {
		m.Settled = map[string]bool{}
	}
	m.Settled[id] = true
}

// Receive checks the commits that wait, and prepares them for Deliver. A branch
// is withheld if object returns a reason for anything that one of its commits touches.
func (m *Mirror) Receive(run string, object func(Touch) string) (branches []Branch, err error) {
	g, err := m.private()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(m.scratch(""))
	taken := map[string]bool{}
	for _, tip := range m.waiting() {
		branch := Branch{Name: BranchPrefix + strings.TrimSuffix(plainName(run)+"-"+plainName(tip.branch), "-"), Source: tip.id}
		if err := m.receive(g, &branch, object); m.Context.Err() != nil {
			return nil, m.Context.Err()
		} else if err != nil {
			branch.Withheld = "its commits cannot be read: " + err.Error()
		}
		if branch.Commits == 0 && branch.Withheld == "" {
			m.settle(tip.id) // it is one of the operator's own commits
			continue
		}
		if branch.Withheld == "" {
			m.chooseName(g, &branch, taken)
		}
		branches = append(branches, branch)
	}
	return branches, nil
}

func plainName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, name[:min(len(name), 60)])
}

// chooseName moves an existing branch only forwards, and only while no worktree is on it.
func (m *Mirror) chooseName(g git, branch *Branch, taken map[string]bool) {
	for name, n := branch.Name, 2; ; n++ {
		current, inUse := m.locate(branch.Name)
		free := current == ""
		if !free && !inUse {
			_, err := g.run("", "merge-base", "--is-ancestor", current, branch.Tip)
			free = err == nil
		}
		if free && !taken[branch.Name] {
			branch.Previous, taken[branch.Name] = current, true
			return
		}
		branch.Name = fmt.Sprintf("%s-%d", name, n)
	}
}

// locate returns where a branch of the operator's is, and whether it is checked out.
func (m *Mirror) locate(name string) (id string, inUse bool) {
	answer, _ := m.Repo.git(m.Context).line("", "for-each-ref", "--format=%(objectname) %(worktreepath)", headsPrefix+name) // update-ref checks it again
	id, worktree, _ := strings.Cut(answer, " ")
	return id, worktree != ""
}

// fetch brings a tip's objects into the private repository. They go through a
// pack, so that git computes every name itself and checks every object.
func (m *Mirror) fetch(g git, id string) error {
	copied := m.scratch("objects")
	if _, err := os.Stat(copied); err != nil {
		if err := errors.Join(os.MkdirAll(copied, 0o700), m.copyObjects(copied)); err != nil {
			return errors.Join(err, os.RemoveAll(copied))
		}
	}
	pack, err := os.Create(m.scratch("incoming"))
	if err != nil {
		return err
	}
	defer pack.Close()
	known := m.existing(g, slices.Collect(maps.Keys(m.Given)))
	untrusted := g.with("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + fmt.Sprintf("%q", copied))
	err = untrusted.stream(strings.NewReader(revisions([]string{id}, known)), pack, "pack-objects", "--revs", "--quiet", "--stdout", "--window=0")
	if err == nil {
		_, err = pack.Seek(0, 0)
	}
	if err == nil {
		err = g.stream(pack, nil, "unpack-objects", "-q", "--strict")
	}
	return err
}

func (m *Mirror) receive(g git, branch *Branch, object func(Touch) string) error {
	if err := m.fetch(g, branch.Source); err != nil {
		return err
	}
	known := m.existing(g, slices.Collect(maps.Keys(m.Given)))
	graph, err := g.run(revisions([]string{branch.Source + "^{commit}"}, known), "rev-list", "--stdin", "--parents", "--topo-order", "--reverse")
	if err != nil {
		return err
	}
	var commits [][]string // each with its parents
	var ids []string
	for line := range strings.Lines(graph) {
		commit := strings.Fields(line)
		commits, ids = append(commits, commit), append(ids, commit[0])
	}
	if branch.Commits = len(commits); len(commits) > maxCommits {
		branch.Withheld = fmt.Sprintf("it has more than %d commits", maxCommits)
	}
	if len(commits) == 0 || branch.Withheld != "" {
		return nil
	}
	// What an earlier apply delivered was judged then.
	fresh, err := g.run(revisions(ids[len(ids)-1:], slices.Concat(known, m.existing(g, m.Delivered))), "rev-list", "--stdin")
	if err != nil {
		return err
	}
	var edits []edit
	if err := g.edits(fresh, func(e edit) { edits = append(edits, e) }); err != nil {
		return err
	}
	for _, e := range edits {
		var readErr error
		reason := object(Touch{e.path, e.removed(), e.mode == linkMode, e.mode == submoduleMode, e.mode == "100755", func() (before, after []byte) {
			sides := make([][]byte, 2)
			readErr = g.contents([]string{e.oldID, e.id}, func(i int, content []byte) { sides[i] = content })
			if max(len(sides[0]), len(sides[1])) == longestRead {
				readErr = fmt.Errorf("%s is too large to check", e.path)
			}
			return sides[0], sides[1]
		}})
		if branch.Withheld = reason; reason != "" || readErr != nil {
			return readErr
		}
	}
	branch.Tip, err = m.transplant(g, commits)
	return err
}

// transplant puts commits that stand on a fresh commit onto the operator's commit for which that stood.
func (m *Mirror) transplant(g git, commits [][]string) (tip string, err error) {
	moved := map[string]string{}
	maps.Copy(moved, m.Given)
	for _, commit := range commits {
		id, parents := commit[0], commit[1:]
		var newParents []string
		for _, parent := range parents {
			if moved[parent] == "" {
				moved[parent] = parent
			}
			newParents = append(newParents, moved[parent])
		}
		if tip = id; !slices.Equal(parents, newParents) || m.Repo.Prefix != "" {
			if tip, err = m.rewrite(g, id, parents, newParents); err != nil {
				return "", err
			}
		}
		moved[id] = tip
	}
	return tip, nil
}

func (m *Mirror) rewrite(g git, id string, parents, newParents []string) (string, error) {
	// Of a merge, the last parent is the one that brings the operator's newer files outside the agent's view.
	against, onto := id, ""
	if last := len(parents) - 1; last >= 0 {
		against, onto = id+" "+parents[last], newParents[last]
	}
	var updates strings.Builder
	err := g.edits(against+"\n", func(e edit) {
		fmt.Fprintf(&updates, "%s %s\t%s\x00", e.mode, e.id, m.Repo.Prefix+e.path)
	})
	if err != nil {
		return "", err
	}
	tree, err := m.editTree(g, onto, updates.String())
	if err != nil {
		return "", err
	}
	original, err := g.run("", "cat-file", "commit", id)
	if err != nil {
		return "", err
	}
	headers, message, _ := strings.Cut(original, "\n\n")
	text := "tree " + tree + "\n"
	for _, parent := range newParents {
		text += "parent " + parent + "\n"
	}
	for line := range strings.SplitSeq(headers, "\n") {
		if key, _, _ := strings.Cut(line, " "); key == "author" || key == "committer" || key == "encoding" {
			text += line + "\n"
		}
	}
	return g.line(text+"\n"+message, "hash-object", "-t", "commit", "-w", "--stdin")
}

// Deliver creates the branches that Receive prepared. It touches nothing else in the operator's repository.
func (m *Mirror) Deliver(branches []Branch) error {
	g, err := m.private()
	if err != nil {
		return err
	}
	known := m.existing(g, slices.Collect(maps.Values(m.Given)))
	for _, branch := range branches {
		pack, err := os.Create(m.scratch("outgoing"))
		if err != nil {
			return err
		}
		err = g.stream(strings.NewReader(revisions([]string{branch.Tip}, known)), pack, "pack-objects", "--revs", "--quiet", "--stdout", "--window=0")
		if _, seekErr := pack.Seek(0, 0); errors.Join(err, seekErr) == nil {
			err = m.Repo.git(m.Context).asOwner().stream(pack, nil, "unpack-objects", "-q", "--strict")
		}
		if err = errors.Join(err, pack.Close()); err != nil {
			return err
		}
		if _, err := m.Repo.git(m.Context).asOwner().run("", "update-ref", "--no-deref", "-m", "pisetup apply", headsPrefix+branch.Name, branch.Tip, branch.Previous); err != nil {
			return err
		}
		m.settle(branch.Source)
		m.Delivered = append(m.Delivered, branch.Source)
	}
	return nil
}

// TakeBack undoes Deliver, so that the commits wait again, and returns the
// branches' names. One that the operator has moved or checked out stays.
func (m *Mirror) TakeBack(branches []Branch) (names []string, err error) {
	for _, branch := range slices.Backward(branches) {
		if m.Repo == nil {
			break
		}
		if current, inUse := m.locate(branch.Name); current != branch.Tip || inUse {
			continue
		}
		args := []string{"update-ref", "--no-deref", headsPrefix + branch.Name, branch.Previous, branch.Tip}
		if branch.Previous == "" {
			args = []string{"update-ref", "--no-deref", "-d", headsPrefix + branch.Name, branch.Tip}
		}
		if _, err := m.Repo.git(m.Context).asOwner().run("", args...); err != nil {
			return names, err
		}
		delete(m.Settled, branch.Source)
		m.Delivered = slices.DeleteFunc(m.Delivered, func(id string) bool { return id == branch.Source })
		if m.Rescued == nil {
			m.Rescued = map[string]string{}
		}
		m.Rescued[branch.Source[:8]] = branch.Source // in case the agent's repository has moved on
		names = append(names, branch.Name)
	}
	return names, nil
}
