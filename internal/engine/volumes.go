package engine

import (
	"context"

	"github.com/moby/moby/client"
)

// CreateVolume makes a local volume.
func (e *Engine) CreateVolume(ctx context.Context, name string, options, labels map[string]string) error {
	_, err := e.api.VolumeCreate(ctx, client.VolumeCreateOptions{Name: name, DriverOpts: options, Labels: labels})
	return err
}

// Volumes lists the volumes that carry a label, given as KEY or KEY=VALUE.
func (e *Engine) Volumes(ctx context.Context, label string) ([]Resource, error) {
	found, err := e.api.VolumeList(ctx, client.VolumeListOptions{Filters: labelled(label)})
	var volumes []Resource
	for _, item := range found.Items {
		volumes = append(volumes, Resource{item.Name, item.Labels})
	}
	return volumes, err
}

// VolumeBytes adds up the volumes' sizes for each value of a label.
func (e *Engine) VolumeBytes(ctx context.Context, key string) (map[string]int64, error) {
	// Podman's usage report has no labels.
	volumes, err := e.Volumes(ctx, key)
	if err != nil {
		return nil, err
	}
	usage, err := e.api.DiskUsage(ctx, client.DiskUsageOptions{Volumes: true, Verbose: true})
	byName, sizes := map[string]int64{}, map[string]int64{}
	for _, volume := range usage.Volumes.Items {
		if volume.UsageData != nil {
			byName[volume.Name] = max(volume.UsageData.Size, 0)
		}
	}
	for _, volume := range volumes {
		sizes[volume.Labels[key]] += byName[volume.Name]
	}
	return sizes, err
}

// RemoveVolume removes a volume, if it exists.
func (e *Engine) RemoveVolume(ctx context.Context, name string) error {
	_, err := e.api.VolumeRemove(ctx, name, client.VolumeRemoveOptions{})
	return unlessGone(err)
}
