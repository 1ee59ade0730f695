package secrets

import (
	"cmp"
	"encoding/base64"
	"math/rand/v2"
	"strconv"
	"strings"
	"unicode/utf8"
)

// fake returns another value of the same length, prefix and encoding. It depends
// on nothing but the key and the value.
//
// Free text becomes letters and digits, of the kinds that it has. Where its
// punctuation stood would help a guesser, and a fake without any needs no quoting.
func (k *userKey) fake(value string) string {
	random := k.stream(value)
	for {
		if fake := imitate(value, random); fake != value {
			return fake
		}
	}
}

func imitate(value string, random *rand.Rand) string {
	switch {
	case uuidShape().MatchString(value):
		fake := []byte(scrambleAround(value, "-", hexAlphabet(value), random))
		fake[14], fake[19] = value[14], value[19] // version and variant
		return string(fake)
	case jwtShape().MatchString(value):
		return imitateJWT(value, random)
	case isAddress(value):
		return "198.51.100." + strconv.Itoa(1+random.IntN(254)) // reserved for examples
	}
	if kind := credentialAt(value, 0); kind != nil && len(value) > len(kind.prefix) {
		body := value[len(kind.prefix):]
		return kind.prefix + scrambleAround(body, ".-", alphabetOf(body), random)
	}
	prefix := ""
	if match := publicPrefix().FindStringSubmatch(value); match != nil {
		prefix = cmp.Or(match[1], match[2])
	}
	return prefix + scramble(value[len(prefix):], random)
}

var (
	uuidShape   = lazy(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	jwtShape    = lazy(`^eyJ[\w-]{8,}\.[\w-]{12,}\.[\w-]*$`)
	base64Shape = lazy(`^([\w+/-]{16,}|[\w+/-]{2,}==?)$`)
	// publicPrefix matches labels that say what a value is, and are no part of its secret.
	publicPrefix = lazy(`^(?:(base64:|hex:|0x|django-insecure-|Bearer |Basic |\$2[aby]\$\d\d\$).{8,}|` +
		`([a-z]{2,5}_(?:live_|test_|prod_)?)[A-Za-z0-9]{20,})$`)
)

func scramble(text string, random *rand.Rand) string {
	body := text
	if base64Shape().MatchString(text) {
		body = strings.TrimRight(text, "=")
	}
	alphabet := alphabetOf(body)
	fake := []byte(scrambleAround(body, "", alphabet, random))
	switch {
	case alphabet == digits && fake[0] == '0':
		fake[0] = digits[1+random.IntN(9)] // JSON has no leading zeros, and YAML reads them as octal
	case len(body)%4 >= 2 && base64Shape().MatchString(text) && !isHex(body):
		// Strict decoders want the spare bits of the last character to be zero.
		fake[len(fake)-1] = pick(intersect(alphabet, "AQgw"), random)
	}
	return string(fake) + text[len(body):]
}

func scrambleAround(text, keep, alphabet string, random *rand.Rand) string {
	fake := make([]byte, 0, utf8.RuneCountInString(text))
	for _, r := range text {
		if strings.ContainsRune(keep, r) {
			fake = append(fake, byte(r))
		} else {
			fake = append(fake, pick(alphabet, random))
		}
	}
	return string(fake)
}

// imitateJWT returns a token whose header and claims still decode.
func imitateJWT(token string, random *rand.Rand) string {
	parts := strings.Split(token, ".")
	encoding := base64.RawURLEncoding
	filler := strings.Repeat("x", max(0, encoding.DecodedLen(len(parts[1]))-len(`{"sub":""}`)))
	claims := encoding.EncodeToString([]byte(`{"sub":"` + scrambleAround(filler, "", lower, random) + `"}`))
	signature := make([]byte, encoding.DecodedLen(len(parts[2])))
	for i := range signature {
		signature[i] = byte(random.UintN(256))
	}
	if len(signature) == 0 && filler == "" {
		signature = []byte{0} // nothing else could make it differ
	}
	return parts[0] + "." + claims + "." + encoding.EncodeToString(signature)
}

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func alphabetOf(text string) (alphabet string) {
	switch {
	case consistsOf(text, digits):
		return digits
	case isHex(text):
		return hexAlphabet(text)
	case len(text) >= 16 && consistsOf(text, upper+"234567"):
		return upper + "234567"
	}
	for _, class := range []string{lower, upper} {
		if strings.ContainsAny(text, class) {
			alphabet += class
		}
	}
	if alphabet = cmp.Or(alphabet, lower); strings.ContainsAny(text, digits) {
		alphabet += digits
	}
	return alphabet
}

func isHex(text string) bool {
	return consistsOf(text, digits) || len(text) >= 8 && consistsOf(text, digits+"abcdefABCDEF")
}

func hexAlphabet(text string) string {
	if strings.ContainsAny(text, "ABCDEF") {
		return digits + "ABCDEF"
	}
	return digits + "abcdef"
}

func consistsOf(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

func pick(alphabet string, random *rand.Rand) byte { return alphabet[random.IntN(len(alphabet))] }

func intersect(alphabet, with string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(with, r) {
			return r
		}
		return -1
	}, alphabet)
}
