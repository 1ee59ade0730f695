package provider

import "testing"

func TestParseURL(t *testing.T) {
	azure, _ := Named("azure")
	for text, want := range map[string]string{
		" http://localhost:11434/v1/ ":             "http://localhost:11434/v1",
		"http://192.168.1.9/v1/chat/completions":   "http://192.168.1.9/v1",
		"HTTPS://models.example.com/v1/messages":   "https://models.example.com/v1",
		"https://mine.openai.azure.com":            "https://mine.openai.azure.com/openai/v1",
		"http://models.example.com/v1":             "",
		"http://203.0.113.1/v1":                    "",
		"localhost:11434":                          "",
		"https://user:password@example.com":        "",
		"https://example.com/v1?key=in-plain-text": "",
	} {
		if got, err := azure.ParseURL(text, true); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: %q, %v", text, got, err)
		}
	}
}
