package secrets

import (
	"path"
	"slices"
	"strings"
)

var (
	shellWord  = lazy(`(?s)&&|\|\||[;|&\n]|(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\.|[^\s;|&])+`)
	assignment = lazy(`(?s)^(-{0,2}[A-Za-z][\w.:+-]*)=(.*)$`)
	flagShape  = lazy(`^-{1,2}[A-Za-z][\w.:+-]*$`)
	jvmFlag    = lazy(`^-X(m[sxn]|ss)\d+[kKmMgG]?$|^-XX:[+-][A-Za-z0-9]+$`)
	fileName   = lazy(`/|\.[a-z]{1,5}$|^[a-z_.]+:[a-z_]+$`)
	// launchers are followed by another command, or by a word of their own.
	launchers = wordSet(`&& || ; | & CMD exec env sudo then do npm npx yarn pnpm bun run bundle rails rake artisan
		manage.py poetry uv go cargo mix dotnet make -m`)
)

// args judges a command line. A flag names the word after it.
func (j judge) args(argv []string) []string {
	standIns := slices.Clone(argv) // nil stays nil: an empty entrypoint would replace the image's
	previous := "exec"
	for i, word := range argv {
		standIns[i] = j.argument(previous, word)
		// NAME=value before a command leaves the command to come.
		if !launchers(previous) || !assignment().MatchString(word) || word[0] == '-' {
			previous = word
		}
	}
	return standIns
}

func (j judge) argument(previous, word string) string {
	afterFlag := flagShape().MatchString(previous)
	flag := strings.TrimLeft(previous, "-")
	if (afterFlag || previous == "requirepass") && roleOf(flag) == secretRole && !strings.HasPrefix(word, "--") {
		return j.named(flag, word)
	}
	pair := assignment().FindStringSubmatch(word)
	switch {
	case word == "" || word == "-" || word == "--" || word == "CMD-SHELL" || launchers(word) || jvmFlag().MatchString(word):
		return word
	case strings.ContainsAny(word, " \n") && (!afterFlag && pair == nil || strings.HasSuffix(flag, "c") || previous == "CMD-SHELL"):
		return j.shell(word)
	case pair != nil && isSettingName(pair[1]) && strings.Trim(pair[2], "=") != "" && (!afterFlag || flag != "p" && flag != "a"):
		name := strings.TrimLeft(pair[1], "-")
		return pair[1] + "=" + insideQuotes(pair[2], func(value string) string {
			if word[0] == '-' || afterFlag && flag != "e" {
				return j.flagValue(name, value)
			}
			return j.variable(name, value)
		})
	case len(word) > 2 && word[:2] == "-p" && !longFlags(word) && !smallAmount().MatchString(word[2:]):
		return "-p" + insideQuotes(word[2:], func(password string) string { return j.named("password", password) })
	case flagShape().MatchString(word) && isSettingName(word):
		return j.Text(word)
	case afterFlag && len(flag) == 1 && strings.Contains("apPkw", flag):
		return j.named("", word) // a password, or else a port or a path
	case afterFlag && (flag == "u" || flag == "user") && strings.Contains(word, ":"):
		user, password, _ := strings.Cut(word, ":")
		return j.label(user) + ":" + j.named("", password)
	case afterFlag:
		return j.flagValue(flag, word)
	case launchers(path.Base(previous)) || previous == "\n" || previous == "CMD-SHELL" || fileName().MatchString(word):
		return j.flagValue("", word)
	}
	return j.named("", word)
}

// longFlags start with -p and are not MySQL's way to give a password.
var longFlags = wordSet(`-port -path -profile -prod -print -password -pass -pidfile -parallel -plugin`)

// flagValue trusts words after a flag that does not say secret: programs refuse a choice that they do not know.
func (j judge) flagValue(flag, value string) string {
	if roleOf(flag) == secretRole || !isPlain(value) {
		return j.named(flag, value)
	}
	return j.noted(flag, value, j.as(labelRole, flag, value))
}

func (j judge) named(name, value string) string { return j.noted(name, value, j.value(name, value)) }

func (j judge) noted(name, value, standIn string) string {
	if standIn != value && name != "" {
		j.note(name, j.source)
	} else if standIn != value {
		j.note("an argument", j.source)
	}
	return standIn
}

// shell judges a command line that is one string, and keeps its spacing and quotes.
func (j judge) shell(script string) string {
	if j.depth++; j.depth > maxDepth {
		return j.conceal(script, false)
	}
	found := shellWord().FindAllStringIndex(script, -1)
	words := make([]string, len(found))
	expands := func(at []int) bool { return expansion().MatchString(script[at[0]:at[1]]) }
	for i, at := range found {
		if !expands(at) {
			insideQuotes(script[at[0]:at[1]], func(word string) string { words[i] = word; return word })
		}
	}
	standIns := j.args(words)
	var out strings.Builder
	end := 0
	for i, at := range found {
		out.WriteString(script[end:at[0]])
		out.WriteString(insideQuotes(script[at[0]:at[1]], func(word string) string {
			if expands(at) || redirection().MatchString(word) {
				return word
			}
			return standIns[i]
		}))
		end = at[1]
	}
	return out.String() + script[end:]
}

var redirection = lazy(`^\d?[<>]{1,2}(/dev/null)?$|^\\\n$`)

// expansion is a word that the shell replaces as a whole, so it holds no secret itself.
var expansion = lazy(`^"?\$([@*\d]|[A-Z][A-Z_]*|\{[A-Z][A-Z_]*\})"?$`)
