package detect

import (
	"path/filepath"

	"pisetup/internal/compose"
	"pisetup/internal/config"
)

// Rank weighs each service's claim to be the app.
func Rank(project *compose.Project) Ranking {
	var ranking Ranking
	for _, name := range project.Model.ServiceNames() {
		ranking.Candidates = append(ranking.Candidates, Candidate{Name: name})
		if project.Model.Services[name].Build != nil && ranking.Service == "" {
			ranking.Service = name
		}
	}
	return ranking
}

// Propose returns the config that init saves.
func Propose(project *compose.Project, service string) *config.Config {
	return &config.Config{Version: config.Version, App: config.App{Service: service}, Alias: "project-exec"}
}

// Gather works out the facts.
func Gather(project *compose.Project, cfg *config.Config) (*Facts, error) {
	service := project.Model.Services[cfg.App.Service]
	app := App{Service: service.Name, Image: service.Image, Workdir: "/app", Mounts: []Mount{{Source: ".", Target: "/app"}}}
	if service.Build != nil {
		app.Build = &Build{Service: service.Name, Context: ".", Dockerfile: service.Build.Dockerfile}
	}
	return &Facts{Root: filepath.Join(project.Source.Dir, cfg.Compose.Root), App: app}, nil
}
