services:
  app:
    build: .
    ports:
      - "127.0.0.1:8001:8000"
    environment:
      DB_HOST: db
      DB_PASSWORD: ${DB_PASSWORD:-shop-dev-password}
    volumes:
      - .:/var/www
    depends_on:
      db:
        condition: service_healthy

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${DB_PASSWORD:-shop-dev-password}
    volumes:
      - data:/var/lib/postgresql/data
      - ./db:/docker-entrypoint-initdb.d:ro
    healthcheck:
      # Over TCP, which stays closed until the init scripts have run.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, shop]
      interval: 1s
      retries: 60

volumes:
  data:
