services:
  app:
    image: node:24-trixie-slim
    working_dir: /app
    command: npm start
    ports:
      - "127.0.0.1:3001:3000"
    environment:
      REDIS_URL: redis://:${REDIS_PASSWORD:-visits-dev-password}@cache:6379
    volumes:
      - .:/app

  cache:
    image: redis:7
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:-visits-dev-password}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-visits-dev-password}
    volumes:
      - data:/data
    healthcheck:
      test: redis-cli ping | grep -q PONG
      interval: 1s
      retries: 30

volumes:
  data:
