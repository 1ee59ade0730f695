// Package config holds .pisetup/config.yaml and the user's own settings: their
// types, defaults and validation.
package config

import "time"

// Where the config lives, relative to the project, and its format.
const (
	Folder  = ".pisetup"
	Path    = Folder + "/config.yaml"
	Version = 1
)

// Config is .pisetup/config.yaml. Load fills in every default.
type Config struct {
	Version int     `yaml:"version"`
	Compose Compose `yaml:"compose,omitempty"`
	App     App     `yaml:"app"`
	// Alias is the executor's host name inside the sandbox.
	Alias string `yaml:"alias"`
	// Port is where the executor listens.
	Port int `yaml:"port,omitempty"`
	// Stacks are the project's toolchains, which decide shims, caches and proxy settings.
	Stacks    []string  `yaml:"stacks,omitempty"`
	Commands  Commands  `yaml:"commands,omitempty"`
	Network   Network   `yaml:"network,omitempty"`
	Twins     Twins     `yaml:"twins,omitempty"`
	Workspace Workspace `yaml:"workspace,omitempty"`
	Agent     Agent     `yaml:"agent,omitempty"`
	// Isolation is the runtime that the sandbox's containers get.
	Isolation Isolation `yaml:"isolation,omitempty"`
	Limits    Limits    `yaml:"limits,omitempty"`
	Brakes    Brakes    `yaml:"brakes,omitempty"`
	// Waivers exempt one service from one rule of `check`.
	Waivers []Waiver `yaml:"waivers,omitempty"`
	Names   Names    `yaml:"names,omitempty"`
}

// Compose says which files describe the project and where pisetup writes.
type Compose struct {
	// Files are the Compose files, as for -f. Empty means those that Compose finds itself.
	Files []string `yaml:"files,omitempty"`
	// Output is the file that takes the sandbox's services. Empty means the
	// override that Compose pairs with the project's file.
	Output string `yaml:"output,omitempty"`
	// Root is the top of the project, when that is above the folder that holds .pisetup.
	Root string `yaml:"root,omitempty"`
	// Private keeps pisetup's files out of git.
	Private bool `yaml:"private,omitempty"`
}

// App is what the executor is made from.
type App struct {
	// Service is the Compose service whose image runs the project's commands.
	Service string `yaml:"service,omitempty"`
	// Image replaces the service's image, or stands in when there is no app service.
	Image string `yaml:"image,omitempty"`
	// Target is the Dockerfile stage to build, when the detected one is wrong.
	Target string `yaml:"target,omitempty"`
	// Workdir is where the source goes when the service does not mount it.
	Workdir string `yaml:"workdir,omitempty"`
}

// Commands are shell commands that run in the executor.
type Commands struct {
	// Setup installs dependencies, at the first start and whenever it changes.
	Setup string `yaml:"setup,omitempty"`
	// Test is what the agent is told to run the tests with.
	Test string `yaml:"test,omitempty"`
	// Shims are further tools that the agent's shell forwards to the executor.
	Shims []string `yaml:"shims,omitempty"`
}

// NetworkMode says what the proxy does with a public host that is not listed.
type NetworkMode string

// The proxy's modes.
const (
	ModeAllowlist NetworkMode = "allowlist"
	ModeLog       NetworkMode = "log"
)

// Network is what the proxy lets through.
type Network struct {
	// Mode is allowlist, or log to let every public host through and record it.
	Mode NetworkMode `yaml:"mode,omitempty"`
	// Allow lists public hosts: example.com, *.example.com or example.com:8443.
	Allow []Host `yaml:"allow,omitempty"`
	// Private lists hosts that are allowed although they have a private address.
	Private []Host `yaml:"private,omitempty"`
	// Learn lists stacks whose registries the first approved start asks the image for.
	Learn []string `yaml:"learn,omitempty"`
}

// Host is one rule of the allowlist. ParseHost is the only way to make one from users' text.
type Host struct {
	Name       string // lower-case ASCII
	Subdomains bool   // the name and everything under it
	Port       int    // 0 means 80 and 443
}

// Twins adjusts which services are twinned. By default, all that the app depends on.
type Twins struct {
	// Add lists services to twin although the app does not name them.
	Add []string `yaml:"add,omitempty"`
	// Skip lists services to leave out.
	Skip []string `yaml:"skip,omitempty"`
}

