package history

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// whyWithheld returns why the agent cannot have the history, or "" if it can.
func (m *Mirror) whyWithheld(g git, policy Policy, checked []string) (string, error) {
	switch {
	case policy.Withheld != "":
		return policy.Withheld, nil
	case m.Repo.Prefix != "":
		return "the project is only a part of its repository", nil
	case policy.Limited:
		return "workspace.only leaves out folders that are in it", nil
	case m.Repo.Partial:
		return "the repository is a partial clone, whose history cannot be checked", nil
	}
	tips := slices.Collect(maps.Values(m.Repo.Refs))
	if m.Repo.Head != "" {
		tips = append(tips, m.Repo.Head)
	}
	return m.findSecret(g, policy, tips, checked)
}

// findSecret says why the policy forbids the commits that are reachable from tips but not from checked, if it does.
func (m *Mirror) findSecret(g git, policy Policy, tips, checked []string) (string, error) {
	if len(tips) == 0 {
		return "", nil
	}
	commits, err := g.run(revisions(tips, checked), "rev-list", "--stdin")
	if err != nil {
		return "", err
	}
	var forbidden string
	var suspects, searched []blob
	seen, present := map[blob]bool{}, map[string]bool{}
	err = g.edits(commits, func(e edit) {
		version := blob{e.path, e.id}
		switch {
		case e.removed():
			// An earlier search passed over this file, as it was tracked then.
			if len(checked) > 0 && policy.IsPrivate(e.path) {
				searched = append(searched, blob{e.path, e.oldID})
			}
		case !policy.Allows(e.path) || slices.Contains(policy.StandIns, e.path):
			forbidden = cmp.Or(forbidden, e.path)
		case e.mode != submoduleMode && e.mode != linkMode && !seen[version]:
			if policy.Suspect(e.path) {
				suspects = append(suspects, version)
			}
			// Only the newest version is likely to be the working copy, which takes a read to find out.
			if present[e.path] && len(policy.Values) > 0 || policy.searches(version) {
				searched = append(searched, version)
			}
			seen[version], present[e.path] = true, true
		}
	})
	if err != nil || forbidden != "" {
		return "a commit holds " + forbidden, err
	}
	secret, err := g.secretBlobs(suspects, policy)
	if err != nil {
		return "", err
	} else if len(secret) > 0 {
		return "a commit holds " + slices.Min(secret), nil
	}
	if len(policy.Values) > 0 {
		for id := range strings.FieldsSeq(commits) {
			searched = append(searched, blob{id: id})
		}
	}
	leaking, err := g.search(searched, policy, policy.Budget)
	switch {
	case errors.Is(err, errTooLarge):
		return err.Error(), nil
	case len(leaking) > 0:
		return "a commit holds a secret in " + cmp.Or(slices.Min(leaking), "its message"), err
	}
	return "", err
}

// blob is one version of a file.
type blob struct{ path, id string }

func (g git) secretBlobs(blobs []blob, policy Policy) (secret []string, err error) {
	err = g.contents(idsOf(blobs), func(i int, content []byte) {
		if content == nil || policy.IsSecret(blobs[i].path, content) {
			secret = append(secret, blobs[i].path)
		}
	})
	return secret, err
}

