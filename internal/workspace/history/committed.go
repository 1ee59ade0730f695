package history

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // git names its objects with it
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// InHead returns the objects that the latest commit has for those of the files that are in it.
func (r *Repo) InHead(ctx context.Context, names []string) (map[string]string, error) {
	byCheckout := map[string][]string{}
	for _, name := range names {
		if !strings.ContainsAny(name, "\r\n") {
			dir := r.checkoutOf(name)
			byCheckout[dir] = append(byCheckout[dir], name)
		}
	}
	ids := map[string]string{}
	for dir, names := range byCheckout {
		var questions strings.Builder
		for _, name := range names {
			questions.WriteString("HEAD:" + strings.TrimPrefix(r.Prefix+name, dir+"/") + "\n")
		}
		answers, err := checkout(ctx, filepath.Join(r.Top, dir)).line(questions.String(), "cat-file", "--batch-check=%(objectname)")
		if err != nil {
			return nil, err
		}
		for i, id := range strings.SplitN(answers, "\n", len(names)) {
			if isID(id) {
				ids[names[i]] = id
			}
		}
	}
	return ids, nil
}

// checkoutOf returns the submodule that a file lies in, relative to Top, or ".".
func (r *Repo) checkoutOf(name string) string {
	dir := path.Dir(r.Prefix + name)
	for dir != "." && r.Excludes[dir] == nil {
		dir = path.Dir(dir)
	}
	return dir
}

// CommittedContent returns the version of a file that Committed names, or nil if there is none to be read.
func (r *Repo) CommittedContent(ctx context.Context, name string) (content []byte) {
	if id := r.Committed[name]; id != "" {
		_ = checkout(ctx, filepath.Join(r.Top, r.checkoutOf(name))).contents([]string{id}, func(_ int, read []byte) { content = read })
	}
	return content
}

// IsBlob reports whether git would store content, with either kind of line ends, as the object id.
func IsBlob(id string, content []byte) bool {
	matches := func(content []byte) bool {
		hash := sha1.New() //nolint:gosec // see the import
		if len(id) == 2*sha256.Size {
			hash = sha256.New()
		}
		fmt.Fprintf(hash, "blob %d\x00", len(content))
		hash.Write(content)
		return hex.EncodeToString(hash.Sum(nil)) == id
	}
	return id != "" && (matches(content) || matches(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}
