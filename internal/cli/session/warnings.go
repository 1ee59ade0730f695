package session

import "slices"

// Warn reports a fault that does not end the session.
func (s *Session) Warn(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !s.holding:
		s.App.Warn(err)
	case !slices.ContainsFunc(s.held, func(held error) bool { return held.Error() == err.Error() }):
		s.held = append(s.held, err)
	}
}

// HoldWarnings keeps warnings off the terminal until the returned function is called.
func (s *Session) HoldWarnings() (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holding = true
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, err := range s.held {
			s.App.Warn(err)
		}
		s.held, s.holding = nil, false
	}
}
