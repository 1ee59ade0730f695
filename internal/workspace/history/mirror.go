package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pisetup/internal/workspace/nofollow"
)

// State is what the agent's repository was given, and what came back from it.
type State struct {
	// Followed and Policy are digests of what the latest Follow saw.
	Followed, Policy [sha256.Size]byte
	// Searched holds the Values that all that the agent was given has been searched for.
	Searched [][sha256.Size]byte
	Made     bool
	// Withheld says why the agent gets fresh commits in place of the history.
	Withheld string
	// Head and Refs are as the agent was last given them.
	Head string
	Refs map[string]string
	// Given maps each tip that the agent was given to the operator's commit for which it stands.
	Given map[string]string
	// Sent and Packs are the tips and the packs that its present repository was given.
	Sent, Packs []string
	// Settled holds the agent's tips that were delivered or dropped.
	Settled   map[string]bool
	Delivered []string
	// Stale is set while the agent stands on commits that were dropped.
	Stale bool
	// Rescued maps branches to tips that were saved from a repository that had to be replaced.
	Rescued map[string]string
}

// Mirror is the agent's repository, with the host's private one through which all objects pass.
type Mirror struct {
	Context context.Context
	Repo    *Repo
	*State
	Dir      string // of the private repository
	Tree     *nofollow.Dir
	TreePath string
}

// Policy says what must not be in the agent's repository. Paths are relative to the project's root.
type Policy struct {
	Limited bool // to the paths that Allows accepts
	Allows  func(path string) bool
	// StandIns may be in no commit. Disguised files have a stand-in too, but their commits are judged one by one.
	StandIns, Disguised []string
	// IsSecret is asked about each version of the paths that Suspect or IsPrivate accepts.
	Suspect, IsPrivate func(path string) bool
	IsSecret           func(path string, content []byte) bool
	// Values has a digest of each secret that HoldsValue looks for, in every object but those that IsGiven accepts.
	Values     [][sha256.Size]byte
	HoldsValue func(content []byte) bool
	IsGiven    func(path, id string) bool
	// Budget is how many bytes are searched before the history is withheld unread.
	Budget int
	// Withheld, unless empty, is a reason that is known already.
	Withheld string
	// Settings differs whenever the functions above may answer differently.
	Settings string
	// AtStart is set when no agent is at work.
	AtStart bool
}

// Follow makes the agent's repository, or brings the operator's new commits into
// it. It starts no process if there are none, and reports whether State changed.
func (m *Mirror) Follow(policy Policy) (changed bool, err error) {
	r := m.Repo
	rules := sha256.Sum256(fmt.Append(nil, policy.Settings, policy.StandIns))
	followed := sha256.Sum256(fmt.Append(nil, rules, r.CommonDir, r.Head, r.Branch, r.Refs, r.Settings, policy.Disguised))
	isNew := func(value [sha256.Size]byte) bool { return !slices.Contains(m.Searched, value) }
	stricter := rules != m.Policy || slices.ContainsFunc(policy.Values, isNew)
	intact := m.Made && (!policy.AtStart || m.agentHasRepository() && !m.Stale)
	if intact && !stricter && followed == m.Followed {
		return false, nil
	}
	intact = intact && m.agentHasRepository()
	g, err := m.private()
	if err != nil {
		return false, err
	}
	known := m.existing(g, m.Sent)
	withheld := m.Withheld
	if withheld == "" || rules != m.Policy {
		checked := known
		if stricter {
			checked = nil
		}
		if withheld, err = m.whyWithheld(g, policy, checked); err != nil {
			return false, err
		}
	}
	if intact && (stricter || withheld != m.Withheld) && (withheld != "" || m.Withheld != "") {
		// What the agent was given earlier may hold what it must not have now.
		leaked, err := m.findSecret(g, policy, known, nil)
		if err != nil {
			return false, err
		}
		intact = leaked == ""
		if withheld == "" && intact {
			withheld = m.Withheld // a real history would have nothing in common with the agent's commits
		}
	}
	if !intact {
		if err := m.retire(g); err != nil {
			return false, err
		}
		known = nil
	}
	m.Withheld = withheld
	if err := m.give(g, policy, known, !intact); err != nil {
		return false, err
	}
	m.Made, m.Followed, m.Policy, m.Searched = true, followed, rules, policy.Values
	return true, nil
}

// private prepares the host's own repository, which borrows the operator's objects but nothing of their config.
func (m *Mirror) private() (git, error) {
	g := git{ctx: m.Context, dir: m.Dir, env: []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}}
	files := map[string]string{
		"HEAD":                    "ref: refs/heads/none\n",
		"config":                  m.formatConfig() + "[core]\n\tbare = true\n",
		"objects/info/alternates": filepath.Join(m.Repo.CommonDir, "objects") + "\n",
	}
	err := errors.Join(os.RemoveAll(m.scratch("")), os.RemoveAll(filepath.Join(m.Dir, "shallow")))
	if shallow := m.shallow(); shallow != "" {
		files["shallow"] = shallow
	}
	for _, dir := range []string{"refs", "objects/info", "objects/pack", "scratch"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(m.Dir, dir), 0o700))
	}
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(m.Dir, name), []byte(content), 0o600))
	}
	return g, err
}

func (m *Mirror) scratch(name string) string { return filepath.Join(m.Dir, "scratch", name) }

func (m *Mirror) shallow() string {
	content, _ := os.ReadFile(filepath.Join(m.Repo.CommonDir, "shallow")) // most repositories have none
	return string(content)
}

func (m *Mirror) formatConfig() string {
	if m.Repo.ObjectFormat == "sha256" {
		return "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n"
	}
	return "[core]\n\trepositoryformatversion = 0\n"
}

