package provision

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"os"
	"strings"
	"time"
)

// AwaitListener reports whether, within patience, anything in this container
// listens on a TCP address that another container could reach.
func AwaitListener(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		for _, path := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			if table, _ := os.ReadFile(path); hasListener(string(table)) {
				return true
			}
		}
		if time.Now().After(deadline) {
			return false
		}
	}
}

func hasListener(table string) bool {
	const listening = "0A"
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 4 || fields[3] != listening {
			continue
		}
		text, _, _ := strings.Cut(fields[1], ":")
		raw, _ := hex.DecodeString(text)
		for word := raw; len(word) >= 4; word = word[4:] { // printed as numbers in the machine's byte order
			binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
		}
		if address, ok := netip.AddrFromSlice(raw); ok && !address.Unmap().IsLoopback() {
			return true
		}
	}
	return false
}
