services:
  app:
    build: .
    userns_mode: keep-id
    volumes:
      - .:/home/app/src:z
    command: ["/bin/true"]