// existing drops the objects that the operator has pruned since.
func (m *Mirror) existing(g git, ids []string) (found []string) {
	if len(ids) == 0 {
		return nil
	}
	answer, _ := g.run(revisions(ids, nil), "cat-file", "--batch-check=%(objectname)") // what is unknown is sent again
	for line := range strings.Lines(answer) {
		if id := strings.TrimSpace(line); isID(id) {
			found = append(found, id)
		}
	}
	return found
}

// retire moves the agent's repository out of its reach, and saves the commits that wait in it.
func (m *Mirror) retire(g git) error {
	rescued := map[string]string{}
	waiting := m.waiting()
	for _, tip := range waiting {
		// A tip that git rejects stays in the retired folder.
		if m.fetch(g, tip.id) == nil {
			rescued[tip.branch] = tip.id
		}
	}
	retired := fmt.Sprintf("%s-retired-%d", m.Dir, time.Now().UnixNano())
	if dir, err := m.Tree.Sub(".git"); err == nil {
		_ = dir.Chmod(0o755) // moving a folder needs leave to write to it
		dir.Close()
	}
	if err := os.Rename(filepath.Join(m.TreePath, ".git"), retired); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(waiting) == len(rescued) && m.Stale {
		_ = os.RemoveAll(retired) // the operator dropped what was in it
	}
	given := m.Given
	if len(rescued) == 0 {
		given = map[string]string{}
	}
	*m.State = State{Given: given, Settled: m.Settled, Delivered: m.Delivered, Rescued: rescued}
	return nil
}

// give writes the operator's commits, or a fresh one, to the agent's repository.
func (m *Mirror) give(g git, policy Policy, known []string, isNew bool) (err error) {
	r := m.Repo
	head, refs, standsFor := r.Head, r.Refs, r.Head
	if m.Withheld != "" && head != "" {
		if head, err = m.freshCommit(g, policy); err != nil {
			return err
		}
	}
	if m.Withheld != "" {
		if refs = map[string]string{}; r.Branch != "" && head != "" {
			refs[r.Branch] = head
		}
	}
	var wanted []string
	sent := map[string]bool{}
	for _, id := range known {
		sent[id] = true
	}
	for _, id := range append(slices.Collect(maps.Values(refs)), head) {
		if id != "" && !sent[id] {
			wanted, sent[id] = append(wanted, id), true
		}
	}
	index := make(chan error, 1)
	go func() { index <- m.buildIndex(g, head, policy) }()
	if err := errors.Join(m.sendPack(g, wanted, known), <-index); err != nil {
		return err
	}
	if err := m.writeRepository(head, refs, policy, isNew); err != nil {
		return err
	}
	if m.Given == nil {
		m.Given = map[string]string{}
	}
	for _, id := range wanted {
		m.Given[id] = id
	}
	if head != "" {
		m.Given[head] = standsFor
	}
	m.Head, m.Refs, m.Sent = head, refs, append(known, wanted...)
	return nil
}

func (m *Mirror) sendPack(g git, wanted, known []string) error {
	if len(wanted) == 0 {
		return nil
	}
	// The pack only has to be quick: deltas that exist are kept, and no new ones are looked for.
	output, err := g.run(revisions(wanted, known), "pack-objects", "--revs", "--quiet", "--non-empty", "--delta-base-offset",
		"--window=0", "--compression=1", "--missing=allow-any", m.scratch("pack"))
	for _, id := range strings.Fields(output) {
		for _, name := range []string{"pack-" + id + ".pack", "pack-" + id + ".idx"} {
			err = errors.Join(err, m.moveToAgent(m.scratch(name), "objects/pack/"+name))
		}
		m.Packs = append(m.Packs, "pack-"+id)
	}
	return err
}

// buildIndex makes the index for head. Files that git would take for changed,
// only because the agent has no LFS filter, a stand-in or no copy of them, are marked to be left alone.
func (m *Mirror) buildIndex(g git, head string, policy Policy) error {
	if head == "" {
		return nil
	}
	g = g.with("GIT_INDEX_FILE=" + m.scratch("index"))
	if _, err := g.run("", "read-tree", head); err != nil {
		return err
	}
	leave := slices.Clone(policy.Disguised)
	for _, name := range m.Repo.filteredOrAbsent(m.Context) {
		if policy.Allows(name) && !slices.Contains(policy.StandIns, name) {
			leave = append(leave, name)
		}
	}
	if len(leave) > 0 {
		g.workTree = m.scratch("")
		inHead, _ := g.run("", "ls-files", "-z")
		present := records(inHead)
		leave = slices.DeleteFunc(leave, func(name string) bool { _, found := slices.BinarySearch(present, name); return !found })
		_, err := g.run(strings.Join(append(leave, ""), "\x00"), "update-index", "--skip-worktree", "-z", "--stdin")
		return err
	}
	return nil
}

func (r *Repo) filteredOrAbsent(ctx context.Context) (names []string) {
	// If either question fails, the agent's `git status` is merely longer.
	var listing string
	if strings.Contains(r.Tracked, ".gitattributes\x00") || r.Prefix != "" {
		listing, _ = r.git(ctx).run("", "ls-files", "-z", "--", ":(attr:filter=lfs)")
	}
	names = records(listing)
	if r.Sparse {
		listing, _ = r.git(ctx).run("", "ls-files", "-z", "-t")
		for _, record := range records(listing) {
			if name, absent := strings.CutPrefix(record, "S "); absent {
				names = append(names, name)
			}
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, r.Prefix) })
	for i := range names {
		names[i] = names[i][len(r.Prefix):]
	}
	return names
}
