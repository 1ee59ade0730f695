package compose

import (
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
)

// checkReferences refuses what Compose refuses on a plain `up`: a service that
// names something undefined, or that depends on itself. compose-go's own check
// walks every path of the dependency graph, which can take exponential time.
func checkReferences(project *types.Project) *fieldError {
	visiting, done := map[string]bool{}, map[string]bool{}
	var visit func(name string) *fieldError
	visit = func(name string) *fieldError {
		if done[name] {
			return nil
		}
		if visiting[name] {
			return &fieldError{[]string{"services", name, "depends_on"}, errors.New("the service ends up depending on itself")}
		}
		visiting[name] = true
		service := project.Services[name]
		if err := checkService(project, &service); err != nil {
			return err
		}
		for _, dependency := range sortedKeys(service.DependsOn) {
			if _, defined := project.Services[dependency]; defined {
				if err := visit(dependency); err != nil {
					return err
				}
			}
		}
		done[name] = true
		return nil
	}
	for _, name := range sortedKeys(project.Services) {
		if len(project.Services[name].Profiles) == 0 {
			if err := visit(name); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkService(project *types.Project, service *types.ServiceConfig) *fieldError {
	undefined := func(field, name, section string) *fieldError {
		return &fieldError{[]string{"services", service.Name, field}, fmt.Errorf("%q is not among the top-level %s", name, section)}
	}
	if service.Image == "" && service.Build == nil && service.Provider == nil {
		return &fieldError{[]string{"services", service.Name}, errors.New("has neither an image nor a build")}
	}
	if service.NetworkMode != "" && len(service.Networks) > 0 {
		return &fieldError{[]string{"services", service.Name, "network_mode"}, errors.New("cannot be combined with networks")}
	}
	for _, name := range sortedKeys(service.DependsOn) {
		if _, ok := project.Services[name]; !ok && service.DependsOn[name].Required {
			return undefined("depends_on", name, "services")
		}
	}
	for _, name := range sortedKeys(service.Networks) {
		if _, ok := project.Networks[name]; !ok {
			return undefined("networks", name, "networks")
		}
	}
	for _, volume := range service.Volumes {
		if _, ok := project.Volumes[volume.Source]; !ok && volume.Type == types.VolumeTypeVolume && volume.Source != "" {
			return undefined("volumes", volume.Source, "volumes")
		}
	}
	for _, secret := range service.Secrets {
		if _, ok := project.Secrets[secret.Source]; !ok {
			return undefined("secrets", secret.Source, "secrets")
		}
	}
	for _, config := range service.Configs {
		if _, ok := project.Configs[config.Source]; !ok {
			return undefined("configs", config.Source, "configs")
		}
	}
	return nil
}