// freshCommit returns a commit with the files of the operator's HEAD that the agent may have.
// It follows the one that the agent was last given.
func (m *Mirror) freshCommit(g git, policy Policy) (string, error) {
	listing, err := g.run("", "ls-tree", "-r", "-z", m.Repo.Head)
	if err != nil {
		return "", err
	}
	files := map[string]string{}
	var suspects, searched []blob
	for _, record := range records(listing) {
		description, name, _ := strings.Cut(record, "\t")
		name, inside := strings.CutPrefix(name, m.Repo.Prefix)
		if !inside || !policy.Allows(name) || slices.Contains(policy.StandIns, name) {
			continue
		}
		files[name] = description
		fields := strings.Fields(description)
		if fields[0] == submoduleMode || fields[0] == linkMode {
			continue
		}
		version := blob{name, fields[2]}
		if policy.Suspect(name) {
			suspects = append(suspects, version)
		}
		if policy.searches(version) {
			searched = append(searched, version)
		}
	}
	secret, err := g.secretBlobs(suspects, policy)
	if err != nil {
		return "", err
	}
	leaking, err := g.search(searched, policy, math.MaxInt)
	if err != nil {
		return "", err
	}
	for _, name := range append(secret, leaking...) {
		delete(files, name)
	}
	var updates strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		updates.WriteString(files[name] + "\t" + name + "\x00")
	}
	tree, err := m.editTree(g, "", updates.String())
	if err != nil {
		return "", err
	}
	args := []string{"commit-tree", "-m", "The project as the agent was given it", tree}
	if m.Head != "" && len(m.existing(g, []string{m.Head})) > 0 {
		if previous, err := g.line("", "rev-parse", m.Head+"^{tree}"); err != nil || previous == tree {
			return m.Head, err
		}
		args = append(args, "-p", m.Head)
	}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		g = g.with("GIT_"+role+"_NAME=pisetup", "GIT_"+role+"_EMAIL=")
	}
	return g.line("", args...)
}

// editTree returns the tree of a commit, or the empty one, with updates in the format of `update-index -z --index-info`.
func (m *Mirror) editTree(g git, commit, updates string) (string, error) {
	g = g.with("GIT_INDEX_FILE=" + m.scratch("edited-index"))
	if _, err := g.run("", "read-tree", cmp.Or(commit, "--empty")); err != nil {
		return "", err
	}
	if _, err := g.run(updates, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.line("", "write-tree", "--missing-ok")
}

// edit is what a commit did to one file.
type edit struct{ path, mode, id, oldID string }

func (e edit) removed() bool { return strings.Trim(e.mode, "0") == "" }

// edits visits what each of the commits, one a line, did. Of a merge, that is what differs from all its parents.
func (g git) edits(commits string, visit func(edit)) error {
	return g.read(commits, func(output *bufio.Reader) error {
		for {
			description, err := output.ReadString(0)
			if err != nil {
				return nil //nolint:nilerr // the end of the output; git's status tells whether it was complete
			}
			name, err := output.ReadString(0)
			fields := strings.Fields(strings.TrimLeft(description, ":"))
			sides := len(fields) / 2
			if err != nil || sides < 2 {
				return fmt.Errorf("git diff-tree said %q", description)
			}
			visit(edit{strings.TrimSuffix(name, "\x00"), fields[sides-1], fields[2*sides-1], fields[sides]})
		}
	}, "diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-commit-id", "--no-renames", "--no-abbrev", "--ignore-submodules=none")
}

const longestRead = 4 << 20

// contents visits the start of each object, or nil for one that is missing.
func (g git) contents(ids []string, visit func(i int, content []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	return g.read(revisions(ids, nil), func(output *bufio.Reader) error {
		for i := range ids {
			header, err := output.ReadString('\n')
			if err != nil {
				return err
			}
			size, err := strconv.Atoi(strings.TrimSpace(header))
			if err != nil {
				visit(i, nil)
				continue
			}
			content := make([]byte, min(size, longestRead))
			if _, err := io.ReadFull(output, content); err != nil {
				return err
			}
			if _, err := output.Discard(size - len(content) + 1); err != nil {
				return err
			}
			visit(i, content)
		}
		return nil
	}, "cat-file", "--buffer", "--batch=%(objectsize)")
}

// read hands a command's output to parse as it comes.
func (g git) read(input string, parse func(*bufio.Reader) error, args ...string) error {
	reader, writer := io.Pipe()
	parsed := make(chan error, 1)
	go func() {
		err := parse(bufio.NewReaderSize(reader, 64<<10))
		_, _ = io.Copy(io.Discard, reader)
		parsed <- err
	}()
	err := g.stream(strings.NewReader(input), writer, args...)
	writer.Close()
	return errors.Join(err, <-parsed)
}
