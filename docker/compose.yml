# From the repository root, with the tokens in the environment or in docker/.env:
#   docker compose -f docker/compose.yml up bot        (or bot-gpu, or rasa)
name: subtext

x-subtext: &subtext
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}
  init: true
  # Bounded, because Discord resets the token of a bot that reconnects 1,000 times in a day.
  restart: on-failure:5
  stop_grace_period: 45s

x-bot: &bot
  <<: *subtext
  environment: [DISCORD_TOKEN, TELEGRAM_TOKEN]
  volumes:
    - data:/data
    # After `subtext init`:
    # - ../subtext.toml:/data/subtext.toml:ro
    # With model = "runs/model" in it:
    # - ../runs/model:/data/runs/model:ro

services:
  bot: *bot

  bot-gpu:
    <<: *bot
    profiles: [gpu]
    build: {context: .., dockerfile: docker/Dockerfile, target: gpu}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  # The action server has no authentication, so its port is not published.
  actions:
    <<: *subtext
    profiles: [rasa]
    command: [python, -m, rasa_sdk, --actions, subtext_bot.adapters.rasa]
    environment: {HEALTH_PORT: "5055", SUBTEXT_CONFIG: /assistant/subtext.toml}
    volumes: [data:/data, ../bot/examples/rasa:/assistant:ro]

  rasa:
    image: rasa/rasa:3.6.21
    profiles: [rasa]
    depends_on:
      actions: {condition: service_healthy}
    environment: {RASA_TELEMETRY_ENABLED: "false"}
    volumes: [../bot/examples/rasa:/assistant:ro]
    ports: ["127.0.0.1:5005:5005"]
    entrypoint: [sh, -ec]
    command:
      - |
        cd "$$(mktemp -d)"
        cp -r /assistant/. .
        sed -i s/127.0.0.1/actions/ endpoints.yml
        rasa train
        exec rasa run

volumes:
  data:
