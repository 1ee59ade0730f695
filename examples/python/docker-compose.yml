services:
  app:
    image: python:3-slim
    working_dir: /code
    command: python stats.py 2 3 7
    environment:
      - PYTHONDONTWRITEBYTECODE=1
    volumes:
      - .:/code
