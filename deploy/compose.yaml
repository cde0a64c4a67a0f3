# A broker and a hub. docs/deployment.md says how to make the secrets first.
name: quakeshade

services:
  broker:
    image: eclipse-mosquitto:2.0
    user: "1883:1883"
    working_dir: /mosquitto
    command: [mosquitto, -c, mosquitto.conf]
    ports: ["8883:8883"]
    volumes:
      - ./mosquitto/mosquitto.conf:/mosquitto/mosquitto.conf:ro
      - ./mosquitto/access.acl:/mosquitto/access.acl:ro
      - ./mosquitto/secrets:/mosquitto/secrets:ro
      - broker:/mosquitto/data
    cap_drop: [ALL]
    restart: unless-stopped

  hub:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    depends_on: [broker]
    ports: ["127.0.0.1:9478:9478"]
    volumes:
      - ./hub.toml:/etc/quakeshade/hub.toml:ro
      - ./secrets/ca.pem:/etc/quakeshade/secrets/ca.pem:ro
      - ./secrets/hub.password:/etc/quakeshade/secrets/hub.password:ro
      - store:/var/lib/quakeshade
    cap_drop: [ALL]
    restart: unless-stopped

volumes:
  broker:
  store:
