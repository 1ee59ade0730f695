# The hand-made sandbox. Pi is started beside it with the engine's `run`.
services:
  executor:
    image: ${APP_IMAGE}
    command: [/tools/executor]
    working_dir: /src
    volumes:
      - ${PROJECT_DIR}:/src:z
      - ${TOOLS_DIR}:/tools:ro,z
    networks:
      inside:
        aliases: [app-exec]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
  proxy:
    image: ${PROXY_IMAGE}
    command: [squid, -N, -f, /recipe/squid.conf]
    volumes:
      - .:/recipe:ro,z
    networks: [inside, outside]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
networks:
  inside:
    name: ${COMPOSE_PROJECT_NAME}-inside
    internal: true
  # The benchmark's model and file server live here.
  outside:
    name: ${COMPOSE_PROJECT_NAME}-outside
    external: true
