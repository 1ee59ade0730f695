package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"pisetup/cmd/executor/link"
	"pisetup/cmd/executor/wire"
	"pisetup/internal/config"
	"pisetup/internal/engine"
	"pisetup/internal/gen"
	"pisetup/internal/userdirs"
)

// Options shape one start. The functions may be called from any goroutine.
type Options struct {
	Dirs userdirs.Dirs
	User *config.User
	// Agent is set if Pi's container is wanted, and Terminal if it gets one.
	Agent, Terminal bool
	// Offline leaves the proxy out, and ReadOnly keeps the workspace from being written.
	Offline, ReadOnly bool
	// Sealed keeps the proxy, to see what is tried, but lets nothing through.
	Sealed bool
	// Once are hosts that are open for this start only.
	Once []config.Host
	// Seed is a sandbox whose installed dependencies this one starts with a copy of.
	Seed *Place
	// Rebuild builds the project's images again.
	Rebuild bool
	// SkipSetup leaves the setup command for a later start.
	SkipSetup bool

	Progress Progress
	// Warn reports what went wrong without ending the sandbox.
	Warn func(error)
	// OnCommand and OnAttempt see what the executor and the proxy did.
	OnCommand func(wire.Finished)
	OnAttempt func(gen.Attempt)
	// OnLearned saves the registries that the image named.
	OnLearned func([]config.Host) error
}

// Sandbox is one set of containers, owned by this process.
type Sandbox struct {
	Engine *engine.Engine
	Plan   *Plan
	Place  Place

	options Options
	tools   toolbox
	runtime string // empty for the engine's default
	binary  string
	units   map[string]*unit
	// outdated images are removed once no container of this sandbox needs them.
	outdated []string
	// freshVolumes is set while the executor's image has yet to fill its volumes.
	freshVolumes bool

	// life ends when the sandbox stops or breaks; its cause says which.
	life context.Context
	end  context.CancelCauseFunc
	// tasks may start containers; watchers read from them until they end.
	tasks, watchers sync.WaitGroup
	// open is closed when commands may run.
	open chan struct{}

	// stopOthers is killOthers, done once.
	stopOthers func() error
	// starting bounds how many twins the engine starts at once.
	starting chan struct{}

	proxy proxyState

	mu        sync.Mutex
	memory    Memory
	control   *link.Control
	addresses map[string]netip.Addr
	notices   []string
}

// ErrStopped is why a sandbox ends when nothing went wrong.
var ErrStopped = errors.New("the sandbox was stopped")

// Prepare builds what is missing and creates the containers. It starts nothing.
// The caller must hold the place's Claim.
func Prepare(ctx context.Context, eng *engine.Engine, place Place, plan *Plan, options Options) (*Sandbox, error) {
	s := &Sandbox{
		Engine: eng, Plan: plan, Place: place, options: options,
		tools: toolbox{eng, plan.Files, plan.Account, options.User, options.Dirs.Cache, options.Progress},
		units: map[string]*unit{}, addresses: map[string]netip.Addr{}, open: make(chan struct{}),
	}
	s.life, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.stopOthers, s.starting = sync.OnceValue(s.killOthers), make(chan struct{}, 4)
	s.proxy.network, s.proxy.once.Allow = plan.Config.Network, options.Once
	if options.Sealed {
		s.proxy.network = config.Network{Mode: config.ModeAllowlist}
	}
	var err error
	if err = eng.CheckWalls(); err != nil {
		return nil, err
	}
	if s.runtime, err = chooseRuntime(eng, plan.Config.Isolation, options.User); err != nil {
		return nil, err
	}
	if s.Engine, err = eng.ForRuntime(ctx, s.runtime); err != nil {
		return nil, err
	}
	if s.memory, err = place.Memory(); err != nil {
		return nil, err
	}
	s.memory.use(plan.Dir, eng.Name)
	if err := place.remember(s.memory); err != nil { // from here on, `down` knows the engine
		return nil, err
	}
	if s.binary, err = s.tools.binary(ctx); err != nil {
		return nil, err
	}

	var found inventory
	var images map[string]resolvedImage
	var group errgroup.Group
	group.Go(func() (err error) { found, err = takeInventory(ctx, eng, place.Label()); return err })
	group.Go(func() (err error) { images, err = s.images(ctx, s.wantedServices()); return err })
	group.Go(s.writeFolders)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// What a crash left running could still change the workspace under the checks below.
	if err := killRunning(ctx, eng, found.containers); err != nil {
		return nil, err
	}
	for name, image := range images {
		if s.units[name], err = s.describe(plan.Services[name], image); err != nil {
			return nil, err
		}
	}
	if err := s.provision(ctx, found); err != nil {
		return nil, err
	}
	if options.Seed != nil {
		if err := s.seedVolumes(ctx, *options.Seed); err != nil {
			return nil, err
		}
	}
	s.memory.Image = s.executor().image.ID
	if s.freshVolumes {
		s.memory.Smoked, s.memory.Setup = "", ""
	}
	return s, place.remember(s.memory)
}

func (s *Sandbox) wantedServices() []string {
	names := s.Plan.Config.Names
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Plan.Services)), func(name string) bool {
		return name == names.Pi && !s.options.Agent || name == names.Proxy && s.options.Offline
	})
}

func (s *Sandbox) executor() *unit { return s.units[s.Plan.Config.Names.Executor] }

// Life is a context that ends with the sandbox. Its cause is ErrStopped, or what broke.
func (s *Sandbox) Life() context.Context { return s.life }

// End makes the sandbox's owner stop it, for the given reason.
func (s *Sandbox) End(reason error) { s.end(reason) }

// stopLimit bounds the wait for an engine that no longer answers.
const stopLimit = 30 * time.Second

// Stop ends every process in the sandbox. The containers stay, for the next start.
func (s *Sandbox) Stop() error {
	s.end(ErrStopped)
	var all errgroup.Group
	all.Go(s.stopOthers)
	all.Go(func() error { return s.kill(func(service string) bool { return service == s.Plan.Config.Names.Pi }) })
	err := all.Wait()
	s.drain()

	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	return cmp.Or(err, s.Place.remember(s.memory), os.Chtimes(s.Place.path("memory.json"), now, now))
}

// killOthers ends all but Pi's container.
func (s *Sandbox) killOthers() error {
	s.end(ErrStopped)
	// A start that is under way must not come after its kill.
	s.tasks.Wait()
	s.proxy.Lock()
	s.proxy.generation++
	s.proxy.Unlock()
	return s.kill(func(service string) bool { return service != s.Plan.Config.Names.Pi })
}

func (s *Sandbox) kill(wanted func(service string) bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	return inParallel(slices.Collect(maps.Values(s.units)), func(u *unit) error {
		if !wanted(u.service.Name) {
			return nil
		}
		if err := s.Engine.Kill(ctx, u.spec.Name); err != nil {
			return fmt.Errorf("stop %s: %w", u.service.Name, err)
		}
		return nil
	})
}

// Await waits for an event, unless ctx or the sandbox ends first.
func (s *Sandbox) Await(ctx context.Context, event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-s.life.Done():
		return context.Cause(s.life)
	}
}

// warn tells the operator, and the agent at its first command.
func (s *Sandbox) warn(err error) {
	if s.life.Err() != nil {
		return
	}
	s.mu.Lock()
	s.notices = append(s.notices, err.Error())
	s.mu.Unlock()
	s.options.Warn(err)
}
