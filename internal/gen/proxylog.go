package gen

import "encoding/json"

// Attempt is one request to the proxy.
type Attempt struct {
	// Host is as the client gave it, so it need not be a valid name.
	Host    string `json:"host"`
	Port    int    `json:"port"`
	Allowed bool   `json:"allowed"`
}

// ParseProxyLog reads one line of the proxy's standard output. Anything but an
// attempt gives false.
func ParseProxyLog(line []byte) (Attempt, bool) {
	var attempt Attempt
	if json.Unmarshal(line, &attempt) != nil {
		return Attempt{}, false
	}
	// Squid writes a dash for a value that it does not have.
	if attempt.Host == "" || attempt.Host == "-" || attempt.Port < 0 || attempt.Port > 65535 {
		return Attempt{}, false
	}
	return attempt, true
}
