package keys

import (
	"strings"
	"testing"
)

func TestReadSecretTakesFilesAsTheyAreSaved(t *testing.T) {
	for _, saved := range []string{"sk", "sk\n", "\n sk \r\n\r\n", "\ufeffsk\r\n", "\xff\xfes\x00k\x00\r\x00\n\x00"} {
		if got, err := readSecret(strings.NewReader(saved)); got != "sk" || err != nil {
			t.Errorf("%q: %q, %v", saved, got, err)
		}
	}
	if _, err := readSecret(strings.NewReader(strings.Repeat("k", maxSecret+1))); err == nil {
		t.Error("a key past the limit was taken")
	}
}
