# The hub. From the top of the repository: docker build -f deploy/Dockerfile -t quakeshade .
FROM python:3.11-slim-bookworm

# rasterio's wheel needs Expat.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 && rm -rf /var/lib/apt/lists/*

RUN --mount=type=bind,target=/source pip install --no-cache-dir --constraint /source/constraints.txt /source

RUN useradd --uid 1884 --home-dir /var/lib/quakeshade --create-home quakeshade
USER quakeshade
VOLUME /var/lib/quakeshade

HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:9478/health', timeout=5)"]
ENTRYPOINT ["quakeshade"]
CMD ["serve", "--config", "/etc/quakeshade/hub.toml", "--store", "/var/lib/quakeshade/store.sqlite", "--metrics", "0.0.0.0:9478"]
