package provider

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestManualListsEveryProvider(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/keys.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range All() {
		if p.Refusal != "" || p.Variables == "" {
			continue
		}
		row := fmt.Sprintf("| `%s` | `%s` | `%s` |", p.ID, strings.ReplaceAll(p.Variables, " ", "`, `"), cmp.Or(p.URL, p.OwnURL))
		if !strings.Contains(string(manual), row) {
			t.Errorf("docs/keys.md lacks the row\n%s", row)
		}
	}
}
