# Settings for development. pisetup adds its services here and keeps these lines.
services:
  app:
    environment:
      - PYTHONDEVMODE=1
