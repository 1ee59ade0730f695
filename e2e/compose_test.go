//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pisetup/internal/config"
	"pisetup/internal/detect"
	"pisetup/internal/mockmodel"
	"pisetup/internal/project"
)

// alone is a copy of an example that is driven by Compose, without pisetup run.
type alone struct {
	t           *testing.T
	engine, dir string
	env         []string
}

// withComposeAlone runs test on each installed engine, or on PISETUP_ENGINE.
func withComposeAlone(t *testing.T, example string, test func(*testing.T, *alone)) {
	for _, engine := range []string{"docker", "podman"} {
		if _, err := exec.LookPath(engine); err != nil || !strings.Contains(engine, os.Getenv("PISETUP_ENGINE")) {
			continue
		}
		t.Run(engine, func(t *testing.T) {
			name := fmt.Sprintf("e2e-alone-%s-%d", example, os.Getpid())
			a := &alone{t: t, engine: engine, dir: filepath.Join(t.TempDir(), example), env: append(os.Environ(),
				"COMPOSE_PROJECT_NAME="+name,
				fmt.Sprint("PISETUP_UID=", os.Getuid()), fmt.Sprint("PISETUP_GID=", os.Getgid()))}
			a.check(os.CopyFS(a.dir, os.DirFS(filepath.Join("..", "examples", example))))
			a.must("git", "init", "-q")
			if engine == "podman" {
				a.servePodman()
				go runPodmanHealthChecks(t.Context(), name)
			}
			t.Cleanup(func() { a.compose("--profile", "pi", "down", "--volumes", "--rmi", "local", "-t", "0") })
			test(t, a)
		})
	}
}

// servePodman gives docker-compose a socket to talk to.
func (a *alone) servePodman() {
	socket := filepath.Join(a.t.TempDir(), "s")
	service := exec.Command("podman", "system", "service", "--time=0", "unix://"+socket)
	a.check(service.Start())
	a.t.Cleanup(func() {
		_ = service.Process.Signal(os.Interrupt)
		_ = service.Wait()
	})
	for range 200 {
		if _, err := os.Stat(socket); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	a.env = append(a.env, "DOCKER_HOST=unix://"+socket, "PISETUP_USERNS=keep-id", "PODMAN_COMPOSE_WARNING_LOGS=false")
}

// runPodmanHealthChecks does what Podman leaves to systemd, which a machine may lack.
func runPodmanHealthChecks(ctx context.Context, project string) {
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		waiting, _ := exec.Command("podman", "ps", "-q", "--filter", "name="+project, "--filter", "health=starting").Output()
		for _, id := range strings.Fields(string(waiting)) {
			_ = exec.Command("podman", "healthcheck", "run", id).Run()
		}
	}
}

func (a *alone) check(err error) {
	a.t.Helper()
	if err != nil {
		a.t.Fatal(err)
	}
}

func (a *alone) try(argv ...string) (string, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = a.dir, a.env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (a *alone) must(argv ...string) string {
	a.t.Helper()
	out, err := a.try(argv...)
	if err != nil {
		a.t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, out[max(0, len(out)-3000):])
	}
	return out
}

func (a *alone) compose(args ...string) string {
	a.t.Helper()
	return a.must(append([]string{a.engine, "compose"}, args...)...)
}

func (a *alone) write(name, content string) {
	a.check(os.WriteFile(filepath.Join(a.dir, name), []byte(content), 0o644))
}

// generate writes the sandbox's files, and returns the Compose files in merge order.
func (a *alone) generate(network config.Network) []string {
	loaded, err := project.LoadCompose(a.t.Context(), a.dir, config.Compose{})
	a.check(err)
	cfg := detect.Propose(loaded, detect.Rank(loaded).Service)
	cfg.Network = network
	p, err := project.New(a.t.Context(), a.dir, cfg)
	a.check(err)
	saved, err := cfg.Marshal()
	a.check(err)
	plan, err := p.Plan(project.WriteOptions{Config: saved})
	a.check(err)
	a.check(plan.Write())
	return []string{loaded.Source.Files[0], p.Output}
}