// Workspace adjusts what crosses between the project and the agent's copy.
type Workspace struct {
	// Live applies ordinary files after each turn.
	Live bool `yaml:"live,omitempty"`
	// Hide lists further files that get a stand-in, as .gitignore patterns.
	Hide []string `yaml:"hide,omitempty"`
	// Share lists ignored paths that are copied in all the same.
	Share []string `yaml:"share,omitempty"`
	// Pass lists variables whose real value the sandbox gets.
	Pass []string `yaml:"pass,omitempty"`
	// Only limits the agent to these folders.
	Only []string `yaml:"only,omitempty"`
	// MaxSize stops a run whose workspace has grown by this much.
	MaxSize Size `yaml:"max_size,omitempty"`
}

// Agent describes Pi and its image.
type Agent struct {
	// Version is the Pi release to install.
	Version string `yaml:"version,omitempty"`
	// Packages are further Debian packages for the agent's image.
	Packages []string `yaml:"packages,omitempty"`
	// Bring lists what comes along, read-only, from the user's own Pi folder:
	// settings, skills or extensions.
	Bring []string `yaml:"bring,omitempty"`
}

// Isolation is the strength of the wall between the sandbox and the host's kernel.
type Isolation string

// The isolations, weakest first.
const (
	Container Isolation = "container"
	GVisor    Isolation = "gvisor"
	MicroVM   Isolation = "microvm"
)

// Limits are the resources of each role.
type Limits struct {
	Pi       Limit `yaml:"pi,omitempty"`
	Executor Limit `yaml:"executor,omitempty"`
	Proxy    Limit `yaml:"proxy,omitempty"`
	Twin     Limit `yaml:"twin,omitempty"`
}

// Limit is what one container may use.
type Limit struct {
	// CPUs is the share of processors.
	CPUs float64 `yaml:"cpus,omitempty"`
	// Memory includes what is written to /tmp.
	Memory Size `yaml:"memory,omitempty"`
	// Pids counts processes and threads.
	Pids int `yaml:"pids,omitempty"`
}

// Size is a number of bytes, written like 512m or 2g.
type Size int64

// Brakes end a run that has gone astray.
type Brakes struct {
	// Requests is the most model requests in a run.
	Requests int `yaml:"requests,omitempty"`
	// Tokens is the most tokens in a run.
	Tokens int64 `yaml:"tokens,omitempty"`
	// Time is the longest that a run may take.
	Time time.Duration `yaml:"time,omitempty"`
	// Command is the longest that one command may take.
	Command time.Duration `yaml:"command,omitempty"`
	// Repeats is how often in a row the same tool call may fail.
	Repeats int `yaml:"repeats,omitempty"`
}

// Waiver exempts one service from one rule.
type Waiver struct {
	// Rule is the name that `check` prints.
	Rule string `yaml:"rule"`
	// Service is the Compose service.
	Service string `yaml:"service"`
	// Reason is printed by `check` and `run`.
	Reason string `yaml:"reason"`
}

// Names are what the sandbox's parts are called in Compose. init records one
// only when the project already uses the usual name.
type Names struct {
	// Pi is the agent's service.
	Pi string `yaml:"pi,omitempty"`
	// Executor is the service that runs commands.
	Executor string `yaml:"executor,omitempty"`
	// Proxy is the service that leads out.
	Proxy string `yaml:"proxy,omitempty"`
	// Shared is the one-shot service and its volume.
	Shared string `yaml:"shared,omitempty"`
	// Profile is the profile that all of them sit behind.
	Profile string `yaml:"profile,omitempty"`
	// Prefix starts the names of twins, networks and other volumes.
	Prefix string `yaml:"prefix,omitempty"`
}

// Internal is the network that has no way out.
func (n Names) Internal() string { return n.Prefix + "internal" }

// External is the proxy's way out.
func (n Names) External() string { return n.Prefix + "external" }

// Twin is the service that stands in for the project's service.
func (n Names) Twin(service string) string { return n.Prefix + service }

// User is config.yaml in the user's own config folder. No project can change it.
type User struct {
	Version int `yaml:"version"`
	// MinimumIsolation raises every project to at least this isolation.
	MinimumIsolation Isolation `yaml:"minimum_isolation,omitempty"`
	// Runtimes names the engine's runtime for an isolation, where that is not the usual one.
	Runtimes map[Isolation]string `yaml:"runtimes,omitempty"`
	// UpstreamProxy is the company's proxy, through which the sandbox's proxy goes out.
	UpstreamProxy string `yaml:"upstream_proxy,omitempty"`
	// CAFile holds further certificate authorities for the sandbox to trust.
	CAFile string `yaml:"ca_file,omitempty"`
}
