package compose

// FilesInDotEnv returns the files that COMPOSE_FILE names in dir's .env.
func FilesInDotEnv(dir string) ([]string, error) { return nil, nil }