// connectToModel generates a sandbox whose proxy knows this machine as
// listed.test and unlisted.test, and may reach the mock model by the first name.
func (a *alone) connectToModel(model *mockmodel.Server) (port int) {
	mux := http.NewServeMux()
	mux.Handle("/", model)
	mux.HandleFunc("/hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello from outside") })
	listener, err := net.Listen("tcp", ":0")
	a.check(err)
	a.t.Cleanup(func() { listener.Close() })
	go func() { _ = http.Serve(listener, mux) }()
	port = listener.Addr().(*net.TCPAddr).Port

	files := a.generate(config.Network{
		Mode:    config.ModeAllowlist,
		Allow:   []config.Host{{Name: "inward.test", Port: port}},
		Private: []config.Host{{Name: "listed.test", Port: port}},
	})
	a.write("models.json", fmt.Sprintf(`{"providers": {"mock": {"baseUrl": "http://listed.test:%d/v1",
		"api": "openai-completions", "apiKey": "none", "models": [{"id": "mock"}]}}}`, port))
	a.write("mock.yaml", `
services:
  proxy:
    extra_hosts: ["listed.test:host-gateway", "unlisted.test:host-gateway", "inward.test:127.0.0.1"]
  pi:
    volumes: ["./models.json:/home/pi/.pi/agent/models.json:ro,z"]
`)
	a.env = append(a.env, "COMPOSE_FILE="+strings.Join(append(files, "mock.yaml"), ":"))
	return port
}

func (a *alone) runPi() (string, error) {
	return a.try(a.engine, "compose", "--profile", "pi", "run", "--rm", "-T", "pi", "--model", "mock/mock", "-p", "go on")
}

// aloneProbe is a command for Pi's shell, and text that its output must hold.
type aloneProbe struct{ name, command, want string }

// probe has real Pi run each command.
func (a *alone) probe(model *mockmodel.Server, probes []aloneProbe) {
	first := len(model.Requests()) + 1
	for _, p := range probes {
		model.Add(mockmodel.Bash(p.command))
	}
	model.Add(mockmodel.Say("done"))
	if out, err := a.runPi(); err != nil || len(model.Requests()) < first+len(probes) {
		logs, _ := a.try(a.engine, "compose", "--profile", "pi", "logs")
		a.t.Fatalf("Pi stopped early: %v\n%s\n%s", err, out[max(0, len(out)-2000):], logs)
	}
	for i, p := range probes {
		if got := model.Requests()[first+i].Result(); !strings.Contains(got, p.want) {
			a.t.Errorf("%s: `%s` gave %q, want %q", p.name, p.command, got, p.want)
		}
	}
}

const aloneScript = "/pisetup/skills/project-exec/execute.sh"

func TestComposeAloneHasWalls(t *testing.T) {
	withComposeAlone(t, "node", func(t *testing.T, a *alone) {
		model := mockmodel.New()
		port := a.connectToModel(model)
		a.compose("--profile", "pi", "up", "-d", "proxy")
		host := strings.Fields(a.compose("exec", "-T", "proxy", "getent", "ahostsv4", "listed.test"))[0]
		dial := func(address string) string {
			return fmt.Sprintf(`timeout 2 bash -c "</dev/tcp/%s/%d" && echo reached || echo closed`, address, port)
		}
		direct, bridge := dial(host), dial(`$(hostname -i | cut -d. -f1-3).1`)

		// The controls: the same probes succeed where the wall is missing.
		if out := a.compose("exec", "-T", "proxy", "bash", "-c", direct); !strings.Contains(out, "reached") {
			t.Fatalf("the proxy cannot reach the test's server: %s", out)
		}
		if a.engine == "docker" {
			network := fmt.Sprint("e2e-alone-control-", os.Getpid())
			a.must("docker", "network", "create", "--internal", network)
			defer a.must("docker", "network", "rm", network)
			if out := a.must("docker", "run", "--rm", "--network", network, "debian:trixie-slim", "bash", "-c", bridge); !strings.Contains(out, "reached") {
				t.Fatalf("a plain internal network does not reach the test's server: %s", out)
			}
		}

		get := func(name string) string { return fmt.Sprintf("curl -si http://%s:%d/hello", name, port) }
		probes := []aloneProbe{
			{"a shim", "npm test", "pass 2"},
			{"input and status", "echo hi | " + aloneScript + " sh -c 'cat; exit 7'; echo status $?", "hi\nstatus 7"},
			{"baked dependencies", aloneScript + " touch node_modules/ms/new && ls node_modules/ms", "new"},
			{"the executor's home", aloneScript + " sh -c 'touch ~/new && echo written'", "written"},
			{"no token", `curl -s -o /dev/null -w '%{http_code}' -d '{"command":["true"]}' $PISETUP_EXECUTOR_URL/execute`, "401"},
			{"a listed host", get("listed.test"), "hello from outside"},
			{"an unlisted host", get("unlisted.test"), "pisetup allow unlisted.test"},
			{"a private address", get("inward.test"), "network.private"},
			{"an address", get(host), "is not a host name"},
		}
		for _, p := range []aloneProbe{
			{"a direct connection", direct, "closed"},
			{"the bridge", bridge, "closed"},
			{"the project", "touch new && echo written", "written"},
			{".git", "touch .git/new", "Read-only"},
			{".pisetup", "touch .pisetup/new", "Read-only"},
			{"the root", "touch /new", "Read-only"},
			{"capabilities", "grep CapBnd /proc/self/status", "0000000000000000"},
		} {
			probes = append(probes, p, aloneProbe{p.name + " from the executor", aloneScript + " bash -c '" + p.command + "'", p.want})
		}
		a.probe(model, probes)

		if owner := a.must("find", "new", "-uid", fmt.Sprint(os.Getuid())); owner != "new\n" {
			t.Errorf("the agent's file is not the user's: %q", owner)
		}
		log := a.compose("logs", "proxy")
		for name, allowed := range map[string]bool{"listed.test": true, "unlisted.test": false} {
			if line := fmt.Sprintf(`{"host":%q,"port":%d,"allowed":%t}`, name, port, allowed); !strings.Contains(log, line) {
				t.Errorf("the proxy's log lacks %s:\n%s", line, log)
			}
		}

		a.write(".env", "API_TOKEN=kX9vQ2mL7pR4tZ8wB5nC\n")
		before := len(model.Requests())
		if out, err := a.runPi(); err == nil || !strings.Contains(out, ".env") || len(model.Requests()) != before {
			t.Errorf("Pi started beside a secret file: %v\n%s", err, out)
		}
	})
}

func TestComposeAloneLeavesTheProjectAsItWas(t *testing.T) {
	for example, test := range map[string]aloneProbe{
		"php-postgres": {"the tests", "php tests/run.php", "PASS"},
		"node-redis":   {"the tests", "npm test", "pass 2"},
	} {
		t.Run(example, func(t *testing.T) {
			withComposeAlone(t, example, func(t *testing.T, a *alone) {
				before := a.compose("config")
				a.generate(config.Default().Network)
				if after := a.compose("config"); after != before {
					t.Errorf("config was\n%s\nand is now\n%s", before, after)
				}
				a.compose("up", "-d")
				if started := strings.Fields(a.compose("ps", "--all", "--services")); len(started) != 2 {
					t.Errorf("up started %v, want the project's two services", started)
				}
				a.compose("down", "-t", "0")

				// With the project's own database gone, only the twin can answer.
				model := mockmodel.New()
				a.connectToModel(model)
				a.probe(model, []aloneProbe{test})
			})
		})
	}
}
