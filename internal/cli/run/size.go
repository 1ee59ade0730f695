package run

import (
	"context"
	"fmt"
	"time"

	"pisetup/internal/cli/session"
)

// watchSize calls stop when the workspace has outgrown its limit. It spends at
// most a twentieth of the time looking, so a large tree is looked at less often.
func watchSize(ctx context.Context, s *session.Session, stop func(reason string)) {
	limit := s.Project.Config.Workspace.MaxSize
	for pause := time.Second; limit > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		started := time.Now()
		if grown, _ := s.Workspace.Grown(ctx); grown > int64(limit) {
			stop(fmt.Sprintf("the workspace grew by more than %s (workspace.max_size)", limit))
			return
		}
		pause = min(max(time.Second, 20*time.Since(started)), 15*time.Second)
	}
}
